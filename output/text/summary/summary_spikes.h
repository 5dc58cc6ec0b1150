/* The summary's list of spikes. */
#pragma once

#include "analysis/time/spikes.h"
#include "output/text/text_out.h"

/* Puts as many spikes as leave space on the screen for one cause, and a blank line if it put any. */
void summary_put_spikes(struct text_out *out, const struct profile *profile, const struct spikes *spikes);
