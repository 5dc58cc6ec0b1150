/* Recognises calls and prologues by their bytes. Unlike instruction.h, this can look backwards from a return
 * address. Signal-safe. */
#pragma once

#include <string.h>

#include "jvmti/arch/safe_read.h"

/* Whether the code at pc begins with these bytes: 8 at most, and none of them 0. */
static inline bool code_is(uintptr_t pc, const char *bytes)
{
    char code[8];
    size_t length = strlen(bytes);
    return safe_read(pc, code, length) && memcmp(code, bytes, length) == 0;
}
