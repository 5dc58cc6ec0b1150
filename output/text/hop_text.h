/* Says in words who was waited for, and what they were doing. */
#pragma once

#include "analysis/cause/cause_owners.h"
#include "output/text/text_line.h"

/* Adds "held by cron-* in Config.reload:80", "which waits for sched-*: 3 of 4 connections, in ..." or the
 * like. */
void line_add_hop(struct text_line *line, const struct profile *profile, const struct cause_owner *hop);

/* Adds "cron-* in Config.reload:80" or "the queue of pricing-*". */
void line_add_root_cause(struct text_line *line, const struct profile *profile,
                         const struct cause_owner *root);
