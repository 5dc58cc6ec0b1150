/* The figures in the text of a diff. */
#pragma once

#include "analysis/diff.h"
#include "output/text/number_text.h"
#include "output/text/text_out.h"

#define VALUES_ROW "%7s  %7s  %7s  %6s  "

double larger_total(const struct diff *diff);
bool shows_microseconds(const struct diff *diff);

/* Converts from the diff's unit to the unit that is shown. */
double shown_value(const struct diff *diff, double value);

int decimals_for(const struct diff *diff);

/* A size that rounds to 0 gets no sign. */
struct number_text signed_text(bool grew, double size, int decimals, const char *unit);

/* "+20%", "12x", "new" or "gone". */
struct number_text relative_change_text(const double values[SIDES]);

/* The first four columns of a row. */
struct text_line values_text(const struct diff *diff, const double values[SIDES]);

/* Puts a blank line and the heading of a table of such rows. */
void diff_put_titles(struct text_out *out, const char *last_titles);
