/* The fields of A64 instructions, and those instructions that several files look for. Signal-safe. */
#pragma once

#include "jvmti/arch/safe_read.h"

enum { INSTRUCTION_BYTES = 4 };

/* In most instructions, register 31 reads as zero. As an address, and in some arithmetic, it is sp. */
enum { FP = 29, LR = 30, SP = 31, ZR = 31, REGISTER_COUNT = 32 };

#define SVC_0 0xd4000001U
#define RET 0xd65f03c0U
#define OPCODE_B 0x14000000U
#define OPCODE_BL 0x94000000U

/* The instruction that lies so many instructions from pc, or 0, which is no valid instruction. */
static inline uint32_t instruction_at(uintptr_t pc, int distance)
{
    return safe_read_u32(pc + (uintptr_t)(distance * (intptr_t)INSTRUCTION_BYTES));
}

static inline uint32_t bits(uint32_t code, unsigned lowest, unsigned count)
{
    return code >> lowest & ((1U << count) - 1);
}

/* In two's complement. */
static inline uintptr_t signed_bits(uint32_t code, unsigned lowest, unsigned count)
{
    uintptr_t sign = (uintptr_t)1 << (count - 1);
    return (bits(code, lowest, count) ^ sign) - sign;
}

/* The register that is written, loaded or stored. */
static inline unsigned field_rd(uint32_t code)
{
    return bits(code, 0, 5);
}

/* The first source, or the base of an address. */
static inline unsigned field_rn(uint32_t code)
{
    return bits(code, 5, 5);
}

static inline unsigned field_rm(uint32_t code)
{
    return bits(code, 16, 5);
}

static inline bool is_b(uint32_t code)
{
    return (code & 0xfc000000) == OPCODE_B;
}

static inline bool is_bl(uint32_t code)
{
    return (code & 0xfc000000) == OPCODE_BL;
}

/* br, blr and ret */
static inline bool branches_by_register(uint32_t code)
{
    return (code & 0xfe000000) == 0xd6000000;
}

/* With or without pointer authentication. */
static inline bool is_blr(uint32_t code)
{
    return (code & 0xfefff000) == 0xd63f0000;
}

/* Where a branch at pc goes if it is taken, or 0 unless code is b, bl, b.cond, cbz, cbnz, tbz or tbnz. */
static inline uintptr_t branch_target(uint32_t code, uintptr_t pc)
{
    if (is_b(code) || is_bl(code))
        return pc + signed_bits(code, 0, 26) * INSTRUCTION_BYTES;
    if ((code & 0xff000000) == 0x54000000 || (code & 0x7e000000) == 0x34000000)
        return pc + signed_bits(code, 5, 19) * INSTRUCTION_BYTES;
    if ((code & 0x7e000000) == 0x36000000)
        return pc + signed_bits(code, 5, 14) * INSTRUCTION_BYTES;
    return 0;
}
