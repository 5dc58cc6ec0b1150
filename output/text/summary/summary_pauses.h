/* The summary's lines on the JVM's pauses and the container's throttling. */
#pragma once

#include "analysis/time/pauses.h"
#include "output/text/number_text.h"
#include "output/text/text_out.h"

/* Puts nothing if the profile knows of neither. */
void summary_put_pauses(struct text_out *out, const struct profile *profile);

/* Ends a spike's line with what stopped the JVM during the spike, if anything did. */
void line_add_spike_stall(struct text_line *line, const struct profile *profile, struct tick_range spike);

/* Whether one was long, or they took much of the time. */
bool pauses_are_notable(const struct pauses *pauses);

/* "1.4 s" or "12 ms". */
struct number_text pause_time_text(uint64_t ns);
