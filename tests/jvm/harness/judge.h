/* Compares a profile with what the workload measured. docs/testing.md explains the tolerances. */
#pragma once

#include "tests/jvm/harness/folded.h"
#include "tests/jvm/harness/jvm.h"

/* What java-test/timed/GroundTruth.java measured for one pool. */
struct truth {
    const char *pool; /* as the profile names it */
    int64_t threads;
    int64_t periods;
    struct range total;
    int64_t first_ns;
    int64_t second_ns;
    int64_t sample_period_ns; /* as in struct share; for the test to set */
};

/* How much of some threads' time was spent in one place. */
struct share {
    struct range part;
    int64_t whole_ns;
    int64_t sample_period_ns; /* between a thread's independent samples; 0 for the profile's interval */
};

/* pool is the name without its "-*". */
struct truth truth_of(struct jvm *jvm, const char *pool);

/* Each of owner's threads must have matched the filter for one period of that length. */
void expect_time(const struct folded *profile, const char *owner, int threads, struct range each);

/* Checks the pool's total, to one interval at each end of each period. */
void expect_total(const struct folded *profile, struct truth truth);

struct share first_share(struct truth truth);

/* Checks the error of a share that the test has worked out itself. */
void expect_share_error(const struct folded *profile, double error, double points);

/* Checks the time in owner's stacks that hold frame, to five standard errors. Prints the error. */
void expect_share(const struct folded *profile, const char *owner, const char *frame, struct share truth);

/* Checks the pool's total and both of its shares. Prints the errors. */
void expect_exact(const struct folded *profile, struct truth truth);

/* For virtual threads, of which the agent takes a random sample: the pool's total, to that many percent. A
 * NULL pool stands for all pools. Prints the error. */
void expect_close_total(const struct folded *profile, struct truth truth, double total_percent);

/* As expect_close_total, and both of the pool's shares to that many points. */
void expect_close(const struct folded *profile, struct truth truth, double total_percent, double points);
