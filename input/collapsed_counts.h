/* Finds out what the counts of a file of collapsed stacks are, before the file is parsed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct count_survey {
    bool has_two_columns; /* every line ends in two counts, as in the input of a differential flame graph */
    /* If not 0, the counts are nanoseconds, and each is a multiple of this. async-profiler's --total writes
     * samples times the interval, so every count is a multiple of 0.1 ms, as no real counts of samples are.
     */
    int64_t common_ns;
};

struct count_survey collapsed_survey_counts(const char *text);

/* Returns line after any BOM and blanks. Files that are joined with cat have a BOM in the middle. */
const char *collapsed_skip_margin(const char *line);

/* line has no margin. */
bool collapsed_is_comment(const char *line);

/* The start of the blank-separated word that ends at end, in a line that begins at line. */
const char *collapsed_last_word(const char *line, const char *end);
