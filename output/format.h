/* The file formats: their names, their file endings and their writers. */
#pragma once

#include <stdbool.h>
#include <zlib.h>

#include "output/text/terminal.h"

struct profile;

enum format { FORMAT_PPROF, FORMAT_COLLAPSED, FORMAT_HTML, FORMAT_SUMMARY, FORMAT_JSON, FORMAT_TRACE };

enum { FORMAT_COUNT = FORMAT_TRACE + 1, ENDINGS_PER_FORMAT = 2 };

struct format_spec {
    const char *name;
    const char *endings[ENDINGS_PER_FORMAT]; /* a default file name gets the first; the second may be NULL */
    bool gzip;
    bool (*write)(const struct profile *profile, gzFile out); /* see output/stream.h */
    /* Replaces write in a format that can have a warning. */
    bool (*write_and_warn)(const struct profile *profile, gzFile out, const char **warning);
};

extern const struct format_spec format_table[FORMAT_COUNT]; /* indexed by enum format */

/* Finds the format from the longest ending that path has. False if no format has that ending. */
bool format_of_path(const char *path, enum format *format);

/* Writes the profile to an open file, which stays open. False, with errno set, on failure. warning may be
 * NULL. *warning is set to NULL, or to a constant that completes "the profile is ..." if another tool would
 * refuse or cut the file. */
bool profile_write_fd(int file, const struct profile *profile, enum format format, const char **warning);

/* As profile_write_fd, but a summary is wrapped and coloured for the terminal. */
bool profile_print_fd(int file, const struct profile *profile, enum format format, struct terminal terminal,
                      const char **warning);

/* As profile_write_fd, in the compact form that the agent sends to the command; see pprof_write_compact. */
bool profile_write_compact_fd(int file, const struct profile *profile);
