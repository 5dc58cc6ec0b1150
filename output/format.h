/* The file formats, each described once. */
#pragma once

#include <zlib.h>

#include "output/atomic_file.h"

enum { FORMAT_COUNT = FORMAT_SUMMARY + 1, ENDINGS_PER_FORMAT = 2 };

struct format_spec {
    const char *name;
    const char *endings[ENDINGS_PER_FORMAT]; /* a default file name gets the first; the second may be NULL */
    bool gzip;
    bool (*write)(const struct profile *profile, gzFile out); /* see writers.h */
};

extern const struct format_spec format_table[FORMAT_COUNT]; /* by enum format */

/* False if path has no format's ending. */
bool format_of_path(const char *path, enum format *format);
