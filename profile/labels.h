/* The labels that ticks are counted under. One table, in labels.c, describes them. The profile's store,
 * merging, pprof's writer and reader, and the page all loop over that table.
 *
 * To add a label, give it a constant in enum label, a member in struct profile_labels, and a row in the
 * table. */
#pragma once

#include "base/memory/string_table.h"

/* Files list labels in this order. */
enum label {
    LABEL_POOL,
    LABEL_THREAD,
    LABEL_HOME,
    LABEL_STATE,
    LABEL_IDLE,
    LABEL_IDLE_INFERRED,
    LABEL_LOCK,
    LABEL_OWNER_POOL,
    LABEL_OWNER_THREAD,
    LABEL_OWNER_STATE,
    LABEL_OWNER_OUTSIDE,
    LABEL_PEER,
    LABEL_PEER_ACCEPTED,
    LABEL_OWNER_PEER,
    LABEL_TAKEN_IN,
    LABEL_OUT_OF_FOCUS,
    LABEL_ENDPOINT,
    LABEL_CONTEXT,
    LABEL_COUNT,
};

enum thread_state {
    STATE_UNKNOWN, /* the file does not give a state, or the fallback missed the thread */
    STATE_RUNNING,
    STATE_BLOCKED, /* on a monitor */
    STATE_WAITING, /* in park or wait */
    STATE_SLEEPING,
    STATE_IO,     /* blocked in a native call */
    STATE_PAUSED, /* stopped by the JVM, as at a safepoint */
    STATE_READY,  /* a virtual thread that waits for a carrier */
    STATE_PINNED, /* a virtual thread that is blocked on its carrier */
    STATE_COUNT,
};

/* "running", and so on. */
const char *thread_state_name(enum thread_state state);

/* The lock that a thread waits for, and the thread that owns the lock. */
struct profile_lock {
    const char *type;         /* the lock's class; NULL, with all else zero, if the thread waits for none */
    const char *owner_pool;   /* NULL, with all below zero, if no owner was found */
    const char *owner_thread; /* NULL unless the pool and the stack would not identify the owner */
    bool owner_outside;       /* the owner does not match the filter */
    enum thread_state owner_state;
    uint32_t owner_stack;   /* STACK_ROOT if it could not be read */
    const char *owner_peer; /* as profile_labels.peer, for the owner */
    const char *taken_in;   /* the function in owner_stack that took the lock; NULL if it is not known */
};

/* The labels of a sample. A member that is NULL or zero means that the label is absent. */
struct profile_labels {
    const char *pool;
    const char *thread; /* NULL unless threads are kept apart */
    const char *home;   /* the real pool of a worker that is named after its task; NULL if not known */
    enum thread_state state;
    bool idle;
    bool idle_inferred; /* idle, although no rule says so */
    bool out_of_focus;  /* see focus.h */
    struct profile_lock lock;
    uint32_t chain;       /* whom the thread waits for, as an id in its profile; see chain.h */
    const char *peer;     /* what an I/O wait is on: "10.0.0.7:5432", our own port as ":8080", or a path */
    bool peer_accepted;   /* the wait is on a connection, TCP or Unix, that this process accepted */
    const char *endpoint; /* what the thread's request or task is: "GET /orders/{id}", "ExportTask" */
    const char *context;  /* see request/context.h */
};

/* The type of a label's member in struct profile_labels. */
enum label_type {
    LABEL_TYPE_TEXT,  /* const char * */
    LABEL_TYPE_STATE, /* enum thread_state */
    LABEL_TYPE_FLAG,  /* bool */
};

/* When a label is dropped from a sample that does not fit the memory limit, from last to first. */
enum label_drop {
    DROP_NEVER,       /* only for a state or flag, since samples_init reserves a set for each value */
    DROP_WITH_POOL,   /* the pool then becomes "[overflow]" */
    DROP_WITH_THREAD, /* the ticks then go to STACK_OVERFLOW */
    DROP_WITH_OWNER,  /* the sample keeps its stack. Use this for a label whose values are endless */
};

struct label_info {
    const char *key; /* in pprof and in the page. Files store it, so it never changes */
    enum label_type type;
    enum label_drop drop;
    size_t offset;    /* of its member in struct profile_labels */
    enum label needs; /* an earlier label, without which readers ignore this one; the pool by default */
};

extern const struct label_info label_table[LABEL_COUNT];

/* LABEL_COUNT if no label has this key. */
enum label label_with_key(const char *key);

/* A label's value as a file spells it, such as "web-*", "blocked" or "true". NULL if the label is absent. */
const char *label_get(const struct profile_labels *labels, enum label label);

/* The reverse of label_get for all labels. It keeps the pointers. A value that means nothing, such as the
 * name of an unknown state, leaves its label absent. */
struct profile_labels labels_parse(const char *const values[LABEL_COUNT]);

/* Removes the labels that are dropped at this step or before it. */
void labels_drop(struct profile_labels *labels, enum label_drop step);

/* The step at which the first of the present labels would be dropped. */
enum label_drop labels_first_drop(const struct profile_labels *labels);

/* Labels as numbers, which can be hashed and compared as words. A value of 0 means that the label is absent.
 * A text is its id in some string table plus 1, a state is its enum thread_state, and a flag is 1. */
struct label_ids {
    uint32_t values[LABEL_COUNT];
    uint32_t owner_stack;
    uint32_t chain;
};

enum { LABEL_IDS_WORDS = sizeof(struct label_ids) / sizeof(uint32_t) };

/* The value that stands for text, which may be NULL. NO_ID if the text is new and does not fit. */
uint32_t label_text_intern(struct string_table *texts, const char *text, struct mem_budget budget);

/* Interns the texts in the order of the table. False if one does not fit; it and the later values are then 0.
 */
bool labels_to_ids(const struct profile_labels *labels, struct string_table *texts, struct mem_budget budget,
                   struct label_ids *ids);

/* The result points into texts, and is valid until a string is added there. */
struct profile_labels labels_from_ids(const struct label_ids *ids, const struct string_table *texts);
