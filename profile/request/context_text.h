/* The key or the value of a context's entry as a text of its own. */
#pragma once

#include "profile/request/context.h"
#include "profile/request/request.h"

struct context_text {
    char text[MAX_REQUEST_TEXT_BYTES + 1];
};

struct context_text context_key_of(const struct context_entry *entry);
struct context_text context_value_of(const struct context_entry *entry);
