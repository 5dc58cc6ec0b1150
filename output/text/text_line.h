/* Builds one line of text. The line has no control characters and no width: text_out_put wraps it for a
 * terminal. */
#pragma once

#include "output/text/terminal.h"

enum {
    LINE_BYTES = 8192, /* far more than any real names take; a longer line ends in "..." */
    LINE_STYLES = 12,
    WRAP_INDENT = 2, /* how much further than its column the rest of a wrapped line is indented */
};

/* Initialise it with {0}. */
struct text_line {
    size_t bytes;
    size_t columns;
    size_t indent; /* of the rest, if the line is wrapped; with 0 that follows from the line's own indent */
    bool is_cut;
    size_t style_count;
    struct style_change {
        size_t offset;
        enum text_style style;
    } styles[LINE_STYLES];
    char text[LINE_BYTES + 1];
};

/* text is strict UTF-8. */
void line_add(struct text_line *line, const char *text);
void line_add_bytes(struct text_line *line, const char *text, size_t bytes);

/* Do not use %f, which depends on the locale; see number_text.h. */
void line_format(struct text_line *line, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the style of all that is added from now on. Styles are not part of line->text. */
void line_set_style(struct text_line *line, enum text_style style);

/* Adds text in that style, and goes on in STYLE_PLAIN. */
void line_add_styled(struct text_line *line, enum text_style style, const char *text);

/* Adds spaces up to that column. */
void line_pad(struct text_line *line, size_t column);

/* Begins the last column of a table. If the line is wrapped, the rest stays in that column. */
void line_begin_last_column(struct text_line *line);

/* The width of text on a terminal. */
size_t columns_of(const char *text);
size_t columns_of_bytes(const char *text, size_t bytes);

/* The length in bytes of the longest start of text that fits into columns. */
size_t bytes_in_columns(const char *text, size_t columns);
