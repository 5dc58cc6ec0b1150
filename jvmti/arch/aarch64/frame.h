/* The layout of stack frames on aarch64, from the AAPCS64 and HotSpot's frame_aarch64.hpp. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    FRAME_ALIGNMENT = 16,     /* of sp, at all times */
    RED_ZONE_BYTES = 0,       /* a signal's frame overwrites all that lies below sp */
    ARGUMENT_REGISTERS = 8,   /* for integers and pointers, in calls of both C and Java */
    HAS_LINK_REGISTER = true, /* a call leaves its return address in x30, and the callee may store it */
    /* The interpreter keeps its expression stack in a register of its own, and sp lies below the space for
     * it. A callee's frame begins in the unused part of that space, so it can lie above its caller's sp. */
    INTERPRETED_FRAMES_OVERLAP = true,
    MAX_BYTES_BELOW_ANCHOR = 4096, /* from a frame anchor's sp down to the true sp, for the same reason */
};

#define USER_ADDRESS_END ((uintptr_t)1 << 48)

/* Where ZGC's address bits can put the heap. They depend on how many bits the kernel's addresses have. */
#define ZGC_HEAP_BEGIN ((uintptr_t)1 << 32)
#define ZGC_HEAP_END ((uintptr_t)5 << 45)

/* The numbers of the registers in .eh_frame. */
enum { DWARF_FP = 29, DWARF_SP = 31 };

/* The number of x29 in a compiled method's debug data, which counts halves of registers (VMReg). */
enum { VM_REGISTER_FP = 58 };

/* What a Java callee stores just below its caller's sp. Positions are in words. */
enum { BELOW_SP_RETURN_PC = -1, BELOW_SP_SAVED_FP = -2 };

/* The slots around the fp of an interpreted frame or an entry frame. Positions are in words. */
enum {
    AT_FP_SAVED_FP = 0,
    AT_FP_RETURN_PC = 1,
    AT_FP_FRAME_END = 2,
    AT_FP_CALLER_SP = -1,
    AT_FP_LAST_SP = -2, /* holds 0 unless the frame is in a call to a Java method */
    AT_FP_METHOD = -3,
    AT_FP_CALL_WRAPPER = -8, /* in an entry frame */
    AT_FP_LOCALS = -8,       /* from JDK 9 on */
    AT_FP_BCP = -9,          /* the bytecode pointer, from JDK 9 on; use layout.jdk->bcp_at_fp */
    AT_FP_BCP_ON_JDK_8 = -7,
};

/* A return address without the signature that pointer authentication has put into its high bits. How many
 * bits that takes depends on the kernel, so the processor must remove it. */
static inline uintptr_t plain_return_address(uintptr_t word)
{
    register uintptr_t x30 __asm__("x30") = word;
    __asm__("hint #7" : "+r"(x30)); /* xpaclri, which does nothing on a processor without that feature */
    return x30;
}

/* The four remap bits of a reference of generational ZGC, of which the result has one set. HotSpot stores
 * them inverted here (zAddress.hpp). */
static inline uintptr_t zgc_remap_bits(uintptr_t reference)
{
    return ~reference & 0xf000;
}

/* The position at which the address begins in such a reference. */
static inline int zgc_address_shift(uintptr_t reference)
{
    (void)reference;
    return 16;
}
