/* The summary's lines about deadlocks and stuck threads. Each function ends with a blank line, if it puts
 * any.
 */
#pragma once

#include "analysis/hang_findings.h"
#include "output/text/text_out.h"

void summary_put_deadlocks(struct text_out *out, const struct profile *profile,
                           const struct hang_findings *findings);
void summary_put_stuck(struct text_out *out, const struct profile *profile,
                       const struct hang_findings *findings);

/* "Bank.transfer:31 on Account", or "Orders.load:45 > socket read 10.0.0.7:5432". */
struct text_line hang_where_text(const struct profile *profile, const struct hang_row *row,
                                 const struct call_site *site);

/* Adds "DEADLOCK for 6.8 s: 4 threads, pricing-1 in Prices.load:77 > FutureTask.get", or the like for a stuck
 * group. */
void line_add_hang(struct text_line *line, const struct profile *profile, const struct hang_finding *finding);
