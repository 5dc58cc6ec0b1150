/* Breaks a line that is too wide for a terminal into rows. No text is lost, and a name stays in one piece
 * unless it is wider than the terminal. */
#pragma once

#include "output/text/text_line.h"

/* The bytes of a line from start to end, after indent spaces. */
struct wrapped_row {
    size_t indent;
    size_t start, end;
};

/* columns is 0 for no limit, or at least MIN_TERMINAL_COLUMNS. */
struct wrapped_row line_first_row(const struct text_line *line, size_t columns);

/* Replaces *row with the row that follows it. False if it was the last. */
bool line_next_row(const struct text_line *line, size_t columns, struct wrapped_row *row);
