/* How wide a terminal is, and whether text on it may have colour. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeros stand for a file: lines of any length, and no colour. */
struct terminal {
    size_t columns;
    size_t rows; /* that a summary should fill, after wrapping; 0 for its usual length */
    bool has_colour;
};

#define NO_TERMINAL ((struct terminal){0})

enum { MIN_TERMINAL_COLUMNS = 20 };

enum text_style { STYLE_PLAIN, STYLE_STRONG, STYLE_QUIET, STYLE_ALERT, STYLE_NOTE, STYLE_POOL, STYLES };

/* For text that goes to the open file. COLUMNS overrides a terminal's width, and gives a pipe one, as under
 * watch(1). Only a terminal has colour, and not if NO_COLOR is set or TERM is dumb. */
struct terminal terminal_of_file(int file);

/* Whether file is a terminal that understands escape sequences. */
bool terminal_takes_escapes(int file);

/* The escape sequence that ends the present style and begins this one. */
const char *style_escape(enum text_style style);

/* As text_printable_lines, but the sequences of style_escape stay too. */
char *text_printable_styled(char *text);
