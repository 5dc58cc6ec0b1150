#include "profile/labels.h"

#include <string.h>

#define MEMBER(name) .offset = offsetof(struct profile_labels, name)

const struct label_info label_table[LABEL_COUNT] = {
    [LABEL_POOL] = {"thread_pool", LABEL_TYPE_TEXT, DROP_WITH_POOL, MEMBER(pool)},
    [LABEL_THREAD] = {"thread_name", LABEL_TYPE_TEXT, DROP_WITH_THREAD, MEMBER(thread)},
    [LABEL_HOME] = {"thread_home", LABEL_TYPE_TEXT, DROP_WITH_POOL, MEMBER(home)},
    [LABEL_STATE] = {"thread_state", LABEL_TYPE_STATE, DROP_NEVER, MEMBER(state)},
    [LABEL_IDLE] = {"idle", LABEL_TYPE_FLAG, DROP_NEVER, MEMBER(idle)},
    [LABEL_IDLE_INFERRED] = {"idle_inferred", LABEL_TYPE_FLAG, DROP_WITH_POOL, MEMBER(idle_inferred),
                             .needs = LABEL_IDLE},
    [LABEL_LOCK] = {"lock_class", LABEL_TYPE_TEXT, DROP_WITH_THREAD, MEMBER(lock.type)},
    [LABEL_OWNER_POOL] = {"lock_owner_pool", LABEL_TYPE_TEXT, DROP_WITH_OWNER, MEMBER(lock.owner_pool),
                          .needs = LABEL_LOCK},
    [LABEL_OWNER_THREAD] = {"lock_owner_name", LABEL_TYPE_TEXT, DROP_WITH_OWNER, MEMBER(lock.owner_thread),
                            .needs = LABEL_OWNER_POOL},
    [LABEL_OWNER_STATE] = {"lock_owner_state", LABEL_TYPE_STATE, DROP_WITH_OWNER, MEMBER(lock.owner_state),
                           .needs = LABEL_OWNER_POOL},
    [LABEL_OWNER_OUTSIDE] = {"lock_owner_outside", LABEL_TYPE_FLAG, DROP_WITH_OWNER,
                             MEMBER(lock.owner_outside), .needs = LABEL_OWNER_POOL},
    [LABEL_PEER] = {"peer", LABEL_TYPE_TEXT, DROP_WITH_OWNER, MEMBER(peer)},
    [LABEL_PEER_ACCEPTED] = {"peer_accepted", LABEL_TYPE_FLAG, DROP_WITH_THREAD, MEMBER(peer_accepted)},
    [LABEL_OWNER_PEER] = {"lock_owner_peer", LABEL_TYPE_TEXT, DROP_WITH_OWNER, MEMBER(lock.owner_peer),
                          .needs = LABEL_OWNER_POOL},
    [LABEL_TAKEN_IN] = {"lock_taken_in", LABEL_TYPE_TEXT, DROP_WITH_OWNER, MEMBER(lock.taken_in),
                        .needs = LABEL_OWNER_POOL},
    [LABEL_OUT_OF_FOCUS] = {"out_of_focus", LABEL_TYPE_FLAG, DROP_WITH_POOL, MEMBER(out_of_focus)},
    [LABEL_ENDPOINT] = {"endpoint", LABEL_TYPE_TEXT, DROP_WITH_THREAD, MEMBER(endpoint)},
    [LABEL_CONTEXT] = {"context", LABEL_TYPE_TEXT, DROP_WITH_OWNER, MEMBER(context)},
};

/* For the loops that run once for each sample. Unrolled over a constant table, they become plain accesses to
 * the members. */
#define UNROLL _Pragma("GCC unroll 32")

const char *thread_state_name(enum thread_state state)
{
    static const char *const names[STATE_COUNT] = {"unknown", "running", "blocked", "waiting", "sleeping",
                                                   "io",      "paused",  "ready",   "pinned"};
    return names[state];
}

static enum thread_state state_named(const char *name)
{
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (strcmp(name, thread_state_name(state)) == 0)
            return state;
    return STATE_UNKNOWN;
}

enum label label_with_key(const char *key)
{
    enum label label = 0;
    while (label < LABEL_COUNT && strcmp(key, label_table[label].key) != 0)
        label++;
    return label;
}

/* A member of any type. A text label uses only text, and the others only number. */
struct label_value {
    const char *text;
    uint32_t number;
};

static inline struct label_value load(const struct profile_labels *labels, enum label label)
{
    const void *member = (const char *)labels + label_table[label].offset;
    if (label_table[label].type == LABEL_TYPE_TEXT)
        return (struct label_value){.text = *(const char *const *)member};
    if (label_table[label].type == LABEL_TYPE_STATE)
        return (struct label_value){.number = *(const enum thread_state *)member};
    return (struct label_value){.number = *(const bool *)member};
}

static inline void store(struct profile_labels *labels, enum label label, struct label_value value)
{
    void *member = (char *)labels + label_table[label].offset;
    if (label_table[label].type == LABEL_TYPE_TEXT)
        *(const char **)member = value.text;
    else if (label_table[label].type == LABEL_TYPE_STATE)
        *(enum thread_state *)member = (enum thread_state)value.number;
    else
        *(bool *)member = value.number != 0;
}

static inline bool is_present(const struct profile_labels *labels, enum label label)
{
    struct label_value value = load(labels, label);
    return value.text || value.number != 0;
}

const char *label_get(const struct profile_labels *labels, enum label label)
{
    struct label_value value = load(labels, label);
    if (value.number == 0)
        return value.text;
    if (label_table[label].type == LABEL_TYPE_STATE)
        return thread_state_name((enum thread_state)value.number);
    return "true";
}

static struct label_value parse_value(enum label_type type, const char *text)
{
    if (type == LABEL_TYPE_TEXT)
        return (struct label_value){.text = text};
    if (type == LABEL_TYPE_STATE)
        return (struct label_value){.number = state_named(text)};
    return (struct label_value){.number = strcmp(text, "true") == 0};
}

struct profile_labels labels_parse(const char *const values[LABEL_COUNT])
{
    struct profile_labels labels = {0};
    UNROLL
    for (enum label label = 0; label < LABEL_COUNT; label++) {
        enum label needs = label_table[label].needs;
        if (values[label] && (needs == LABEL_POOL || is_present(&labels, needs)))
            store(&labels, label, parse_value(label_table[label].type, values[label]));
    }
    return labels;
}

void labels_drop(struct profile_labels *labels, enum label_drop step)
{
    for (enum label label = 0; label < LABEL_COUNT; label++)
        if (label_table[label].drop >= step)
            store(labels, label, (struct label_value){0});
    labels->lock.owner_stack = 0; /* the owner is dropped at the first step */
    labels->chain = 0;
}

enum label_drop labels_first_drop(const struct profile_labels *labels)
{
    enum label_drop first = labels->chain ? DROP_WITH_OWNER : DROP_NEVER;
    UNROLL
    for (enum label label = 0; label < LABEL_COUNT; label++)
        if (label_table[label].drop > first && is_present(labels, label))
            first = label_table[label].drop;
    return first;
}

uint32_t label_text_intern(struct string_table *texts, const char *text, struct mem_budget budget)
{
    if (!text)
        return 0;
    uint32_t id = strings_intern(texts, text, budget);
    return id == NO_ID ? NO_ID : id + 1;
}

bool labels_to_ids(const struct profile_labels *labels, struct string_table *texts, struct mem_budget budget,
                   struct label_ids *ids)
{
    *ids = (struct label_ids){.owner_stack = labels->lock.owner_stack, .chain = labels->chain};
    UNROLL
    for (enum label label = 0; label < LABEL_COUNT; label++) {
        struct label_value value = load(labels, label);
        uint32_t id = value.text ? label_text_intern(texts, value.text, budget) : value.number;
        if (id == NO_ID)
            return false;
        ids->values[label] = id;
    }
    return true;
}

struct profile_labels labels_from_ids(const struct label_ids *ids, const struct string_table *texts)
{
    struct profile_labels labels = {.lock.owner_stack = ids->owner_stack, .chain = ids->chain};
    UNROLL
    for (enum label label = 0; label < LABEL_COUNT; label++) {
        struct label_value value = {.number = ids->values[label]};
        if (label_table[label].type == LABEL_TYPE_TEXT && value.number != 0)
            value = (struct label_value){.text = strings_text(texts, value.number - 1)};
        store(&labels, label, value);
    }
    return labels;
}
