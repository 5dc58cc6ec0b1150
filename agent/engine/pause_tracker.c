/* The counters are sums, so they give a safepoint's own length only if no other one ended between two
 * readings. There is a reading at each poll, and one in each GC pause. Totals are always exact. */
#include "agent/engine/pause_tracker.h"

#include "base/clock.h"
#include "profile/pause_figures.h"

/* A shorter wait for threads to stop is never called the cause of a pause. */
#define MIN_SLOW_SYNC_NS (50 * NS_PER_MS)

/* One pause, or several short ones with the same cause. */
struct pause {
    const char *cause;
    int64_t count;
    int64_t total_ns;
    int64_t longest_ns;
    int64_t end_ns;
};

static int64_t larger_of(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The tick in whose interval a time lies. The time must not be before the schedule's start. */
static uint64_t tick_at(const struct tick_schedule *schedule, int64_t time_ns)
{
    return (uint64_t)((time_ns - schedule->start_ns) / schedule->interval_ns);
}

static void add_pause(const struct pause_tracker *tracker, struct aggregator *aggregator, struct pause pause)
{
    const struct tick_schedule *schedule = tracker->schedule;
    int64_t start_ns = larger_of(pause.end_ns - pause.total_ns, schedule->start_ns);
    if (pause.end_ns <= start_ns)
        return;
    uint64_t first_tick = tick_at(schedule, start_ns);
    struct tick_range when = {first_tick, tick_at(schedule, pause.end_ns - 1) + 1 - first_tick};
    struct figure figure = {
        .count = (uint64_t)pause.count,
        .sum = (uint64_t)(pause.end_ns - start_ns),
        .max = (uint64_t)pause.longest_ns,
    };
    aggregator_add_figure(aggregator, &(struct figure_key){.name = FIGURE_PAUSES, .detail = pause.cause},
                          figure, when);
}

static void report(const struct pause_tracker *tracker, struct aggregator *aggregators, struct pause pause)
{
    for (struct aggregator *aggregator = aggregators; aggregator; aggregator = aggregator->next)
        add_pause(tracker, aggregator, pause);
}

static struct pause single_pause(const char *cause, int64_t length_ns, int64_t end_ns)
{
    return (struct pause){
        .cause = cause, .count = 1, .total_ns = length_ns, .longest_ns = length_ns, .end_ns = end_ns};
}

static const char *cause_of(const char *work, int64_t total_ns, int64_t sync_ns)
{
    return sync_ns >= MIN_SLOW_SYNC_NS && sync_ns > total_ns / 2 ? PAUSE_SLOW_SYNC : work;
}

/* The wait for threads to stop in the safepoint of tracker->gc. */
static int64_t sync_of_gc(const struct pause_tracker *tracker)
{
    return larger_of(tracker->gc.at_start.sync_ns - tracker->reported.sync_ns, 0);
}

/* Reports the safepoint of tracker->gc, which is the first of `ended`, and takes it out of those. If others
 * followed, it gets only its GC pauses and the wait for threads to stop. */
static void report_gc(struct pause_tracker *tracker, struct aggregator *aggregators,
                      struct jvm_safepoints *ended, int64_t reading_ns)
{
    int64_t sync_ns = earlier_of(sync_of_gc(tracker), ended->sync_ns);
    int64_t total_ns = ended->total_ns;
    if (ended->count > 1)
        total_ns = earlier_of(tracker->gc_ns + sync_ns, total_ns);
    const char *cause = cause_of(tracker->gc.name, total_ns, sync_ns);
    /* The safepoint goes on after the collection, for long if the JVM's thread loses its CPU. */
    int64_t after_gc_ns = larger_of(total_ns - sync_ns - tracker->gc_ns, 0);
    int64_t end_ns = larger_of(tracker->gc_end_ns, earlier_of(tracker->gc_end_ns + after_gc_ns, reading_ns));
    report(tracker, aggregators, single_pause(cause, total_ns, end_ns));
    tracker->gc_ns = 0;
    ended->count = larger_of(ended->count - 1, 0);
    ended->sync_ns -= sync_ns;
    ended->total_ns -= total_ns;
}

/* All but the first of the safepoints have begun and ended since the previous poll. So the first took at
 * least the rest of the total. */
static void report_others(const struct pause_tracker *tracker, struct aggregator *aggregators,
                          const struct jvm_safepoints *ended, int64_t end_ns)
{
    struct pause pause = {
        .cause = cause_of(tracker->missed_gc_pauses ? "GC" : PAUSE_OTHER, ended->total_ns, ended->sync_ns),
        .count = ended->count,
        .total_ns = ended->total_ns,
        .longest_ns = larger_of(ended->total_ns / larger_of(ended->count, 1),
                                ended->total_ns - larger_of(end_ns - tracker->polled_ns, 0)),
        .end_ns = end_ns,
    };
    report(tracker, aggregators, pause);
}

/* The safepoints that have ended since `reported`, with a total that includes their sync. The reading may
 * have the count and the sync of one that is under way. Those are then reported early, and not again. */
static struct jvm_safepoints ended_by(const struct pause_tracker *tracker,
                                      const struct jvm_safepoints *reading)
{
    struct jvm_safepoints ended = {
        .count = larger_of(reading->count - tracker->reported.count, 0),
        .sync_ns = larger_of(reading->sync_ns - tracker->reported.sync_ns, 0),
        .total_ns = reading->total_ns - tracker->reported.total_ns,
    };
    if (tracker->gc_ns > 0 && ended.count <= 1)
        ended.sync_ns = sync_of_gc(tracker);
    if (reading->total_omits_sync)
        ended.total_ns += ended.sync_ns;
    ended.sync_ns = earlier_of(ended.sync_ns, ended.total_ns);
    return ended;
}

static void report_ended(struct pause_tracker *tracker, struct aggregator *aggregators,
                         struct jvm_safepoints reading, int64_t reading_ns)
{
    if (reading.total_ns <= tracker->reported.total_ns)
        return;
    struct jvm_safepoints ended = ended_by(tracker, &reading);
    struct jvm_safepoints next = {
        .count = tracker->reported.count + ended.count,
        .sync_ns = tracker->reported.sync_ns + ended.sync_ns,
        .total_ns = reading.total_ns,
    };
    if (tracker->gc_ns > 0)
        report_gc(tracker, aggregators, &ended, reading_ns);
    report_others(tracker, aggregators, &ended, reading_ns);
    tracker->reported = next;
    tracker->open_since_ns = 0;
    tracker->missed_gc_pauses = false;
}

static void take_gc_pause(struct pause_tracker *tracker, struct aggregator *aggregators,
                          const struct jvm_gc_pause *gc)
{
    int64_t length_ns = gc->end_ns - gc->start_ns;
    if (tracker->sight == SEES_GC_ONLY) {
        report(tracker, aggregators, single_pause(gc->name, length_ns, gc->end_ns));
        return;
    }
    struct jvm_safepoints before = gc->at_start;
    before.count--; /* the pause's own safepoint */
    report_ended(tracker, aggregators, before, gc->start_ns);
    if (tracker->gc_ns == 0 || length_ns > tracker->gc.end_ns - tracker->gc.start_ns)
        tracker->gc = *gc;
    tracker->gc_ns += length_ns;
    tracker->gc_end_ns = gc->end_ns;
}

static void report_watched(struct pause_tracker *tracker, struct aggregator *aggregators, int64_t now_ns)
{
    uint64_t ticks = ticks_due_by(tracker->schedule, now_ns);
    if (ticks <= tracker->watched_ticks)
        return;
    struct tick_range when = {tracker->watched_ticks, ticks - tracker->watched_ticks};
    struct figure_key key = {.name = FIGURE_PAUSES_WATCHED,
                             .detail = tracker->sight == SEES_ALL ? WATCHED_ALL : WATCHED_GC_ONLY};
    struct figure figure = {.sum = when.length * (uint64_t)tracker->schedule->interval_ns};
    for (struct aggregator *aggregator = aggregators; aggregator; aggregator = aggregator->next)
        aggregator_add_figure(aggregator, &key, figure, when);
    tracker->watched_ticks = ticks;
}

void pause_tracker_init(struct pause_tracker *tracker, const struct tick_schedule *schedule)
{
    *tracker = (struct pause_tracker){.schedule = schedule, .polled_ns = schedule->start_ns};
    if (!jvm_reports_gc_pauses())
        return;
    tracker->next_gc_pause = jvm_gc_pause_count();
    tracker->sight = jvm_read_safepoints(&tracker->reported) ? SEES_ALL : SEES_GC_ONLY;
}

void pause_tracker_poll(struct pause_tracker *tracker, struct aggregator *aggregators, int64_t now_ns)
{
    if (tracker->sight == SEES_NOTHING)
        return;
    /* The counters come first, so that the GC pauses of all safepoints that they show as ended are known. */
    int64_t gc_start_ns = jvm_open_gc_pause_start_ns();
    struct jvm_safepoints reading;
    jvm_read_safepoints(&reading);
    if (gc_start_ns != 0 && gc_start_ns == jvm_open_gc_pause_start_ns())
        reading.count--; /* that safepoint has not ended */
    for (uint64_t count = jvm_gc_pause_count(); tracker->next_gc_pause < count; tracker->next_gc_pause++) {
        struct jvm_gc_pause gc;
        if (jvm_read_gc_pause(tracker->next_gc_pause, &gc))
            take_gc_pause(tracker, aggregators, &gc);
        else
            tracker->missed_gc_pauses = true;
    }
    /* A safepoint right after a GC is often another GC that has not begun yet. One more poll will tell. */
    bool is_unclear = tracker->gc_ns > 0 && reading.count > tracker->reported.count + 1;
    tracker->is_waiting = is_unclear && !tracker->is_waiting;
    if (!tracker->is_waiting)
        report_ended(tracker, aggregators, reading, now_ns);
    if (reading.count > tracker->reported.count && tracker->open_since_ns == 0)
        tracker->open_since_ns = now_ns;
    report_watched(tracker, aggregators, now_ns);
    tracker->polled_ns = now_ns;
}

void pause_tracker_report_open(const struct pause_tracker *tracker, struct aggregator *aggregator)
{
    if (tracker->sight == SEES_NOTHING)
        return;
    const char *cause = "GC"; /* its kind is known only at its end */
    int64_t start_ns = jvm_open_gc_pause_start_ns();
    if (tracker->gc_ns > 0) {
        cause = tracker->gc.name;
        start_ns = tracker->gc.start_ns;
    } else if (start_ns == 0) {
        struct jvm_safepoints reading;
        jvm_read_safepoints(&reading);
        int64_t open_ns = tracker->polled_ns - tracker->open_since_ns;
        bool has_synced = reading.sync_ns > tracker->reported.sync_ns;
        cause = cause_of(PAUSE_OTHER, open_ns,
                         has_synced ? reading.sync_ns - tracker->reported.sync_ns : open_ns);
        start_ns = tracker->open_since_ns;
    }
    if (start_ns != 0)
        add_pause(tracker, aggregator,
                  single_pause(cause, tracker->polled_ns - start_ns, tracker->polled_ns));
}
