/* jvmti/jvm/peers.h, over the threads of fake_jvm.h. */
#include "tests/unit/agent/fakes/fake_jvm.h"

_Atomic uint64_t fake_peer_lookups;

uint64_t jvm_peer_stamp(const struct jvm_thread *thread, const struct jvm_fingerprint *fingerprint)
{
    (void)fingerprint;
    return (uint64_t)fake_threads[thread->id].port;
}

enum jvm_peer_result jvm_peer_of_call(const struct jvm_thread *thread,
                                      const struct jvm_fingerprint *fingerprint, bool has_just_run,
                                      struct cpu_budget *budget, struct jvm_peer *peer)
{
    (void)fingerprint, (void)has_just_run, (void)budget;
    const struct fake_thread *fake = &fake_threads[thread->id];
    fake_peer_lookups++;
    if (fake->hides_peer)
        return JVM_PEER_LATER;
    if (!fake->port)
        return JVM_PEER_NONE;
    peer->kind = JVM_PEER_ADDRESS;
    peer->accepted = false;
    peer->is_stdin = false;
    peer->is_inferred = false;
    snprintf(peer->text, sizeof peer->text, "db:%d", fake->port);
    return JVM_PEER_FOUND;
}

enum jvm_peer_result jvm_peer_of_walk(const struct jvm_thread *thread, const struct jvm_stack *stack,
                                      const struct jvm_fingerprint *fingerprint, struct jvm_peer *peer)
{
    (void)stack;
    return jvm_peer_of_call(thread, fingerprint, false, NULL, peer);
}
