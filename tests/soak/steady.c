#include "tests/soak/steady.h"

#include <inttypes.h>
#include <string.h>

/* One tick at each end of the recording. */
enum { ROUNDING_TICKS = 2 };

static const struct {
    const char *name;
    const char *method;
    int threads;
    const char *frame; /* is in each of its stacks, and in no other pool's */
} POOLS[STEADY_POOLS] = {
    {"s-still", "Pools.park", 40, ";Threads.parkForever;"}, /* enough to turn cold */
    {"s-moving", "Pools.wander", 1, ";Pools.lambda$wander$"},
    {"s-medley", "HardStacks.medley", 1, ";HardStacks.playMedley;"},
    {"s-deopt", "HardStacks.deoptimize", 2, ";HardStacks.callChangingTarget;"},
    {"s-malloc", "HardStacks.allocateNatively", 1, ";HardStacks.allocateForever;"},
    {"s-locks", "HardStacks.contend", 3, ";HardStacks.contendForever;"},
};

void steady_start(struct jvm *jvm)
{
    for (int i = 0; i < STEADY_POOLS; i++)
        jvm_call(jvm, "%s %s %d", POOLS[i].method, POOLS[i].name, POOLS[i].threads);
}

const char *steady_regex(int pools)
{
    const char *names = "none";
    for (int i = 0; i < STEADY_POOLS; i++) {
        if (pools >> i & 1)
            names = text_of("%s|%s", names, POOLS[i].name);
    }
    return text_of("^(%s)-", names);
}

/* Under the pool's name or, with `threads`, under its threads' names. */
static int64_t ticks_of_pool(const struct folded *profile, int pool)
{
    int64_t ticks = 0;
    for (size_t i = 0; i < profile->count; i++) {
        const struct folded_line *line = &profile->lines[i];
        if (strncmp(line->owner, POOLS[pool].name, strlen(POOLS[pool].name)) != 0)
            continue;
        ticks += line->ticks;
        bool is_whole = line->stack[1] != '[';
        if (is_whole && !strstr(line->stack, POOLS[pool].frame))
            ck_abort_msg("[%s] was never in %.1500s", line->owner, line->stack);
    }
    return ticks;
}

void expect_steady(const struct folded *profile, int pools, struct range each)
{
    int64_t least = each.min_ns / profile->interval_ns - ROUNDING_TICKS;
    int64_t most = each.max_ns / profile->interval_ns + ROUNDING_TICKS;
    int64_t without_pool = ticks_of(profile, "[overflow]", NULL);
    for (int i = 0; i < STEADY_POOLS; i++) {
        int64_t ticks = ticks_of_pool(profile, i);
        int threads = POOLS[i].threads;
        if (!(pools >> i & 1)) {
            ck_assert_msg(ticks == 0, "%s is outside the filter, but has time", POOLS[i].name);
            continue;
        }
        ck_assert_msg(ticks + without_pool >= least * threads && ticks <= most * threads,
                      "the %d threads of %s have %" PRId64 " ticks, not %" PRId64 " to %" PRId64 " each",
                      threads, POOLS[i].name, ticks, least, most);
        /* However wide a slow machine makes the range, the next pool must agree with this one. */
        least = ticks / threads - ROUNDING_TICKS;
        most = (ticks + without_pool) / threads + ROUNDING_TICKS;
    }
}
