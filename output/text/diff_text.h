/* A diff as one screen of text. */
#pragma once

#include "analysis/diff.h"

/* The caller frees the text. NULL if memory is short. */
char *diff_text(const struct diff *diff);
