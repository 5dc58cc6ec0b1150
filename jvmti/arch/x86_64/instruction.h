/* A small decoder for x86-64. It knows the length of any instruction, and the effect of the common integer
 * ones. Signal-safe. */
#pragma once

#include <stdint.h>

/* Registers have the numbers of their encoding. */
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R11 = 11, REGISTER_COUNT = 16 };

enum flow {
    FLOW_UNKNOWN, /* only the length is known */
    FLOW_NEXT,
    FLOW_BRANCH, /* to target, or to the next instruction */
    FLOW_JUMP,
    FLOW_CALL,
};

enum operand_kind {
    OPERAND_NONE,
    OPERAND_CONSTANT,
    OPERAND_REGISTER,
    OPERAND_MEMORY,       /* at reg + value */
    OPERAND_OTHER_MEMORY, /* with an index, a segment or no base register */
};

struct operand {
    enum operand_kind kind;
    int reg;
    int32_t value;
};

struct instruction {
    uint32_t length; /* 0 if the bytes cannot be read or are no instruction */
    enum flow flow;
    uintptr_t target; /* of a branch, jump or call; a target in the GOT is resolved */
    uint32_t written; /* a bit for each register that may change, other than by sp_change */
    /* For a plain copy of 32 or 64 bits into the written register, what is copied. For a call through a
     * register, that register. */
    struct operand source;
    struct operand stored_to; /* the memory that may change, addressed by the registers' earlier values */
    uint32_t stored_bytes;
    int32_t sp_change;
};

struct instruction instruction_at(uintptr_t pc);
