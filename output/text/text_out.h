/* What the files that print a summary share. */
#pragma once

#include "analysis/causes.h"
#include "analysis/pool_usage.h"
#include "analysis/spikes.h"

enum { SCREEN_LINES = 30, POOL_COLUMNS = 36 };

struct screen {
    const struct profile *profile;
    FILE *out;
    size_t lines; /* so far */
    bool failed;  /* with errno set */
};

static inline void screen_put(struct screen *screen, const char *text)
{
    screen->failed = screen->failed || fprintf(screen->out, "%s\n", text) < 0;
    screen->lines++;
}

/* whole is above 0. */
static inline struct number_text percent_of(uint64_t part, uint64_t whole, int decimals)
{
    return number_text_of(100 * (double)part / (double)whole, decimals, "%");
}

static inline struct number_text threads_of(const struct screen *screen, uint64_t ticks)
{
    if (screen->profile->times.duration_ns <= 0)
        return (struct number_text){"-"};
    return number_text_of(average_threads(screen->profile, ticks), 1, "");
}

/* As many as leave room for a cause, and then a blank line; or nothing. */
void summary_put_spikes(struct screen *screen, const struct spikes *spikes);

/* One line for the cause, with share before it, and one for the chief owner of its lock. */
void summary_put_spike_cause(struct screen *screen, const struct cause *cause, const char *share);

/* Takes the rest of the screen. There is at least one cause. */
void summary_put_causes(struct screen *screen, const struct causes *causes, uint64_t busy_ticks);
