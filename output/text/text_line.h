/* A line of text for a terminal: it has no control character, and never grows past its width. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

enum { LINE_COLUMNS = 120 };

/* Starts as {0}. */
struct text_line {
    size_t bytes;
    size_t columns;
    char text[4 * LINE_COLUMNS + 1];
};

/* text is strict UTF-8. What does not fit into the line, or into columns, is cut and marked with "...". */
void line_add(struct text_line *line, const char *text);
void line_add_cut(struct text_line *line, const char *text, size_t columns);
void line_add_bytes(struct text_line *line, const char *text, size_t bytes, size_t columns);

/* For short texts. Not for %f, which depends on the locale. */
void line_format(struct text_line *line, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* "8.0 s at 10 ms", or for want of a duration the number of its ticks. */
void line_add_extent(struct text_line *line, const struct profile *profile);

/* Adds spaces up to that column. */
void line_pad(struct text_line *line, size_t column);

/* A pool's name as it ends a row: after two spaces, cut to columns, and in brackets unless it has its own. */
struct text_line pool_tag(const char *pool, size_t columns);

size_t columns_of(const char *text);

struct number_text {
    char text[32];
};

/* value, which is not negative, with a point whatever the locale, and then unit. One that would round to 0
 * without being 0 is given as in "<0.1". */
struct number_text number_text_of(double value, int decimals, const char *unit);

/* In ms, to the microsecond, with no zeros at its end. */
struct number_text number_text_of_interval(int64_t interval_ns);
