/* Interns the texts of labels: the names of threads, pools and lock classes. A text is hashed once, at a
 * rename or when a lock is looked up, and batches then carry its id. The sampler lock protects the table.
 *
 * Thread names can be endless, so the engine drops the unused texts now and then; see compaction.h. */
#pragma once

#include "profile/labels.h"

enum { NO_TEXT = 0 };

struct label_texts {
    struct string_table strings;
};

/* False if memory is short. Either way, the table must be cleared. */
bool label_texts_init(struct label_texts *texts);
void label_texts_clear(struct label_texts *texts);

/* The text's value for struct label_ids; NO_TEXT for NULL. If memory is short, it calls oom_note and returns
 * the id of "[overflow]". */
uint32_t label_texts_intern(struct label_texts *texts, const char *text);

/* NULL for NO_TEXT. Valid until the next label_texts_intern. */
const char *label_texts_get(const struct label_texts *texts, uint32_t id);

/* About how much memory the texts take. Spare capacity is left out, so this grows steadily. */
size_t label_texts_bytes(const struct label_texts *texts);
