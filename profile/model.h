/* The inside of a profile, for the code that fills, analyses and writes one. The agent needs only profile.h.
 */
#pragma once

#include "base/minmax.h"
#include "base/special_frames.h"
#include "profile/profile.h"
#include "profile/request/store.h"
#include "profile/wait/hangs.h"
#include "profile/wait/hop.h"

/* The ticks under STACK_OVERFLOW are counted in the set itself, so that they need no further memory. */
struct label_set {
    struct label_ids ids; /* with texts in label_store.names */
    uint64_t overflow_ticks;
};

/* Sets with a label that is dropped before the pool, such as a thread or a lock, have a store of their own.
 * No number of such sets can then leave the pools without memory. */
enum label_store_kind { LABELS_POOL, LABELS_DETAILED, LABEL_KINDS };

struct label_set_id {
    uint32_t store; /* an enum label_store_kind */
    uint32_t row;   /* in that store's sets; NO_ID if the set did not fit */
};

/* Both parts of the id in one number. The set must have fitted. */
static inline uint32_t label_set_number(struct label_set_id set)
{
    return set.row * LABEL_KINDS + set.store;
}

static inline struct label_set_id label_set_of_number(uint32_t number)
{
    return (struct label_set_id){.store = number % LABEL_KINDS, .row = number / LABEL_KINDS};
}

struct label_store {
    struct string_table names;
    struct intern_table sets; /* struct label_set */
};

/* What is known of a pool beside its ticks. Texts are ids in the names of LABELS_POOL. */
struct pool_row {
    uint32_t name;
    uint32_t home; /* or NO_ID */
    struct pool_facts {
        uint64_t filtered_out_ticks, left_filter_ticks; /* see profile_add_filtered_out */
        int64_t ran_ns;    /* time on a CPU, from the kernel; measured only for a part of the recording */
        int64_t queued_ns; /* likewise, time ready to run but without a CPU */
        uint64_t evidence; /* a set of enum pool_evidence */
    } facts;
};

struct sample_row {
    struct label_set_id labels;
    uint32_t stack;
    uint64_t ticks;
};

/* The timeline is stored as differences, so that a range of any length takes two deltas. A sample's ticks in
 * a bucket are the extra of its delta there, plus the steps of all its deltas in earlier buckets. For
 * example, 5 ticks in each of the buckets 2 to 9 are {bucket 2, extra 5, step 5} and {bucket 9, extra 0, step
 * -5}. */
struct timeline_delta {
    uint32_t sample; /* as in struct sample */
    uint32_t bucket;
    int64_t extra;
    int64_t step;
};

struct timeline {
    struct intern_table deltas; /* by sample and bucket */
    uint64_t bucket_ticks;      /* 0 if the profile has no timeline */
    uint32_t buckets;           /* the number of the last bucket with ticks, plus 1 */
};

enum figure_scope { FIGURES_OF_JVM, FIGURES_OF_POOLS, FIGURE_SCOPES };

/* A struct figure_key, with ids in figure_store.texts, or NO_ID for NULL. */
struct figure_key_row {
    uint32_t name, detail, pool;
};

struct figure_row {
    uint32_t key; /* in figure_store.keys */
    uint32_t bucket;
    struct figure figure;
};

struct figure_store {
    struct string_table texts;
    struct intern_table keys; /* struct figure_key_row */
    struct intern_table rows; /* struct figure_row, by key and bucket */
    uint64_t bucket_ticks;    /* 0 until the first figure is added */
    uint64_t end_tick;        /* of the latest figure */
};

/* A struct latency_row. Texts are as in struct label_ids, in latency_store.texts. */
struct stored_latency {
    uint32_t pool, endpoint, boundary, flags, length_class; /* the key */
    uint32_t max_ticks;
    double count, ticks, unseen;
};

struct latency_store {
    struct string_table texts;
    struct intern_table rows; /* struct stored_latency */
};

/* The part of a profile that is seen after profile_keep_last. Zeros if that is all of it. */
struct window {
    uint32_t first_bucket;  /* the stored bucket that runs_of gives as bucket 0 */
    uint64_t *sample_ticks; /* each sample's ticks in the window, by the cursor that finds the sample */
    double part;            /* of the whole duration, from 0 to 1 */
};

/* Whether a stack has a frame that the regex of focus, or of ignore, matches. */
enum focus_mark { MARK_FOCUSED = 1, MARK_IGNORED = 2, ALL_MARKS = 3 };
enum { BITS_PER_MARKS = 2, MARKS_PER_BYTE = 4 };

/* The marks of each stack, after profile_focus. They lie beside the samples, which a view cannot change. */
struct focus_marks {
    uint8_t *bits;
    uint32_t count; /* of stacks; 0 without a focus */
};

static inline unsigned focus_marks_of(const struct focus_marks *marks, uint32_t stack)
{
    return (unsigned)marks->bits[stack / MARKS_PER_BYTE] >> stack % MARKS_PER_BYTE * BITS_PER_MARKS &
           ALL_MARKS;
}

/* The result of pool_joins_find. */
struct pool_joins {
    struct string_table names; /* of the joined pools */
    struct pool_facts *facts;  /* by id in names */
    struct intern_table pools; /* struct pool_join, by name */
};

struct pool_join {
    uint32_t name;   /* of a stored pool; see profile_name_index */
    uint32_t joined; /* an id in pool_joins.names */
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
    struct intern_table hops;    /* struct hop_ids; see chain.h */
    struct timeline timeline;
    struct figure_store figures[FIGURE_SCOPES];
    struct hang_list hangs;
    struct request_store requests[REQUEST_LISTS];
    struct latency_store latency;
    struct window window;
    struct focus_marks focus;
    const struct pool_joins *joins; /* usually NULL; see profile_use_joins */
    size_t limit_bytes;
    size_t pool_reserve_bytes; /* counted for each pool or home that LABELS_DETAILED names */
    uint32_t top;              /* see profile_set_top */
    bool drops_idle;
    /* A supplement's timeline may take all of the limit. If it had to widen its buckets, merging it would
     * widen those of the main profile. */
    bool is_supplement;
    bool is_view; /* another profile owns the tables; see profile_view */
    struct profile_threads threads;
    struct profile_totals totals;
    struct profile_times times;
    struct profile_sampling sampling;
    struct comment *comments;
    size_t comment_count;
    uint64_t earlier_ooms; /* oom_count when the profile was made */
};

/* Stacks and samples may not use the last eighth of the limit. That is kept for label sets, and its last half
 * for the sets of LABELS_POOL. */
static inline struct mem_budget budget_for_stacks(struct profile *profile)
{
    return (struct mem_budget){&profile->totals.bytes, profile->limit_bytes - profile->limit_bytes / 8};
}

/* Sets with a lock's owner stop at half of the limit. Owners can have any number of names, and must not
 * displace the threads that wait. */
static inline struct mem_budget budget_for_owners(struct profile *profile)
{
    return (struct mem_budget){&profile->totals.bytes, profile->limit_bytes / 2};
}

static inline struct mem_budget budget_for_labels(struct profile *profile, enum label_store_kind kind)
{
    const size_t rounding_bytes = 256; /* malloc rounds each table's block up, which is not counted */
    size_t kept_bytes = profile->limit_bytes / 16;
    if (kind == LABELS_POOL)
        kept_bytes = min_u64(kept_bytes, rounding_bytes);
    return (struct mem_budget){&profile->totals.bytes, profile->limit_bytes - kept_bytes};
}

static inline struct node *node_at(const struct profile *profile, uint32_t stack)
{
    return call_tree_node(&profile->tree, stack);
}

static inline const struct frame *frame_at(const struct profile *profile, uint32_t frame)
{
    return call_tree_frame(&profile->tree, frame);
}

/* The function of the stack's leaf. stack must not be STACK_ROOT. */
static inline const char *function_at(const struct profile *profile, uint32_t stack)
{
    return call_tree_function(&profile->tree, stack);
}

/* Adds the label sets that must always fit. False if they do not, or if memory is short. */
bool samples_init(struct profile *profile);

/* Finds or adds the set with exactly these labels. */
struct label_set_id samples_intern_labels(struct profile *profile, const struct profile_labels *labels);

/* As samples_intern_labels, but drops labels as profile_add does until the set fits. */
struct label_set_id samples_intern_fitting_labels(struct profile *profile,
                                                  const struct profile_labels *labels);

/* Counts the ticks under exactly these labels and this stack, and returns the sample's id. Returns NO_ID, and
 * counts nothing, if the labels or the sample do not fit or the stack is STACK_OVERFLOW. */
uint32_t samples_add_if_fits(struct profile *profile, struct label_set_id labels, uint32_t stack,
                             uint64_t ticks);

/* As profile_add, but leaves the timeline to the caller. Returns the sample's id. */
uint32_t samples_add(struct profile *profile, const struct profile_labels *labels, uint32_t stack,
                     uint64_t ticks);

struct sample {
    struct profile_labels labels; /* point into the profile */
    uint32_t stack;
    uint64_t ticks; /* above 0 */
    uint32_t id;    /* unique in the profile, but not dense */
};

/* Iterates over the samples, and returns false at the end. *cursor starts at 0. labels.home is NULL if the
 * home is the pool itself. */
bool profile_next_sample(const struct profile *profile, size_t *cursor, struct sample *sample);

/* Sets sample->labels as profile_next_stored_sample does, from a set and sample->stack. */
void sample_read_labels(const struct profile *profile, struct label_set_id set, struct sample *sample);

/* Changes those labels to what profile_next_sample gives. */
void sample_apply_homes(const struct profile *profile, struct sample *sample);

/* The value of the cursor after the last sample. */
size_t samples_cursor_end(const struct profile *profile);

/* As profile_next_sample, but without the homes that profile_set_home gave to whole pools, and without joins.
 */
bool profile_next_stored_sample(const struct profile *profile, size_t *cursor, struct sample *sample);

/* As profile_next_sample, but only the samples whose stacks are to be written; see profile_drop_idle
 * and profile_focus. */
bool profile_next_kept_sample(const struct profile *profile, size_t *cursor, struct sample *sample);

/* The pool that a sample counts for when pools are sized. */
static inline const char *home_of(const struct sample *sample)
{
    return sample->labels.home ? sample->labels.home : sample->labels.pool;
}

/* Whether any label has had this text. */
bool profile_knows_name(const struct profile *profile, const char *name);

/* A number for a label's text that is unique across both stores. NO_ID if no label has had the text. */
uint32_t profile_name_index(const struct profile *profile, const char *name);

/* The name of the pool that this one is joined to, or else pool itself, which may be NULL. */
const char *pool_joined_name(const struct pool_joins *joins, const struct profile *profile, const char *pool);

/* The home that profile_set_home gave to the pool, or NULL. */
const char *profile_home_of_pool(const struct profile *profile, const char *pool);

void pool_facts_add(struct pool_facts *sum, const struct pool_facts *facts);
void profile_add_facts(struct profile *profile, const char *pool, const struct pool_facts *facts);

/* The figures for a part (0 to 1) of the time that they were measured in. They have no timeline, so the ticks
 * are prorated. The wait for a CPU may all lie outside the part, and so is left out. */
struct pool_facts pool_facts_of_part(struct pool_facts facts, double part);

/* The row's figures, for the profile's window if it has one. */
struct pool_facts profile_facts_of_row(const struct profile *profile, const struct pool_row *row);

/* The figures of the threads that have this home. Zeros if nothing is known. */
struct pool_facts profile_facts_of_pool(const struct profile *profile, const char *home);
