/* A diff as one screen of text. */
#pragma once

#include "analysis/diff.h"
#include "output/text/text_line.h"

/* The caller frees the text. NULL if memory is short. */
char *diff_text(const struct diff *diff);
char *diff_text_for(const struct diff *diff, struct terminal terminal);

/* The notes about the comparison itself, as opposed to those of the two profiles. */
enum diff_note { DIFF_NOTE_SHARES, DIFF_NOTE_INTERVAL, DIFF_NOTE_STATES, DIFF_NOTES };

/* Without "note: ". Empty if that note does not apply. */
struct text_line diff_note_text(const struct diff *diff, enum diff_note kind);

/* Whether the cause is worth a row even if it did not change. */
bool diff_cause_is_large(const struct diff *diff, const struct cause_change *cause);

/* The WHERE column of a cause. */
struct text_line diff_where_text(const struct cause_change *cause);
