#include "profile/request/context_text.h"

#include <string.h>

/* A text that is too long is cut at a whole character. */
static struct context_text text_of(const char *bytes, size_t length)
{
    if (length > MAX_REQUEST_TEXT_BYTES) {
        length = MAX_REQUEST_TEXT_BYTES;
        while (length > 0 && (bytes[length] & 0xc0) == 0x80)
            length--;
    }
    struct context_text copy;
    memcpy(copy.text, bytes, length);
    copy.text[length] = '\0';
    return copy;
}

struct context_text context_key_of(const struct context_entry *entry)
{
    return text_of(entry->key, entry->key_length);
}

struct context_text context_value_of(const struct context_entry *entry)
{
    return text_of(entry->value, entry->value_length);
}
