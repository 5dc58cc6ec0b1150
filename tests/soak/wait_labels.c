/* The peers and chains of the jobs in Colours.java. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "profile/wait/chain.h"
#include "tests/soak/traffic.h"
#include "tests/soak/verdicts.h"

enum { NO_COLOUR = -1 };

static const char *const COLOUR_FRAMES[] = {";Colours.red;", ";Colours.blue;"};

static const struct wait {
    const char *frame; /* the waiter's innermost of Colours.java */
    enum label_kind judged;
    unsigned hop_kinds;
    const char *type; /* a part of the lock's class. Waits for other locks are the JDK's or a library's */
    const char *pool; /* of a task's thread. Without a pool, the owner must be in the waiter's frame too */
} WAITS[] = {
    {";Colours.underMonitor;", JUDGED_OWNERS, 1U << HOP_LOCK, .type = "Colours$Colour"},
    {";Colours.underLock;", JUDGED_OWNERS, 1U << HOP_LOCK, .type = "ReentrantLock"},
    {";Colours.underReadWriteLock;", JUDGED_OWNERS, 1U << HOP_LOCK | 1U << HOP_READER,
     .type = "ReadWriteLock"},
    {";Colours.withConnection;", JUDGED_HOLDERS, 1U << HOP_CONNECTION, .type = NULL},
    {";Colours.awaitFuture;", JUDGED_TASKS, 1U << HOP_TASK | 1U << HOP_QUEUED, .pool = "c-futures"},
    {";Colours.awaitSupplier;", JUDGED_TASKS, 1U << HOP_TASK | 1U << HOP_QUEUED, .pool = "c-suppliers"},
    {";Colours.awaitForked;", JUDGED_TASKS, 1U << HOP_TASK | 1U << HOP_QUEUED, .pool = "c-forked"},
    {";Colours.awaitThread;", JUDGED_TASKS, 1U << HOP_THREAD, .pool = "c-joined"},
};

static int colour_of(const char *stack)
{
    for (int colour = 0; colour < COUNT_OF(COLOUR_FRAMES); colour++) {
        if (strstr(stack, COLOUR_FRAMES[colour]))
            return colour;
    }
    return NO_COLOUR;
}

static bool is_whole(const char *stack)
{
    return strcmp(stack, ";") != 0 && !strstr(stack, ";[");
}

static bool is_innermost(const char *stack, const char *frame)
{
    return starts_with(strstr(stack, ";Colours."), frame);
}

static void judge_peer(const char *stack, const char *peer)
{
    int colour = colour_of(stack);
    if (!peer || colour == NO_COLOUR || strstr(stack, "ClassLoader."))
        return;
    bool is_client = is_innermost(stack, ";Colours.call;");
    if (!is_client && !is_innermost(stack, ";Colours.serve;"))
        return;
    const char *host = is_client ? "127.0.0.1:" : ":";
    bool is_right = starts_with(peer, host) && strtol(peer + strlen(host), NULL, 10) == traffic_port(colour);
    verdict(JUDGED_PEERS, is_right || strcmp(peer, "127.0.0.1:*") == 0, "%s, not port %d, in %s", peer,
            traffic_port(colour), stack);
}

/* NULL if the hop is not one of Colours.java's own. */
static const struct wait *wait_of(const char *waiter, const struct hop *hop)
{
    for (const struct wait *wait = WAITS; wait < WAITS + COUNT_OF(WAITS); wait++) {
        if (!is_innermost(waiter, wait->frame))
            continue;
        bool is_own = hop->kind != HOP_LOCK || (wait->type && strstr(hop->target.type, wait->type));
        return is_own ? wait : NULL;
    }
    return NULL;
}

static bool is_right_hop(const struct wait *wait, const struct hop *hop, const char *waiter,
                         const char *owner)
{
    if (!(wait->hop_kinds & 1U << hop->kind) || hop->end == CHAIN_END_CYCLE)
        return false;
    const char *pool = hop->target.owner_pool;
    if (*pool != '[' && !starts_with(pool, wait->pool ? wait->pool : "c-"))
        return false;
    if (colour_of(owner) != NO_COLOUR && colour_of(owner) != colour_of(waiter))
        return false;
    return wait->pool || !is_whole(owner) || strstr(owner, wait->frame);
}

void judge_waits(const struct profile *profile, const struct sample *sample)
{
    const char *waiter = stack_text(profile, sample->stack);
    judge_peer(waiter, sample->labels.peer);
    struct chain chain;
    chain_of(profile, &sample->labels, &chain);
    for (size_t i = 0; i < chain.count && colour_of(waiter) != NO_COLOUR; i++) {
        const struct hop *hop = &chain.hops[i];
        const struct wait *wait = wait_of(waiter, hop);
        if (!wait)
            return;
        const char *owner = stack_text(profile, hop->target.owner_stack);
        verdict(wait->judged, is_right_hop(wait, hop, waiter, owner),
                "%" PRIu64 " ticks of %s, hop %zu: %s %s of %s (%s) in %.1000s, for %s", sample->ticks,
                sample->labels.pool, i + 1, hop_kind_name(hop->kind), hop->target.type,
                hop->target.owner_pool, thread_state_name(hop->target.owner_state), owner, waiter);
        judge_peer(owner, hop->target.owner_peer);
        waiter = owner;
    }
}
