/* Labels I/O waits with their peers, and counts the waits whose peer could not be found. The samplers of one
 * engine share it. The sampler lock protects it. */
#pragma once

#include "agent/sample/label_texts.h"
#include "agent/sample/peer_names.h"
#include "agent/sample/thread_snapshot.h"

struct peer_stats {
    uint64_t lookups;
    uint64_t hidden;      /* gave JVM_PEER_HIDDEN */
    uint64_t over_budget; /* gave JVM_PEER_OVER_BUDGET */
    uint64_t inferred;    /* gave a peer with is_inferred */
};

struct peers {
    struct peer_names names;
    struct peer_stats stats;
};

/* Counts a lookup, and sets the snapshot's peer if the lookup found one. */
void peers_add_result(struct peers *peers, struct label_texts *texts, enum jvm_peer_result result,
                      const struct jvm_peer *peer, struct thread_snapshot *snapshot);
