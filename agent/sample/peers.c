#include "agent/sample/peers.h"

#include "base/clock.h"

void peers_add_result(struct peers *peers, struct label_texts *texts, enum jvm_peer_result result,
                      const struct jvm_peer *peer, struct thread_snapshot *snapshot)
{
    peers->stats.lookups++;
    peers->stats.hidden += result == JVM_PEER_HIDDEN;
    peers->stats.over_budget += result == JVM_PEER_OVER_BUDGET;
    if (result != JVM_PEER_FOUND)
        return;
    peers->stats.inferred += peer->is_inferred;
    struct peer_name name;
    peer_names_choose(&peers->names, peer, monotonic_ns(), &name);
    snapshot->peer = label_texts_intern(texts, name.text);
    snapshot->peer_accepted = peer->accepted;
    snapshot->peer_is_stdin = peer->is_stdin;
}
