/* Judges what a profile says about the workloads of traffic.h. A label may be missing, but never wrong. */
#pragma once

/* Peers, chains, endpoints, ids, MDC values, hangs, queues and pauses. A wrong one is printed, and a copy of
 * its pprof file is kept. */
void judge_labels(const char *path);

/* Prints how many of each were judged in this round, and fails if one was wrong. */
void expect_no_wrong_labels(void);

/* The round must have had some of each label that the traffic always gives. */
void expect_labels_were_judged(void);
