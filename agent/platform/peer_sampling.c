#include "agent/platform/peer_sampling.h"

static void copy_peer(struct thread_snapshot *to, const struct thread_snapshot *from)
{
    to->peer = from->peer;
    to->peer_accepted = from->peer_accepted;
    to->peer_is_stdin = from->peer_is_stdin;
}

void add_peer_to_snapshot(struct sample_context *context, struct sampled_thread *sampled,
                          const struct jvm_fingerprint *fingerprint, struct thread_snapshot *snapshot)
{
    if (snapshot->state != STATE_IO || snapshot->idleness == IDLE_BY_RULE || snapshot->stack == STACK_ROOT)
        return;
    struct thread_snapshot *open = &sampled->snapshot;
    uint64_t stamp = jvm_peer_stamp(&sampled->thread, fingerprint);
    bool is_same_wait = stamp == sampled->peer_stamp && !sampled->is_pending && open->state == STATE_IO &&
                        open->stack == snapshot->stack;
    if (is_same_wait && !sampled->peer_is_pending) {
        copy_peer(snapshot, open);
        return;
    }
    copy_peer(snapshot, &(struct thread_snapshot){0});
    bool is_first_sample = open->stack == STACK_ROOT;
    bool has_just_run = !is_same_wait && !is_first_sample && !sampled->is_cold;
    struct jvm_peer peer;
    enum jvm_peer_result result =
        jvm_peer_of_call(&sampled->thread, fingerprint, has_just_run, &context->peer_budget, &peer);
    sampled->peer_stamp = stamp;
    sampled->peer_is_pending = result == JVM_PEER_LATER || result == JVM_PEER_OVER_BUDGET;
    /* The late answer must not reach an earlier wait without a peer, whose batch would otherwise go on. */
    if (sampled->peer_is_pending && !is_same_wait && !sampled->is_pending &&
        thread_snapshot_equals(*open, *snapshot))
        sampled_thread_split_batch(context, sampled, context->tick);
    /* A thread that stays in its wait gets the peer later, and loses nothing. */
    if (sampled->peer_is_pending && !has_just_run)
        return;
    peers_add_result(context->peers, context->texts, result, &peer, snapshot);
    if (is_same_wait)
        copy_peer(open, snapshot);
}
