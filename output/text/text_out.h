/* What the summary and the diff share: text that goes to a file or to memory, and the parts of lines that
 * both of them print. */
#pragma once

#include "output/stream.h"
#include "output/text/text_line.h"
#include "profile/profile.h"

enum { SCREEN_LINES = 30 };

/* Initialise the first five members as needed, and leave the rest zero. */
struct text_out {
    struct terminal terminal;
    size_t top;          /* the most rows in each table; 0 for as many as fit into the screen */
    size_t screen_lines; /* 0 for SCREEN_LINES */
    size_t max_bytes; /* once so much is kept, one more line says that the rest is left out; 0 for no limit */
    gzFile file;      /* if it is NULL, the text is kept for text_out_close */

    size_t lines; /* written so far; a wrapped line counts once, so that every width shows the same rows */
    bool is_cut;
    bool failed; /* errno is set */
    char *text;
    size_t length, capacity;
};

/* Adds the line and a newline, wrapped and coloured as the terminal allows. After a failure, it does
 * nothing. */
void text_out_put_line(struct text_out *out, const struct text_line *line);

/* The same, for a line in one style. */
void text_out_put(struct text_out *out, const char *text);
void text_out_put_styled(struct text_out *out, enum text_style style, const char *text);

/* Adds "note: " and the rest. */
void text_out_put_note(struct text_out *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds the profile's notes, each after the prefix. A screen gets at most screen_notes of them, unless top is
 * set. A file or a pipe gets all, and the further ones take no lines from the tables. */
void text_out_put_notes(struct text_out *out, const struct profile *profile, const char *prefix,
                        size_t screen_notes);

/* Returns the text that was kept, which the caller frees. NULL if memory was short. */
char *text_out_close(struct text_out *out);

/* Whether a table that has so many rows may have one more, after which the text would have so many lines. */
bool text_out_takes_row(const struct text_out *out, size_t rows, size_t lines);

/* How many of count pools get a row. The others are summed in one more. */
size_t text_out_pool_rows(const struct text_out *out, size_t count);

/* The width for which a table's columns are aligned. In a file, a row may be longer. */
size_t text_out_table_columns(const struct text_out *out);

/* Adds "8.0 s at 10 ms", or "800 samples, no duration". */
void line_add_duration(struct text_line *line, const struct profile *profile);

/* Adds " (14:03:32.3 UTC)", if the time of day of the tick is known. */
void line_add_clock_time(struct text_line *line, const struct profile *profile, uint64_t tick);

/* The pool at the end of a cause's row: two spaces and the name. The name is put in brackets unless it has
 * its own, as "[overflow]" has. */
struct text_line pool_tag(const char *pool);

/* Ends a cause's row with its call site and its pool_tag, which may be empty, and puts it. The tag starts at
 * tag_column, or further left if a terminal would otherwise have to wrap it. */
void text_out_put_cause(struct text_out *out, struct text_line *line, const char *site, const char *tag,
                        size_t tag_column);
