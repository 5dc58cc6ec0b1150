/* A diff as one screen of text. */
#pragma once

#include "analysis/diff.h"
#include "output/text/terminal.h"

/* The caller frees the text. NULL if memory is short. */
char *diff_text(const struct diff *diff);
char *diff_text_for(const struct diff *diff, struct terminal terminal);
