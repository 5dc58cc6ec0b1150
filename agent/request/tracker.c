#include "agent/request/tracker.h"

#include <stdlib.h>
#include <xxhash.h>

#include "agent/request/stack_endpoint.h"
#include "base/clock.h"
#include "base/text.h"

enum { ENDPOINTS = MAX_CONTEXT_KEYS, WHOLE_CONTEXTS }; /* indexes in value_counts, after those of the keys */
enum { MAX_VALUES = 1000, MAX_WHOLE_CONTEXTS = 4000 };

_Static_assert((int)MAX_CONTEXT_KEYS == (int)JVM_MAX_MDC_KEYS, "each key has one value");
_Static_assert((int)CONTEXT_BYTES <= (int)MAX_REQUEST_TEXT_BYTES, "a profile keeps a whole context");

/* A key that wallprof uses for a label of its own gets a prefix. */
static void add_key(struct request_tracker *tracker, const char *key)
{
    bool is_taken = label_with_key(key) != LABEL_COUNT || !strcmp(key, "trace_id") || !strcmp(key, "span_id");
    snprintf(tracker->keys[tracker->key_count++], MAX_CONTEXT_KEY_BYTES, "%s%s", is_taken ? "mdc." : "", key);
}

static bool is_repeated(char *const *options, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(options[i], options[index]) == 0)
            return true;
    return false;
}

struct request_tracker *request_tracker_new(char *const *options, size_t option_count,
                                            struct stack_table *stacks, struct label_texts *texts,
                                            const struct tick_schedule *schedule)
{
    struct request_tracker *tracker = calloc(1, sizeof *tracker);
    if (!tracker)
        return NULL;
    tracker->stacks = stacks;
    tracker->texts = texts;
    tracker->schedule = schedule;
    tracker->values = EMPTY_TABLE(uint32_t[2], 2);
    const char *mdc_keys[MAX_CONTEXT_KEYS];
    struct jvm_request_options reading = {.mdc_keys = mdc_keys};
    for (size_t i = 0; i < option_count; i++) {
        if (is_repeated(options, i))
            continue;
        if (starts_with(options[i], "mdc:")) {
            mdc_keys[reading.mdc_key_count++] = options[i] + strlen("mdc:");
            add_key(tracker, options[i] + strlen("mdc:"));
        } else {
            reading.uses_path = true;
        }
    }
    tracker->jvm = jvm_requests_new(&reading);
    if (!tracker->jvm) {
        free(tracker);
        return NULL;
    }
    return tracker;
}

void request_tracker_free(struct request_tracker *tracker)
{
    if (!tracker)
        return;
    jvm_requests_free(tracker->jvm);
    table_clear(&tracker->values);
    free(tracker);
}

static void expire_values(struct request_tracker *tracker)
{
    int64_t now_ns = monotonic_ns();
    if (now_ns < tracker->values_expire_ns)
        return;
    tracker->values_expire_ns = now_ns + 3600 * NS_PER_S;
    table_forget(&tracker->values);
    memset(tracker->value_counts, 0, sizeof tracker->value_counts);
}

/* Whether the value is among the first of its kind, which is an index in value_counts. */
static bool admits(struct request_tracker *tracker, size_t kind, const char *value)
{
    uint64_t hash = hash_word(XXH3_64bits(value, strlen(value)), kind);
    uint32_t key[2] = {(uint32_t)hash, (uint32_t)(hash >> 32)};
    if (table_find(&tracker->values, key) != NO_ID)
        return true;
    expire_values(tracker);
    if (tracker->value_counts[kind] == (kind == WHOLE_CONTEXTS ? MAX_WHOLE_CONTEXTS : MAX_VALUES))
        return false;
    tracker->value_counts[kind]++;
    return table_intern(&tracker->values, key, NO_BUDGET) != NO_ID;
}

uint32_t request_tracker_endpoint(struct request_tracker *tracker, const char *endpoint)
{
    return label_texts_intern(tracker->texts, admits(tracker, ENDPOINTS, endpoint) ? endpoint : OTHER_VALUES);
}

uint32_t request_tracker_endpoint_in_stack(struct request_tracker *tracker, uint32_t stack, bool is_http)
{
    struct stack_endpoint *slot = &tracker->stack_endpoints[stack % STACK_ENDPOINT_SLOTS];
    if (slot->stack == stack && slot->is_http == is_http)
        return slot->endpoint;
    const struct call_tree *tree = stack_table_tree(tracker->stacks);
    char buffer[JVM_ENDPOINT_BYTES];
    const char *name =
        is_http ? handler_name_in_stack(tree, stack, buffer) : task_name_in_stack(tree, stack, buffer);
    uint32_t endpoint = name ? request_tracker_endpoint(tracker, name) : NO_TEXT;
    *slot = (struct stack_endpoint){.stack = stack, .endpoint = endpoint, .is_http = is_http};
    return endpoint;
}

void request_tracker_spell_context(const struct request_tracker *tracker,
                                   const struct jvm_request_labels *labels,
                                   char context[static CONTEXT_BYTES])
{
    *context = '\0';
    for (size_t i = 0; i < tracker->key_count; i++)
        if (*labels->mdc_values[i])
            context_append(context, CONTEXT_BYTES, tracker->keys[i], labels->mdc_values[i]);
}

uint32_t request_tracker_context(struct request_tracker *tracker, const struct jvm_request_labels *labels)
{
    char context[CONTEXT_BYTES] = "";
    char without_values[CONTEXT_BYTES] = "";
    for (size_t i = 0; i < tracker->key_count; i++) {
        const char *value = labels->mdc_values[i];
        if (!*value)
            continue;
        context_append(context, sizeof context, tracker->keys[i],
                       admits(tracker, i, value) ? value : OTHER_VALUES);
        context_append(without_values, sizeof without_values, tracker->keys[i], OTHER_VALUES);
    }
    return label_texts_intern(tracker->texts,
                              admits(tracker, WHOLE_CONTEXTS, context) ? context : without_values);
}

void request_tracker_forget_ids(struct request_tracker *tracker)
{
    memset(tracker->stack_endpoints, 0, sizeof tracker->stack_endpoints);
}
