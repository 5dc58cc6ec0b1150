/* What a profile is made of. Only for output/: the files that fill a profile, and the writers. */
#pragma once

#include "base/memory/intern_table.h"
#include "base/memory/string_table.h"
#include "profile/profile.h"

#define OVERFLOW_NAME "[overflow]"

struct frame {
    uint32_t function; /* in call_tree.names */
    uint32_t file;
    uint32_t line;
};

enum root_kind { ROOT_PLAIN, ROOT_TRUNCATED, ROOT_UNKNOWN };

/* A stack. Its parent's id is lower than its own. */
struct node {
    uint32_t parent;
    uint32_t frame;
    uint32_t depth : 30;
    uint32_t root_kind : 2;
};

struct call_tree {
    struct string_table names;
    struct intern_table frames; /* struct frame */
    struct intern_table nodes;  /* struct node, by parent and frame */
    uint32_t max_depth;
};

/* Texts are ids in label_store.names, or NO_ID. The ticks under STACK_OVERFLOW are kept here, so that
 * counting them needs no further room. */
struct label_set {
    uint32_t pool, thread, home, lock, owner_pool, owner_thread;
    uint32_t owner_stack;
    uint8_t state, idle, owner_state, owner_outside;
    uint64_t overflow_ticks;
};

enum { LABEL_KEY_WORDS = offsetof(struct label_set, overflow_ticks) / sizeof(uint32_t) };

/* Sets with a thread or a lock are stored apart, so that no number of those leaves pools without room. */
enum label_kind { LABELS_POOL, LABELS_DETAILED, LABEL_KINDS };

struct label_store {
    struct string_table names;
    struct intern_table sets; /* struct label_set */
};

/* What is known of a pool beside its ticks. Texts are ids in the names of LABELS_POOL. */
struct pool_row {
    uint32_t name;
    uint32_t home; /* or NO_ID */
    struct pool_facts {
        uint64_t away_ticks, gone_ticks; /* see profile_add_away */
        int64_t ran_ns;                  /* the kernel's figures, for a part of the time: on a CPU, */
        int64_t queued_ns;               /* and ready to run but without one */
    } facts;
};

struct sample_row {
    uint32_t label_kind;
    uint32_t label_set;
    uint32_t stack;
    uint64_t ticks;
};

/* A sample's ticks in a bucket are its extra there, plus the steps of all its earlier marks. So a stretch of
 * any length takes two marks. */
struct timeline_delta {
    uint32_t sample; /* as in struct sample */
    uint32_t bucket;
    int64_t extra;
    int64_t step;
};

struct timeline {
    struct intern_table marks; /* by sample and bucket */
    uint64_t bucket_ticks;     /* 0 if the profile has no timeline */
    uint32_t buckets;          /* up to the last that has ticks */
};

struct comment {
    char *text;
    enum comment_kind kind;
};

struct profile {
    struct call_tree tree;
    struct label_store labels[LABEL_KINDS];
    struct intern_table samples; /* struct sample_row, by labels and stack */
    struct intern_table pools;   /* struct pool_row, by name */
    struct timeline timeline;
    size_t limit_bytes;
    size_t pool_reserve_bytes; /* counted for each pool or home that LABELS_DETAILED names */
    bool drops_idle;
    bool
        is_supplement; /* so its timeline may take any part of the limit, or it would coarsen the profile's */
    bool borrows_tree; /* from another profile, which frees it */
    bool borrows_samples; /* with their labels, pools and timeline */
    struct profile_threads threads;
    struct profile_totals totals;
    struct profile_times times;
    struct profile_sampling sampling;
    struct comment *comments;
    size_t comment_count;
};

/* The last eighth of the limit is for labels alone, and half of that for pools alone. */
static inline struct mem_budget room_for_stacks(struct profile *profile)
{
    return (struct mem_budget){&profile->totals.bytes, profile->limit_bytes - profile->limit_bytes / 8,
                               &profile->totals.starved};
}

/* The names of owners can be endless, and must leave room for those who wait. */
static inline struct mem_budget room_for_owners(struct profile *profile)
{
    return (struct mem_budget){&profile->totals.bytes, profile->limit_bytes / 2, &profile->totals.starved};
}

static inline struct mem_budget room_for_labels(struct profile *profile, enum label_kind kind)
{
    size_t kept_bytes = kind == LABELS_POOL ? 0 : profile->limit_bytes / 16;
    return (struct mem_budget){&profile->totals.bytes, profile->limit_bytes - kept_bytes,
                               &profile->totals.starved};
}

static inline struct node *node_at(const struct profile *profile, uint32_t stack)
{
    return table_row(&profile->tree.nodes, stack);
}

static inline const struct frame *frame_at(const struct profile *profile, uint32_t frame)
{
    return table_row(&profile->tree.frames, frame);
}

/* Of the stack's leaf. stack is not STACK_ROOT. */
static inline const char *function_at(const struct profile *profile, uint32_t stack)
{
    return strings_text(&profile->tree.names, frame_at(profile, node_at(profile, stack)->frame)->function);
}

/* Each adds the rows that every profile has. False if there is no room or no memory. */
bool call_tree_seed(struct profile *profile);
bool samples_seed(struct profile *profile);

void call_tree_clear(struct call_tree *tree);

/* As profile_push, for a frame that the tree has and a caller other than STACK_OVERFLOW. */
uint32_t call_tree_push(struct profile *profile, uint32_t caller, uint32_t frame);

/* As profile_add, but leaves the timeline to the caller. Returns the sample's id. */
uint32_t samples_add(struct profile *profile, const struct profile_labels *labels, uint32_t stack,
                     uint64_t ticks);

struct sample {
    struct profile_labels labels; /* point into the profile */
    uint32_t stack;
    uint64_t ticks; /* above 0 */
    uint32_t id;    /* unique in the profile, but not dense */
};

/* Gives each of totals.samples in turn, and then false. *cursor starts at 0. labels.home is NULL if it is the
 * pool itself. */
bool profile_next_sample(const struct profile *profile, size_t *cursor, struct sample *sample);

/* The same for those whose stacks are to be written; see profile_drop_idle. */
bool profile_next_kept_sample(const struct profile *profile, size_t *cursor, struct sample *sample);

/* The pool that a sample counts for when pools are sized. */
static inline const char *home_of(const struct sample *sample)
{
    return sample->labels.home ? sample->labels.home : sample->labels.pool;
}

/* NULL if nothing is known. */
const char *profile_home_of_pool(const struct profile *profile, const char *pool);

/* Of the threads whose home this is. Zeros if nothing is known. */
struct pool_facts profile_facts_of_pool(const struct profile *profile, const char *home);
