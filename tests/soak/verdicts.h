/* What the files that judge labels share. */
#pragma once

#include "profile/model.h"
#include "tests/jvm/harness/support.h"

enum label_kind {
    JUDGED_PEERS,
    JUDGED_OWNERS,
    JUDGED_TASKS,
    JUDGED_HOLDERS,
    JUDGED_ENDPOINTS,
    JUDGED_MDC,
    JUDGED_IDS,
    JUDGED_QUEUES,
    JUDGED_ALWAYS, /* the kinds below depend on the round's workloads */
    JUDGED_HTTP = JUDGED_ALWAYS,
    JUDGED_HANGS,
    JUDGED_PAUSES,
    JUDGED_KINDS,
};

/* Counts a label. A wrong one is printed with the message. */
void verdict(enum label_kind kind, bool is_right, const char *format, ...) PRINTF_LIKE(3);

/* In this round, so far. */
long wrong_verdicts(void);

/* The frames from the leaf on, as ";leaf;...;root;". The text lasts until the next call but one. */
const char *stack_text(const struct profile *profile, uint32_t stack);

void judge_waits(const struct profile *profile, const struct sample *sample);
void judge_request_labels(const struct profile *profile, const struct sample *sample);
void judge_kept_request(const struct profile *profile, const struct request *request);
