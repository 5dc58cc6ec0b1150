#include "agent/recording/recording.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agent/recording/freeze.h"
#include "agent/recording/recording_internal.h"
#include "agent/sample/sampler_lock.h"
#include "base/minmax.h"
#include "profile/memory_limit.h"

static void free_ledger(struct ledger *ledger)
{
    if (ledger)
        profile_free(ledger->graft.to);
    free(ledger);
}

static struct ledger *new_ledger(const struct recording *recording, struct error *err)
{
    const struct options *options = &recording->options;
    struct ledger *ledger = calloc(1, sizeof *ledger);
    if (!ledger) {
        fail(err, "out of memory");
        return NULL;
    }
    ledger->filter = (filter_bits)(1U << recording->seat.slot);
    ledger->keeps_threads_apart = options->threads;
    ledger->graft.to = profile_new(MIN_PROFILE_BYTES, err);
    if (!ledger->graft.to) {
        free(ledger);
        return NULL;
    }
    profile_reserve_for_writing(ledger->graft.to, options->keep_ns != 0);
    profile_begin_timeline(ledger->graft.to, first_bucket_ticks(options->interval_ns));
    return ledger;
}

/* Ends the current period at the first of its bounds after tick, and has next follow it. Call while the feed
 * is paused. */
static void attach_next(struct recording *recording, uint64_t tick)
{
    uint64_t periods = (tick - recording->first_tick) / recording->period_ticks + 1;
    recording->current->end_tick =
        smaller(recording->first_tick + periods * recording->period_ticks, recording->end_tick);
    recording->next->first_tick = recording->current->end_tick;
    recording->next->end_tick = recording->end_tick;
    feed_attach(recording->seat.feed, recording->next);
}

static void begin(struct recording *recording)
{
    struct feed *feed = recording->seat.feed;
    recording->schedule = *feed_schedule(feed);
    recording->start_unix_ns = clock_ns(CLOCK_REALTIME) - (monotonic_ns() - recording->schedule.start_ns);
    feed_raise_limit(feed, recording->options.memlimit_bytes);
    budget_prepare_update();
    recording->first_tick = feed_pause(feed);
    int64_t start_ns =
        recording->schedule.start_ns + (int64_t)recording->first_tick * recording->schedule.interval_ns;
    bool ends = recording->options.duration_ns != 0;
    recording->end_ns = ends ? start_ns + recording->options.duration_ns : INT64_MAX;
    recording->end_tick = ends ? schedule_ticks_by(&recording->schedule, recording->end_ns) : UINT64_MAX;
    recording->current->first_tick = recording->first_tick;
    recording->current->end_tick = recording->end_tick;
    feed_attach(feed, recording->current);
    if (recording->period_ticks)
        attach_next(recording, recording->first_tick);
    recording_update_limits(recording);
    recording->at_start = feed_facts(feed);
    feed_resume(feed);
}

struct recording *recording_start(struct options *options, struct error *err)
{
    struct recording *recording = calloc(1, sizeof *recording);
    if (!recording || !feeds_join(options, &recording->seat, err)) {
        if (!recording)
            fail(err, "out of memory");
        free(recording);
        return NULL;
    }
    recording->options = *options;
    recording->budget.limit_bytes = options->memlimit_bytes;
    recording->history.keep_ticks = recording_ticks_in(recording, options->keep_ns);
    uint64_t bucket = first_bucket_ticks(options->interval_ns);
    uint64_t piece =
        (recording->history.keep_ticks + PIECES_KEPT * bucket - 1) / (PIECES_KEPT * bucket) * bucket;
    recording->period_ticks = options->loop_ns ? recording_ticks_in(recording, options->loop_ns) : piece;
    if (!(recording->current = new_ledger(recording, err)) ||
        (recording->period_ticks && !(recording->next = new_ledger(recording, err)))) {
        feeds_leave(&recording->seat);
        feeds_sweep();
        free_ledger(recording->current);
        free(recording);
        return NULL;
    }
    *options = (struct options){0};
    begin(recording);
    return recording;
}

void recording_free(struct recording *recording)
{
    if (!recording)
        return;
    recording_finish(recording);
    free_ledger(recording->current);
    free_ledger(recording->next);
    history_clear(&recording->history);
    budget_close(&recording->budget);
    options_clear(&recording->options);
    free(recording->pools);
    free(recording);
}

bool recording_is_finished(const struct recording *recording)
{
    return !recording->seat.feed;
}

int64_t recording_end_ns(const struct recording *recording)
{
    if (recording_is_finished(recording))
        return INT64_MAX;
    return feed_has_failed(recording->seat.feed) ? 0 : recording->end_ns;
}

static struct thread_counts count_threads(const struct recording *recording)
{
    const struct seat *seat = &recording->seat;
    return seat->feed ? thread_set_counts(feed_threads(seat->feed), seat->slot) : recording->last.threads;
}

struct health recording_measure(const struct recording *recording, uint64_t end_tick)
{
    struct feed *feed = recording->seat.feed;
    if (!feed)
        return recording->last;
    return (struct health){&recording->options, .at_start = recording->at_start, .now = feed_facts(feed),
                           .end_tick = end_tick, .ended_early = feed_has_failed(feed)};
}

static void keep_pools(struct recording *recording)
{
    size_t length = 0;
    FILE *out = open_memstream(&recording->pools, &length);
    if (!out)
        return;
    thread_set_print_pools(feed_threads(recording->seat.feed), out);
    fclose(out);
}

void recording_finish(struct recording *recording)
{
    struct feed *feed = recording->seat.feed;
    if (!feed)
        return;
    thaw_profile(feed, recording->current);
    struct ledger *ledgers[] = {recording->current, recording->next};
    recording->end_tick = smaller(feed_pause(feed), recording->end_tick);
    for (int i = 0; i < 2 && ledgers[i]; i++) {
        ledgers[i]->first_tick = smaller(ledgers[i]->first_tick, recording->end_tick);
        ledgers[i]->end_tick = smaller(ledgers[i]->end_tick, recording->end_tick);
    }
    feed_resume(feed);
    feed_settle(feed, recording->end_tick);
    feed_pause(feed);
    for (int i = 0; i < 2 && ledgers[i]; i++)
        feed_detach(feed, ledgers[i]);
    recording->last = recording_measure(recording, recording->end_tick);
    feed_resume(feed);
    recording->last.threads = count_threads(recording);
    if (!recording->last.threads.ever_matched)
        keep_pools(recording);
    feeds_leave(&recording->seat);
    recording->seat.feed = NULL;
}

int64_t recording_period_end_ns(const struct recording *recording)
{
    bool has_more = recording->next && recording->next->first_tick < recording->end_tick;
    return has_more ? schedule_moment_ns(&recording->schedule, recording->next->first_tick) : INT64_MAX;
}

/* Periods follow each other exactly, unless the clock is set. */
void recording_set_times(struct recording *recording, const struct ledger *ledger)
{
    int64_t interval_ns = recording->options.interval_ns;
    int64_t start_unix_ns = clock_ns(CLOCK_REALTIME) - (monotonic_ns() - recording->schedule.start_ns);
    if (llabs(start_unix_ns - recording->start_unix_ns) > NS_PER_S)
        recording->start_unix_ns = start_unix_ns;
    profile_set_times(ledger->graft.to,
                      &(struct profile_times){
                          interval_ns, recording->start_unix_ns + (int64_t)ledger->first_tick * interval_ns,
                          (int64_t)(ledger->end_tick - ledger->first_tick) * interval_ns});
}

bool recording_describe(const struct recording *recording, struct profile *profile, struct health *health,
                        struct error *err)
{
    health->threads = count_threads(recording);
    health->profile_bytes += history_allocated_bytes(&recording->history);
    health->budget = recording->budget;
    profile_set_threads(profile, &(struct profile_threads){health->threads.matching, health->threads.total});
    return health_comment(health, profile, err);
}

static void pass_on(struct recording *recording, struct ledger *period, struct health *health,
                    const struct period_sink *sink)
{
    struct error err;
    recording_set_times(recording, period);
    health->profile_bytes = profile_allocated_bytes(period->graft.to);
    if (recording->options.loop_ns) {
        struct profile *view = profile_view(period->graft.to, &err);
        if (view)
            recording_describe(recording, view, health, &err); /* the time matters more than the comments */
        sink->take(sink->context, view ? view : period->graft.to, recording->period_number);
        profile_free(view);
    }
    recording->period_number++;
    if (recording->options.keep_ns) {
        history_add(&recording->history, period->graft.to);
        period->graft.to = NULL;
    }
    free_ledger(period);
}

static void close_period(struct recording *recording, const struct period_sink *sink)
{
    struct feed *feed = recording->seat.feed;
    struct ledger *later = feed ? new_ledger(recording, &(struct error){0}) : NULL;
    if (feed && !later)
        return; /* the next period grows until there is memory */
    struct ledger *period = recording->current;
    recording->current = recording->next;
    recording->next = later;
    struct health health = recording->last;
    if (feed) {
        feed_settle(feed, period->end_tick);
        attach_next(recording, feed_pause(feed));
        feed_detach(feed, period);
        feed_drop_old_stacks(feed);
        recording_make_room(recording, profile_totals(period->graft.to).bytes);
        health = recording_measure(recording, period->end_tick);
        feed_resume(feed);
    }
    pass_on(recording, period, &health, sink);
}

void recording_upkeep(struct recording *recording, const struct period_sink *sink)
{
    struct feed *feed = recording->seat.feed;
    if (feed)
        thaw_profile(feed, recording->current);
    if (recording_period_end_ns(recording) <= monotonic_ns())
        close_period(recording, sink);
    if (!feed)
        return;
    budget_prepare_update();
    turn_take();
    recording_update_limits(recording);
    turn_give();
}

const struct options *recording_options(const struct recording *recording)
{
    return &recording->options;
}

bool recording_has_matched(struct recording *recording)
{
    return count_threads(recording).ever_matched;
}

uint64_t recording_period_number(const struct recording *recording)
{
    return recording->period_number;
}

void recording_print_start(struct recording *recording, FILE *answer)
{
    struct thread_counts counts = count_threads(recording);
    int64_t interval_us = recording->options.interval_ns / NS_PER_US;
    bool whole_ms = interval_us % 1000 == 0;
    fprintf(answer, "recording %zu of %zu threads every %" PRId64 " %s\n", counts.matching, counts.total,
            whole_ms ? interval_us / 1000 : interval_us, whole_ms ? "ms" : "us");
}

void recording_print_no_match(struct recording *recording, FILE *answer)
{
    if (recording_has_matched(recording))
        return;
    fputs("no thread matched the filter; the pools are:", answer);
    if (recording->seat.feed)
        thread_set_print_pools(feed_threads(recording->seat.feed), answer);
    else if (recording->pools)
        fputs(recording->pools, answer);
    fputc('\n', answer);
}
