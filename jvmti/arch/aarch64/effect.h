/* What an A64 instruction that is no branch does to the general registers. It knows the results of those that
 * move addresses and constants about; of the others it knows only which register they write. Signal-safe. */
#pragma once

#include "jvmti/arch/aarch64/instruction.h"

enum { NO_REGISTER = REGISTER_COUNT };

/* A load or a store. */
struct transfer {
    bool is_load;
    bool is_signed;        /* a load that extends its value's sign */
    unsigned count;        /* of general registers; 0 if it moves only vector registers */
    unsigned registers[2]; /* 31 is the zero register */
    unsigned bytes;        /* for each of them */
    unsigned base;
    bool has_offset; /* the address is base + offset; otherwise it is not known */
    uintptr_t offset;
    uintptr_t base_change;    /* added to base afterwards */
    unsigned stride_register; /* added instead, unless it is NO_REGISTER */
};

struct effect {
    enum {
        EFFECT_NONE,
        EFFECT_COMPUTE,   /* target = ((source - subtrahend) & mask) + addend */
        EFFECT_OVERWRITE, /* target gets a value that is not known */
        EFFECT_TRANSFER,
    } kind;
    unsigned target;             /* 31 is sp, here and in source */
    unsigned source, subtrahend; /* NO_REGISTER counts as 0 */
    uintptr_t mask, addend;
    bool extends_sign; /* of the result's low 32 bits */
    struct transfer transfer;
};

struct effect effect_of(uint32_t code, uintptr_t pc);

/* The result of an EFFECT_COMPUTE, given source - subtrahend. */
static inline uintptr_t effect_result(const struct effect *effect, uintptr_t operand)
{
    uintptr_t result = (operand & effect->mask) + effect->addend;
    return effect->extends_sign ? (uintptr_t)(int32_t)result : result;
}
