/* The summary: one screen of text that says which pools are busy, what they wait for, and who holds the lock.
 * The text has no control character other than newlines. */
#pragma once

#include "output/stream.h"
#include "profile/profile.h"

/* The caller frees the text. NULL if memory is short. */
char *summary_text(const struct profile *profile);

/* False, with errno set, on failure. */
bool summary_write(const struct profile *profile, gzFile out);
