/* What differs between JDK versions and cannot be read from gHotSpotVMStructs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct jdk {
    int version;
    bool tested;                  /* the walker's tests have passed on this version */
    int bcp_at_fp;                /* the bytecode pointer's position in an interpreted frame, in words */
    uint8_t excluded_byte_values; /* of the variable-length integers in debug data */
    /* How far after the fields of CodeBlob an UpcallStub has _frame_data_offset, if that is not exported. 0
     * if it is not known. */
    uint8_t upcall_anchor_after_blob;
    bool thread_end_is_expensive; /* while ThreadEnd is enabled, the JVM spends 280 bytes on each virtual
                                     thread */
};

/* The rules for a feature version; one that is newer than all we know gets those of the newest. NULL before
 * 8. The next call overwrites the result. */
const struct jdk *jdk_find(int version);
