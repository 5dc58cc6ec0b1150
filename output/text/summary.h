/* The answer: which pools are busy, what they wait for, and who holds the lock. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

/* As lines of text with no control characters. False, with errno set, on failure. */
bool summary_print(const struct profile *profile, FILE *out);

/* The same, for the caller to free. NULL if memory is short. */
char *summary_text(const struct profile *profile);
