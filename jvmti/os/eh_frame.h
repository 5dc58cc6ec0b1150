/* The unwind tables that compilers put into every library, with or without frame pointers (DWARF call frame
 * information, as the Linux Standard Base describes .eh_frame). Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How to get from one instruction of a function to its caller. The caller's sp is the base of the offsets. */
struct unwind_rule {
    uintptr_t function; /* its first instruction */
    enum { BASE_FROM_SP, BASE_FROM_FP, BASE_UNKNOWN } base;
    int64_t base_offset;
    int64_t return_offset; /* 0 in a thread's first function */
    int64_t fp_offset;     /* 0 if the caller's fp is still in the register */
    int64_t lowest_offset; /* of any register that is saved */
};

/* index is the address of a library's .eh_frame_hdr. False, with rule unchanged, if it has nothing for pc. */
bool eh_frame_rule(uintptr_t index, uintptr_t pc, struct unwind_rule *rule);
