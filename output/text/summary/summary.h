/* The summary: one screen of text that says which pools are busy, what they wait for, and who holds the lock.
 * The text has no control character other than newlines and a terminal's colours. */
#pragma once

#include "analysis/findings.h"
#include "output/stream.h"
#include "output/text/text_line.h"
#include "profile/profile.h"

/* The caller frees the text. NULL if memory is short. */
char *summary_text(const struct profile *profile); /* for the page; it ends after about 100 KB */
char *summary_text_for(const struct profile *profile, struct terminal terminal);

/* The note about time without debug data, without "note: ". Empty if there is little such time. */
struct text_line summary_debug_data_note(const struct profile *profile, uint64_t busy_ticks);

/* The note about what was taken as the application, likewise. Empty if that is obvious. */
struct text_line summary_application_note(const struct findings *findings);

/* False, with errno set, on failure. */
bool summary_write(const struct profile *profile, gzFile out);
