#include "analysis/trigger/saturation_watch.h"

#include <string.h>

#define AT_WORK_THREADS 0.2
#define MIN_QUEUE_LENGTH 0.9
#define MIN_ROOM_NS (6 * NS_PER_S) /* a job that starts has room for a part of one window */

struct pool_state {
    uint32_t key[2];
    int64_t room_ns;      /* for how long the pool had been at work without being saturated */
    int64_t saturated_ns; /* for how long it has been saturated since */
    bool is_reported;
};

struct saturation_watch saturation_watch_empty(int64_t min_ns)
{
    return (struct saturation_watch){.min_ns = min_ns, .pools = EMPTY_TABLE(struct pool_state, 2)};
}

void saturation_watch_clear(struct saturation_watch *watch)
{
    table_clear(&watch->pools);
}

static struct pool_state next_state(const struct saturation_watch *watch, const struct pool_usage *usage,
                                    int64_t window_ns)
{
    uint64_t key = key_with_text(TRIGGER_SATURATED, usage->name);
    struct pool_state state = {.key = {(uint32_t)key, (uint32_t)(key >> 32)}};
    uint32_t id = table_find(&watch->pools, &state);
    if (id != NO_ID)
        state = *(const struct pool_state *)table_row(&watch->pools, id);
    if (usage->saturated) {
        state.saturated_ns += window_ns;
    } else {
        state.room_ns += window_ns;
        state.saturated_ns = 0;
        state.is_reported = false;
    }
    return state;
}

/* A job that keeps all threads of its own pool busy saturates it too, but nothing waits for it. A pool that
 * has no queue counts if it used to work with threads to spare. */
static bool holds_up_work(const struct pool_state *state, const struct pool_usage *usage,
                          const struct profile *profile)
{
    if (usage->queue.length >= MIN_QUEUE_LENGTH)
        return true;
    return state->room_ns >= MIN_ROOM_NS && average_threads(profile, usage->ticks) > 1.5;
}

static uint64_t ticks_of_pool(const void *pool, const struct sample *sample, size_t position)
{
    (void)position;
    return strcmp(home_of(sample), pool) == 0 ? sample->ticks : 0;
}

static void report(const struct window_check *check, const struct pool_usage *usage,
                   const struct pool_state *state)
{
    struct symptom symptom = {
        .kind = TRIGGER_SATURATED,
        .key = key_with_text(TRIGGER_SATURATED, usage->name),
        .pool = usage->name,
        .age_ns = state->saturated_ns,
        .size = average_threads(check->profile, usage->busy_ticks),
        .is_spread = true,
        .queue_length = usage->queue.length,
    };
    struct cause cause;
    struct cause_query query = {.ticks_of = ticks_of_pool, .context = usage->name};
    if (largest_cause_find(&cause, check, query)) {
        symptom.cause = &cause;
        symptom.blocker = blocker_of(&cause);
    }
    check->report(check->context, check->profile, &symptom);
}

bool saturation_watch_check(struct saturation_watch *watch, const struct window_check *check,
                            const struct pool_usages *usages)
{
    const struct profile *profile = check->profile;
    struct saturation_watch next = saturation_watch_empty(watch->min_ns);
    bool ok = true;
    for (const struct pool_usage *usage = usages->pools; usage < usages->pools + usages->count; usage++) {
        if (!usage->saturated && average_threads(profile, usage->busy_ticks) < AT_WORK_THREADS)
            continue;
        struct pool_state state = next_state(watch, usage, profile->times.duration_ns);
        if (state.saturated_ns >= watch->min_ns &&
            (state.is_reported || holds_up_work(&state, usage, profile))) {
            report(check, usage, &state);
            state.is_reported = true;
        }
        if (table_intern(&next.pools, &state, NO_BUDGET) == NO_ID)
            ok = false;
    }
    saturation_watch_clear(watch);
    *watch = next;
    return ok;
}
