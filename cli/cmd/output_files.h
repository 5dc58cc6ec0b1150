/* The -o flags of all commands. They are stored in arguments->options.files. */
#pragma once

#include "cli/args/arguments.h"

/* Adds one output, for a command that sends no request. "-" is stdout. If format is NULL, the file's ending
 * decides. */
bool output_files_add(struct arguments *arguments, const char *pattern, const enum format *format,
                      struct error *err);

/* Stores --top in arguments->options, for a command that sends no request. */
bool output_files_read_top(struct arguments *arguments, struct error *err);

/* Checks that every output could be written now, with unix_ns for %t: that no binary format goes to a
 * terminal, that no file is also an input, and that each file can be created. */
bool output_files_check(const struct arguments *arguments, int64_t unix_ns, struct error *err);
