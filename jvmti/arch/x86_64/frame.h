/* The layout of stack frames on x86-64, from the System V ABI and HotSpot's frame_x86.hpp. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    FRAME_ALIGNMENT = 16,   /* of sp at a call from compiled or native code */
    RED_ZONE_BYTES = 128,   /* below sp, which a native function may use without moving sp */
    ARGUMENT_REGISTERS = 6, /* for integers and pointers, in calls of both C and Java */
    HAS_LINK_REGISTER = false,
    INTERPRETED_FRAMES_OVERLAP = false, /* a callee's frame lies below its caller's sp */
    MAX_BYTES_BELOW_ANCHOR = 0,         /* from a frame anchor's sp down to the true sp */
};

#define USER_ADDRESS_END ((uintptr_t)1 << 47)

/* Where ZGC's address bits put the heap. */
#define ZGC_HEAP_BEGIN ((uintptr_t)1 << 42)
#define ZGC_HEAP_END ((uintptr_t)5 << 44)

/* The numbers of the registers in .eh_frame. */
enum { DWARF_FP = 6, DWARF_SP = 7 };

/* The number of rbp in a compiled method's debug data, which counts halves of registers (VMReg). */
enum { VM_REGISTER_FP = 10 };

/* What a call leaves just below its caller's sp. Positions are in words. */
enum { BELOW_SP_RETURN_PC = -1, BELOW_SP_SAVED_FP = -2 };

/* The slots around the fp of an interpreted frame or an entry frame. Positions are in words. */
enum {
    AT_FP_SAVED_FP = 0,
    AT_FP_RETURN_PC = 1,
    AT_FP_FRAME_END = 2,
    AT_FP_CALLER_SP = -1,
    AT_FP_LAST_SP = -2, /* holds 0 unless the frame is in a call to a Java method */
    AT_FP_METHOD = -3,
    AT_FP_CALL_WRAPPER = -6, /* in an entry frame */
    AT_FP_LOCALS = -7,       /* from JDK 9 on */
    AT_FP_BCP = -8,          /* the bytecode pointer, from JDK 9 on; use layout.jdk->bcp_at_fp */
    AT_FP_BCP_ON_JDK_8 = -7,
};

/* Return addresses carry no signature. */
static inline uintptr_t plain_return_address(uintptr_t word)
{
    return word;
}

/* The four remap bits of a reference of generational ZGC, of which one is set (zAddress.hpp). */
static inline uintptr_t zgc_remap_bits(uintptr_t reference)
{
    return reference & 0xf000;
}

/* The position at which the address begins in such a reference: just above that bit. */
static inline int zgc_address_shift(uintptr_t reference)
{
    return __builtin_ctzl(zgc_remap_bits(reference)) + 1;
}
