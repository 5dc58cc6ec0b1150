/* The unwind tables that compilers put into every library, with or without frame pointers (DWARF call frame
 * information, as the Linux Standard Base describes .eh_frame). Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How to find a function's caller from one of its instructions. The caller's sp (DWARF's CFA) is the register
 * that base names, plus base_offset. The other offsets count from the caller's sp. */
struct unwind_rule {
    uintptr_t function; /* the address of the function's first instruction */
    enum { BASE_FROM_SP, BASE_FROM_FP, BASE_UNKNOWN } base;
    int64_t base_offset;
    int64_t return_offset; /* 0 in a thread's first function, or if the link register holds the address */
    int64_t fp_offset;     /* 0 if the caller's fp is still in the register */
    int64_t lowest_offset; /* of any register that is saved */
    bool has_no_caller;    /* the table says that the return address is undefined */
};

/* index is the address of a library's .eh_frame_hdr. False, with rule unchanged, if the library has no rule
 * for pc. */
bool eh_frame_rule(uintptr_t index, uintptr_t pc, struct unwind_rule *rule);
