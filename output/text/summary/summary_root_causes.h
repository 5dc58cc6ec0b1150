/* The summary's ranking of root causes. */
#pragma once

#include "analysis/cause/root_causes.h"
#include "output/text/text_out.h"

/* Puts the table and an empty line. Without --top, puts nothing if nearly all chains have one hop, since the
 * causes then say the same. */
void summary_put_root_causes(struct text_out *out, const struct profile *profile,
                             const struct root_causes *roots, uint64_t busy_ticks);
