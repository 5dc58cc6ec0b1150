/* What differs between JDK versions and cannot be read from gHotSpotVMStructs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct jdk {
    int version;
    bool tested;                  /* the walker's tests have passed on this version */
    int bcp_at_fp;                /* the bytecode pointer's position in an interpreted frame, in words */
    uint8_t excluded_byte_values; /* the low byte values that UNSIGNED5 integers never use */
    /* The distance from the end of CodeBlob's fields to UpcallStub::_frame_data_offset, on JDKs that do not
     * export that field. 0 if it is not known. */
    uint8_t upcall_anchor_after_blob;
    /* While the ThreadEnd event is enabled, the JVM spends 280 bytes on each virtual thread. */
    bool thread_end_is_expensive;
};

/* The entry for a feature version. A version that is newer than all we know is treated like the newest. NULL
 * before JDK 8. The next call overwrites the result. */
const struct jdk *jdk_find(int version);
