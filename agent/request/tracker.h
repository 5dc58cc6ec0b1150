/* What all open requests of an engine share: the reader of the JVM's requests, and the bounds on the values
 * of labels. The sampler lock protects it. */
#pragma once

#include "agent/sample/stack_table.h"
#include "agent/sample/tick_schedule.h"
#include "profile/request/context.h"
#include "profile/request/request.h"

enum {
    MAX_CONTEXT_KEY_BYTES = 80, /* with "mdc." and the NUL */
    CONTEXT_BYTES = MAX_CONTEXT_KEYS * (MAX_CONTEXT_KEY_BYTES + JVM_MDC_VALUE_BYTES),
    STACK_ENDPOINT_SLOTS = 512,
};

struct request_tracker {
    struct jvm_requests *jvm;
    struct stack_table *stacks;
    struct label_texts *texts;
    const struct tick_schedule *schedule;
    char keys[MAX_CONTEXT_KEYS][MAX_CONTEXT_KEY_BYTES]; /* as labels have them */
    size_t key_count;
    size_t open_count;
    uint64_t draws;

    /* The values that samples may have, by their hashes. They are given out afresh each hour. */
    struct intern_table values;
    uint32_t value_counts[MAX_CONTEXT_KEYS + 2]; /* for each key, for endpoints and for whole contexts */
    int64_t values_expire_ns;

    struct stack_endpoint {
        uint32_t stack; /* STACK_ROOT in a free slot */
        uint32_t endpoint;
        bool is_http;
    } stack_endpoints[STACK_ENDPOINT_SLOTS];
};

/* options are the values of context=, which must be valid. The other arguments must outlive the tracker. NULL
 * if memory is short. Does not call into the JVM. */
struct request_tracker *request_tracker_new(char *const *options, size_t option_count,
                                            struct stack_table *stacks, struct label_texts *texts,
                                            const struct tick_schedule *schedule);
void request_tracker_free(struct request_tracker *tracker); /* calls into the JVM; accepts NULL */

/* The id of the endpoint for samples, which is OTHER_VALUES if there are too many. */
uint32_t request_tracker_endpoint(struct request_tracker *tracker, const char *endpoint);

/* Likewise, for the endpoint that a stack shows. NO_TEXT if it shows none. */
uint32_t request_tracker_endpoint_in_stack(struct request_tracker *tracker, uint32_t stack, bool is_http);

/* Writes the MDC's values as a context; see context.h. */
void request_tracker_spell_context(const struct request_tracker *tracker,
                                   const struct jvm_request_labels *labels,
                                   char context[static CONTEXT_BYTES]);

/* The id of that context for samples, with OTHER_VALUES for a key that has too many. */
uint32_t request_tracker_context(struct request_tracker *tracker, const struct jvm_request_labels *labels);

/* Call it at each compaction. */
void request_tracker_forget_ids(struct request_tracker *tracker);
