#include "agent/sample/label_texts.h"

#include "base/oom.h"
#include "base/special_frames.h"

enum { OVERFLOW_TEXT = 1 }; /* the first text that is interned */

bool label_texts_init(struct label_texts *texts)
{
    texts->strings = strings_empty();
    return label_text_intern(&texts->strings, OVERFLOW_NAME, NO_BUDGET) == OVERFLOW_TEXT;
}

void label_texts_clear(struct label_texts *texts)
{
    strings_clear(&texts->strings);
}

uint32_t label_texts_intern(struct label_texts *texts, const char *text)
{
    uint32_t id = label_text_intern(&texts->strings, text, NO_BUDGET);
    if (id != NO_ID)
        return id;
    oom_note();
    return OVERFLOW_TEXT;
}

const char *label_texts_get(const struct label_texts *texts, uint32_t id)
{
    return id == NO_TEXT ? NULL : strings_text(&texts->strings, id - 1);
}

size_t label_texts_bytes(const struct label_texts *texts)
{
    const struct intern_table *index = &texts->strings.index;
    return texts->strings.text_bytes + index->count * (index->row_bytes + 2 * sizeof *index->slots);
}
