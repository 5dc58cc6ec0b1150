/* The summary's first lines, if a trigger wrote the profile. */
#pragma once

#include "output/text/text_out.h"

/* Ends with a blank line, if it puts any. */
void summary_put_triggers(struct text_out *out, const struct profile *profile);
