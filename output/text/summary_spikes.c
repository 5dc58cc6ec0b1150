/* The summary's spikes. */
#include "base/clock.h"
#include "output/text/text_out.h"

enum {
    SPIKE_LINES = 3,
    LINES_FOR_CAUSES = 7, /* a blank one, the heading, a cause with its owners, and the rest */
};

static struct number_text seconds_of(const struct profile *profile, uint64_t ticks)
{
    return number_text_of((double)ticks * (double)profile->times.interval_ns / NS_PER_S, 1, " s");
}

/* In UTC, since the JVM that writes a summary need not be in the zone of who reads it. */
static void add_clock_time(const struct profile_times *times, uint64_t tick, struct text_line *line)
{
    int64_t unix_ns = 0;
    if (times->start_unix_ns <= 0 || __builtin_mul_overflow(tick, times->interval_ns, &unix_ns) ||
        __builtin_add_overflow(unix_ns, times->start_unix_ns, &unix_ns))
        return;
    int64_t of_day = unix_ns / NS_PER_S % 86400;
    line_format(line, " (%02d:%02d:%02d.%d UTC)", (int)(of_day / 3600), (int)(of_day / 60 % 60),
                (int)(of_day % 60), (int)(unix_ns % NS_PER_S / (NS_PER_S / 10)));
}

static void put_spike(struct screen *screen, const struct spike *spike)
{
    const struct profile *profile = screen->profile;
    struct text_line line = {0};
    line_format(&line, "SPIKE at %s", seconds_of(profile, spike->when.first_tick).text);
    add_clock_time(&profile->times, spike->when.first_tick, &line);
    if (spike->is_open)
        line_add(&line, " until the end");
    else
        line_format(&line, " for %s", seconds_of(profile, spike->when.length).text);
    line_format(&line, ": %s %sthreads of ", number_text_of(spike->threads, 1, "").text,
                spike->is_spread ? "busy " : "");
    line_add_cut(&line, spike->cause.pool, POOL_COLUMNS);
    line_format(&line, ", usually %s", number_text_of(spike->usual, 1, "").text);
    screen_put(screen, line.text);
    summary_put_spike_cause(screen, &spike->cause,
                            spike->is_spread ? percent_of(spike->cause.ticks, spike->ticks, 0).text : "");
}

void summary_put_spikes(struct screen *screen, const struct spikes *spikes)
{
    size_t shown = 0;
    while (shown < spikes->count && screen->lines + SPIKE_LINES + LINES_FOR_CAUSES <= SCREEN_LINES)
        put_spike(screen, &spikes->rows[shown++]);
    if (shown > 0)
        screen_put(screen, "");
}
