/* Writes a profile, or a diff, as the JSON that the page reads. page/data/written.js describes the fields. */
#pragma once

#include <zlib.h>

#include "analysis/diff.h"

struct page_content {
    const char *summary;
    const struct profile *profile; /* either this or diff is NULL */
    const struct diff *diff;
};

/* The text has no '<', so it can stand inside a script element. False, with errno set, on failure. */
bool html_data_write(const struct page_content *content, gzFile out);
