/* Gives a writer a recording's profile as it is now. A small profile is copied, which needs no wait for
 * the ticks that are under way. A large one is frozen instead, and a finished one is written as it is. */
#include "agent/recording/freeze.h"
#include "agent/recording/recording_internal.h"
#include "base/minmax.h"
#include "profile/memory_limit.h"

static bool is_small(const struct recording *recording, const struct profile *profile)
{
    size_t most_bytes = larger(recording->budget.share_bytes / 3, BUDGET_SMALL_COPY_BYTES);
    return recording->options.keep_ns || profile_totals(profile).bytes <= most_bytes;
}

/* With the open spans. NULL if the copy would not be small, or if memory is short. */
static struct profile *copy_current(struct recording *recording, struct health *health)
{
    struct feed *feed = recording->seat.feed;
    uint64_t tick = feed_pause(feed);
    struct ledger copy = *recording->current;
    const struct profile *current = copy.graft.to;
    copy.end_tick = smaller(copy.end_tick, tick);
    *health = recording_measure(recording, copy.end_tick);
    health->profile_bytes = profile_allocated_bytes(current);
    copy.graft = (struct graft){0};
    if (is_small(recording, current))
        copy.graft.to = profile_copy(current, &(struct error){0});
    if (copy.graft.to)
        feed_report(feed, &copy);
    bool is_copied = copy.graft.to && is_small(recording, copy.graft.to);
    if (is_copied && profile_totals(copy.graft.to).bytes > BUDGET_SMALL_COPY_BYTES)
        recording_make_room(recording, profile_totals(copy.graft.to).bytes);
    feed_resume(feed);
    if (!is_copied) {
        profile_free(copy.graft.to);
        return NULL;
    }
    recording_set_times(recording, &copy);
    return copy.graft.to;
}

static struct profile *view_of(struct recording *recording, const struct ledger *ledger,
                               struct health *health, struct error *err)
{
    recording_set_times(recording, ledger);
    health->profile_bytes = profile_allocated_bytes(ledger->graft.to);
    return profile_view(ledger->graft.to, err);
}

static struct profile *freeze_current(struct recording *recording, struct health *health, struct error *err)
{
    struct ledger *current = recording->current;
    size_t supplement_bytes = larger(recording->budget.share_bytes / 8, 2 * MIN_PROFILE_BYTES);
    if (!freeze_profile(recording->seat.feed, current, supplement_bytes, err))
        return NULL;
    feed_pause(recording->seat.feed);
    *health = recording_measure(recording, current->frozen_tick);
    /* Later the supplement and the profile that it is added to must both fit, so it gets half of the rest. */
    size_t share_bytes = recording->budget.share_bytes;
    size_t left_bytes = share_bytes - smaller(profile_totals(current->frozen).bytes, share_bytes);
    profile_set_limit(current->graft.to, larger(left_bytes / 2, supplement_bytes));
    feed_resume(recording->seat.feed);
    struct ledger frozen = {
        .graft.to = current->frozen, .first_tick = current->first_tick, .end_tick = current->frozen_tick};
    return view_of(recording, &frozen, health, err);
}

/* Sets *is_view unless the result is a copy. */
static struct profile *take_current(struct recording *recording, struct health *health, bool *is_view,
                                    struct error *err)
{
    *is_view = true;
    if (recording_is_finished(recording)) {
        *health = recording->last;
        return view_of(recording, recording->current, health, err);
    }
    struct profile *copy = copy_current(recording, health);
    *is_view = !copy;
    return copy ? copy : freeze_current(recording, health, err);
}

static struct profile *take_totals(struct recording *recording, struct health *health, struct error *err)
{
    struct profile *result = profile_new(MIN_PROFILE_BYTES, err);
    if (!result)
        return NULL;
    struct feed *feed = recording->seat.feed;
    uint64_t tick = feed ? feed_pause(feed) : recording->end_tick;
    struct ledger so_far = *recording->current;
    so_far.end_tick = smaller(so_far.end_tick, tick);
    *health = recording_measure(recording, so_far.end_tick);
    health->profile_bytes = profile_allocated_bytes(so_far.graft.to);
    struct profile_totals totals = profile_totals(so_far.graft.to);
    if (feed) {
        feed_count_open_spans(feed, &so_far, &totals);
        feed_resume(feed);
    }
    profile_add_totals(result, &totals);
    so_far.graft.to = result;
    recording_set_times(recording, &so_far);
    history_add_totals(&recording->history, result);
    return result;
}

static struct profile *take_last(struct recording *recording, int64_t last_ns, struct health *health,
                                 struct error *err)
{
    bool is_view;
    struct profile *latest = take_current(recording, health, &is_view, err);
    if (!latest || last_ns <= 0)
        return latest;
    /* The result holds no more than its sources, which are within the limit, and must lose nothing. */
    size_t limit_bytes = 2 * larger(recording->options.memlimit_bytes, PIECES_IN_MEMORY * MIN_PROFILE_BYTES);
    uint64_t ticks = recording_ticks_in(recording, last_ns);
    struct profile *result = is_view && recording->history.count == 0
                                 ? history_last_in_place(latest, ticks, limit_bytes, err)
                                 : history_last(&recording->history, latest, ticks, limit_bytes, err);
    profile_free(latest);
    return result;
}

struct profile *recording_snapshot(struct recording *recording, int64_t last_ns, struct health *health,
                                   struct error *err)
{
    int64_t keep_ns = recording->options.keep_ns;
    if (keep_ns && (last_ns == WHOLE_RECORDING || last_ns > keep_ns))
        last_ns = keep_ns;
    if (!recording_is_finished(recording))
        thaw_profile(recording->seat.feed, recording->current);
    struct profile *snapshot = last_ns == TOTALS_ONLY ? take_totals(recording, health, err)
                                                      : take_last(recording, last_ns, health, err);
    if (snapshot && recording_describe(recording, snapshot, health, err))
        return snapshot;
    profile_free(snapshot);
    return NULL;
}
