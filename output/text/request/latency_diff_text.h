/* The table of requests in the text of a diff. */
#pragma once

#include "analysis/request/latency_diff.h"
#include "output/text/text_out.h"

/* Puts a blank line and the table, or nothing unless both files have requests. Its lines are not taken from
 * those of the other tables. */
void diff_put_latencies(struct text_out *out, const struct latency_diff *diff);

/* The cause of the waits, as in the WHERE column. */
struct text_line wait_change_where_text(const struct latency_diff *diff, const struct wait_change *change);
