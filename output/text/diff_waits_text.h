/* The lines of a diff about hangs, queues, pauses and root causes. Each function puts nothing unless a side
 * has something worth a line. */
#pragma once

#include "analysis/diff.h"
#include "output/text/text_out.h"

void diff_put_hangs(struct text_out *out, const struct diff *diff);

/* Goes below the pool's row. */
void diff_put_queue(struct text_out *out, const struct pool_change *pool);

/* Also the container's throttling. */
void diff_put_pauses(struct text_out *out, const struct diff *diff);

void diff_put_root_causes(struct text_out *out, const struct diff *diff);
