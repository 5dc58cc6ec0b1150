#include "output/text/summary/summary_pauses.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/minmax.h"

enum {
    NOTABLE_PAUSE_NS = 100 * NS_PER_MS,
    NOTABLE_SHARE_DIVISOR = 20,
    LISTED_CAUSES = 3,
};

struct number_text pause_time_text(uint64_t ns)
{
    if (ns >= NS_PER_S)
        return number_text_of((double)ns / NS_PER_S, 1, " s");
    return number_text_of((double)ns / NS_PER_MS, ns < 10 * NS_PER_MS ? 1 : 0, " ms");
}

bool pauses_are_notable(const struct pauses *pauses)
{
    return pauses->all.max >= NOTABLE_PAUSE_NS ||
           pauses->all.sum > pauses->watched_ns / NOTABLE_SHARE_DIVISOR;
}

static void put_causes(struct text_out *out, const struct pauses *pauses)
{
    struct text_line line = {0};
    for (size_t i = 0; i < min_u64(pauses->cause_count, LISTED_CAUSES); i++) {
        const struct pause_cause *cause = &pauses->causes[i];
        line_format(&line, "%s%s in %" PRIu64 ": ", i == 0 ? "  " : "; ",
                    pause_time_text(cause->figure.sum).text, cause->figure.count);
        line_add(&line, cause->name);
    }
    if (pauses->cause_count > LISTED_CAUSES)
        line_format(&line, "; and %zu more", pauses->cause_count - LISTED_CAUSES);
    text_out_put_line(out, &line);
}

static void put_pauses(struct text_out *out, const struct pauses *pauses)
{
    const struct figure *all = &pauses->all;
    bool is_notable = pauses_are_notable(pauses);
    struct text_line line = {0};
    line_add_styled(&line, is_notable ? STYLE_ALERT : STYLE_PLAIN, "JVM pauses:");
    if (pauses->longest_cause) {
        line_format(&line, " %" PRIu64 ", total %s (%s of the time), longest %s: ", all->count,
                    pause_time_text(all->sum).text,
                    percent_text(min_u64(all->sum, pauses->watched_ns), pauses->watched_ns, 1).text,
                    pause_time_text(all->max).text);
        line_add(&line, pauses->longest_cause);
    } else {
        line_add(&line, " none");
    }
    if (pauses->is_gc_only)
        line_add(&line, "; only GC is seen, since the JVM has no PerfData");
    text_out_put_line(out, &line);
    if (is_notable && pauses->cause_count > 1)
        put_causes(out, pauses);
}

static void put_throttling(struct text_out *out, const struct throttling *throttling)
{
    bool is_notable = throttling->throttled_periods > throttling->periods / NOTABLE_SHARE_DIVISOR;
    struct text_line line = {0};
    line_add_styled(&line, is_notable ? STYLE_ALERT : STYLE_PLAIN, "Container throttled:");
    line_format(&line, " at its limit of %s in %" PRIu64 " of %" PRIu64 " periods (%s), for %s over all CPUs",
                number_text_of((double)throttling->limit_millicpus / 1000, 2, " CPUs").text,
                throttling->throttled_periods, throttling->periods,
                percent_text(throttling->throttled_periods, throttling->periods, 0).text,
                pause_time_text(throttling->throttled_ns).text);
    text_out_put_line(out, &line);
}

void summary_put_pauses(struct text_out *out, const struct profile *profile)
{
    struct pauses pauses;
    pauses_find(&pauses, profile, WHOLE_PROFILE);
    if (pauses.watched_ns > 0)
        put_pauses(out, &pauses);
    struct throttling throttling = throttling_find(profile, WHOLE_PROFILE);
    if (throttling.throttled_periods > 0)
        put_throttling(out, &throttling);
}

void line_add_spike_stall(struct text_line *line, const struct profile *profile, struct tick_range spike)
{
    struct spike_stall stall = spike_stall_find(profile, spike);
    if (stall.pause) {
        line_format(line, "; the JVM paused for %s: ", pause_time_text(stall.paused_ns).text);
        line_add_styled(line, STYLE_ALERT, stall.pause);
    }
    if (stall.throttling.throttled_periods > 0)
        line_format(line, "; the container was throttled in %s of the periods",
                    percent_text(stall.throttling.throttled_periods, stall.throttling.periods, 0).text);
}
