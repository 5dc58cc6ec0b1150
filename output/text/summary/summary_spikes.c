#include "output/text/summary/summary_spikes.h"

#include "base/clock.h"
#include "output/text/cause_parts_text.h"
#include "output/text/number_text.h"
#include "output/text/summary/summary_causes.h"
#include "output/text/summary/summary_pauses.h"

enum {
    SPIKE_LINES = 4,
    LINES_FOR_CAUSES = 7, /* a blank line, the heading, one cause with its owners, and "other causes" */
};

static struct number_text seconds_text(const struct profile *profile, uint64_t ticks)
{
    return number_text_of((double)ticks * (double)profile->times.interval_ns / NS_PER_S, 1, " s");
}

static void put_spike(struct text_out *out, const struct profile *profile, const struct spike *spike)
{
    struct text_line line = {0};
    line_add_styled(&line, STYLE_ALERT, "SPIKE");
    line_format(&line, " at %s", seconds_text(profile, spike->when.first_tick).text);
    line_add_clock_time(&line, profile, spike->when.first_tick);
    if (spike->is_open)
        line_add(&line, " until the end");
    else
        line_format(&line, " for %s", seconds_text(profile, spike->when.length).text);
    line_format(&line, ": %s %sthreads of ", number_text_of(spike->threads, 1, "").text,
                spike->is_spread ? "busy " : "");
    line_add_styled(&line, STYLE_POOL, pools_text(&spike->cause.parts.pools).text);
    line_format(&line, ", usually %s", number_text_of(spike->usual_threads, 1, "").text);
    line_add_spike_stall(&line, profile, spike->when);
    text_out_put_line(out, &line);

    struct number_text share = {""};
    if (spike->is_spread)
        share = percent_text(spike->cause.ticks, spike->ticks, 0);
    summary_put_spike_cause(out, profile, &spike->cause, share.text);
}

void summary_put_spikes(struct text_out *out, const struct profile *profile, const struct spikes *spikes)
{
    size_t shown = 0;
    while (shown < spikes->count &&
           text_out_takes_row(out, shown, out->lines + SPIKE_LINES + LINES_FOR_CAUSES))
        put_spike(out, profile, &spikes->rows[shown++]);
    if (shown > 0)
        text_out_put(out, "");
}
