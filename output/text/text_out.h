/* What the summary and the diff share: a screen of text that is built in memory, and the parts of lines that
 * both of them print. */
#pragma once

#include <stdio.h>

#include "output/text/text_line.h"
#include "profile/profile.h"

enum { SCREEN_LINES = 30 };

/* It must not move between text_out_open and text_out_close. */
struct text_out {
    size_t lines; /* written so far */
    FILE *stream;
    char *text;
    size_t length;
    bool failed;
};

/* False if memory is short. */
bool text_out_open(struct text_out *out);

/* Adds text and a newline. A failure is reported by text_out_close. */
void text_out_put(struct text_out *out, const char *text);

/* Returns the text, which the caller frees. NULL if memory was short. */
char *text_out_close(struct text_out *out);

/* Adds "8.0 s at 10 ms", or "800 samples, no duration". */
void line_add_duration(struct text_line *line, const struct profile *profile);

/* The pool at the end of a cause's row: two spaces, and the name, cut to columns. The name is put in brackets
 * unless it has its own, as "[overflow]" has. */
struct text_line pool_tag(const char *pool, size_t columns);

/* Ends a cause's row with its call site and its pool_tag, which may be empty. The tag starts at tag_column if
 * there is space for that. The call site is cut so that the tag always fits. */
void line_add_site_and_pool(struct text_line *line, const char *site, const struct text_line *tag,
                            size_t tag_column);
