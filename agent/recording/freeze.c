#include "agent/recording/freeze.h"

#include "base/minmax.h"
#include "base/oom.h"
#include "profile/memory_limit.h"
#include "profile/merge.h"

bool freeze_profile(struct engine *engine, struct aggregator *aggregator, size_t supplement_bytes,
                    struct error *err)
{
    uint64_t tick = min_u64(engine_lock(engine), aggregator->end_tick);
    struct profile *supplement = profile_new_supplement(aggregator->profile, supplement_bytes, err);
    if (!supplement) {
        engine_unlock(engine);
        return false;
    }
    /* As at the end of a period, a second aggregator takes the earlier ticks that are not reported yet. */
    struct aggregator past = *aggregator;
    past.end_tick = tick;
    engine_attach(engine, &past);
    aggregator->frozen = aggregator->profile;
    aggregator->frozen_tick = tick;
    aggregator->profile = supplement;
    aggregator->cache = (struct aggregator_cache){0}; /* now owned by the copy */
    engine_unlock(engine);

    engine_flush(engine, tick);
    engine_lock(engine);
    engine_detach(engine, &past);
    engine_unlock(engine);
    return true;
}

void thaw_profile(struct engine *engine, struct aggregator *aggregator)
{
    if (!aggregator->frozen)
        return;
    engine_lock(engine);
    struct profile *supplement = aggregator->profile;
    aggregator_clear_cache(aggregator);
    if (!profile_take_supplement(aggregator->frozen, supplement))
        oom_note();
    aggregator->profile = aggregator->frozen;
    aggregator->frozen = NULL;
    engine_unlock(engine);
    profile_free(supplement);
}
