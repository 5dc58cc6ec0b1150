/* Builds one line of text for a terminal. The line has no control characters, and never grows past
 * LINE_COLUMNS. */
#pragma once

#include <stddef.h>

enum { LINE_COLUMNS = 120 };

/* Initialise it with {0}. */
struct text_line {
    size_t bytes;
    size_t columns;
    char text[4 * LINE_COLUMNS + 1];
};

/* text is strict UTF-8. If it does not fit into the line, or into columns, it is cut and ends in "...". */
void line_add(struct text_line *line, const char *text);
void line_add_cut(struct text_line *line, const char *text, size_t columns);
void line_add_bytes(struct text_line *line, const char *text, size_t bytes, size_t columns);

/* Only for short texts. Do not use %f, which depends on the locale; see number_text.h. */
void line_format(struct text_line *line, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds spaces up to that column. */
void line_pad(struct text_line *line, size_t column);

/* The width of text on a terminal. */
size_t columns_of(const char *text);
