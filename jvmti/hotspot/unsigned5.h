/* HotSpot's variable-length integer (unsigned5.hpp). It has up to 5 bytes, and a byte below 192 ends it. */
#pragma once

#include <stdint.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/layout.h"

/* Reads an integer from the JVM's memory, and moves *stream past it. */
static inline uint32_t unsigned5_read(uintptr_t *stream)
{
    enum { FIRST_HIGH_BYTE = 192, BITS_PER_BYTE = 6, MAX_BYTES = 5 };
    uint32_t value = 0;
    for (unsigned i = 0; i < MAX_BYTES; i++) {
        uint32_t byte = safe_read_u8((*stream)++);
        value += (byte - layout.jdk->excluded_byte_values) << (i * BITS_PER_BYTE);
        if (byte < FIRST_HIGH_BYTE)
            break;
    }
    return value;
}
