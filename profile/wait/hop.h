/* One step of a chain of waits. A thread waits for a lock, a task or a connection, which another thread has;
 * that thread may wait in turn. */
#pragma once

#include "profile/labels.h"

enum { NO_CHAIN = 0, MAX_HOPS = 8 };

/* What is waited for, and so what the hop's thread is. Files store these numbers and those of enum chain_end.
 */
enum hop_kind {
    HOP_LOCK,       /* its owner */
    HOP_TASK,       /* the thread that runs it */
    HOP_THREAD,     /* the thread that is joined */
    HOP_QUEUED,     /* a task that has not started: there is only a pool */
    HOP_CONNECTION, /* the holder of one of a pool's connections, drawn at random */
    HOP_READER,     /* one of the readers of a read-write lock, drawn at random */
    HOP_KINDS,
};

/* Why a hop is the last, although its thread waits for another. */
enum chain_end {
    CHAIN_END_NONE,
    CHAIN_END_CYCLE, /* it waits for something that is in the chain already */
    CHAIN_END_LIMIT, /* the chain has MAX_HOPS */
    CHAIN_ENDS,
};

/* "lock", "task" and so on. */
const char *hop_kind_name(enum hop_kind kind);

struct hop {
    enum hop_kind kind;
    struct profile_lock target; /* what is waited for, and who has it. type and owner_pool are never NULL */
    bool is_inferred;           /* the JVM does not record who has it */
    uint32_t total;             /* the connections or read holds from which one was drawn; otherwise 0 */
    enum chain_end end;
};

enum hop_text { HOP_TYPE, HOP_POOL, HOP_THREAD_NAME, HOP_PEER, HOP_TAKEN_IN, HOP_TEXTS };

/* A hop as numbers, which are as in struct label_ids. */
struct hop_ids {
    uint32_t previous; /* the chain that leads to this hop */
    uint32_t kind, end, total, is_inferred;
    uint32_t is_outside, state, stack;
    uint32_t texts[HOP_TEXTS];
};

enum { HOP_IDS_WORDS = sizeof(struct hop_ids) / sizeof(uint32_t) };

/* False if a text does not fit. */
bool hop_to_ids(const struct hop *hop, struct string_table *texts, struct mem_budget budget,
                struct hop_ids *ids);

/* The result points into texts, and is valid until a string is added there. */
struct hop hop_from_ids(const struct hop_ids *ids, const struct string_table *texts);
