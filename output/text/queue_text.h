/* The words for a pool's executors, as in "143 queued (max 150), wait 710 ms, 200 tasks/s, limit 4". */
#pragma once

#include "analysis/pool/pool_usage.h"
#include "output/text/number_text.h"
#include "output/text/text_line.h"

/* Adds separator and the words. Adds nothing for a pool that had no work. */
void line_add_queue(struct text_line *line, const char *separator, const struct pool_usage *usage);

/* A length or a rate, and a wait. */
struct number_text queue_amount_text(double value, const char *unit);
struct number_text queue_wait_text(double wait_ms);
