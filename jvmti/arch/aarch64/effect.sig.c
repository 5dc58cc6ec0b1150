/* The masks follow the chapter "A64 Instruction Set Encoding" of the Arm Architecture Reference Manual. */
#include "jvmti/arch/aarch64/effect.h"

static bool is_64_bit(uint32_t code)
{
    return bits(code, 31, 1);
}

static struct effect compute(unsigned target, unsigned source, uintptr_t mask, uintptr_t addend)
{
    return (struct effect){.kind = EFFECT_COMPUTE,
                           .target = target,
                           .source = source,
                           .subtrahend = NO_REGISTER,
                           .mask = mask,
                           .addend = addend};
}

static struct effect overwrite(unsigned target)
{
    return (struct effect){.kind = EFFECT_OVERWRITE, .target = target};
}

/* For the instructions in which 31 is the zero register. */
static struct effect unless_discarded(struct effect effect)
{
    return effect.target == ZR ? (struct effect){.kind = EFFECT_NONE} : effect;
}

/* movn, movz and movk */
static struct effect move_wide(uint32_t code)
{
    enum { MOVN = 0, MOVZ = 2 };
    unsigned shift = bits(code, 21, 2) * 16;
    uintptr_t value = (uintptr_t)bits(code, 5, 16) << shift;
    uintptr_t width = is_64_bit(code) ? UINT64_MAX : UINT32_MAX;
    if (bits(code, 29, 2) == MOVN)
        return compute(field_rd(code), NO_REGISTER, 0, ~value & width);
    if (bits(code, 29, 2) == MOVZ)
        return compute(field_rd(code), NO_REGISTER, 0, value);
    return compute(field_rd(code), field_rd(code), ~((uintptr_t)0xffff << shift) & width, value);
}

/* and, orr, eor and ands with a constant. We decode only constants that are one rotated run of ones. */
static struct effect logical_with_constant(uint32_t code)
{
    enum { AND = 0, ORR = 1, ANDS = 3 };
    unsigned operation = bits(code, 29, 2);
    if (operation == ANDS)
        return unless_discarded(overwrite(field_rd(code)));
    if (!bits(code, 22, 1))
        return overwrite(field_rd(code));
    uintptr_t ones = UINT64_MAX >> (63 - bits(code, 10, 6));
    unsigned rotation = bits(code, 16, 6);
    uintptr_t constant = ones >> rotation | ones << (-rotation & 63);
    if (operation == AND && field_rn(code) != ZR)
        return compute(field_rd(code), field_rn(code), constant, 0);
    if (operation == ORR && field_rn(code) == ZR)
        return compute(field_rd(code), NO_REGISTER, 0, constant);
    return overwrite(field_rd(code));
}

static struct effect with_immediate(uint32_t code, uintptr_t pc)
{
    unsigned target = field_rd(code);
    if ((code & 0x1f000000) == 0x10000000) { /* adr and adrp */
        uintptr_t distance = signed_bits(code, 5, 19) << 2 | bits(code, 29, 2);
        uintptr_t address = is_64_bit(code) ? (pc >> 12) + distance : pc + distance;
        return unless_discarded(compute(target, NO_REGISTER, 0, is_64_bit(code) ? address << 12 : address));
    }
    if ((code & 0xbf800000) == 0x91000000) { /* add and sub, which is also a move to or from sp */
        uintptr_t amount = (uintptr_t)bits(code, 10, 12) << bits(code, 22, 1) * 12;
        return compute(target, field_rn(code), UINT64_MAX, bits(code, 30, 1) ? -amount : amount);
    }
    if ((code & 0x1f800000) == 0x12000000)
        return logical_with_constant(code);
    if ((code & 0x1f800000) == 0x12800000)
        return unless_discarded(move_wide(code));
    if ((code & 0xfffffc00) == 0x93407c00 && field_rn(code) != ZR) { /* sxtw */
        struct effect effect = compute(target, field_rn(code), UINT32_MAX, 0);
        effect.extends_sign = true;
        return unless_discarded(effect);
    }
    return unless_discarded(overwrite(target));
}

static struct effect with_registers(uint32_t code)
{
    unsigned target = field_rd(code);
    if ((code & 0x7fe0ffe0) == 0x2a0003e0) { /* mov */
        unsigned source = field_rm(code) == ZR ? NO_REGISTER : field_rm(code);
        return unless_discarded(compute(target, source, is_64_bit(code) ? UINT64_MAX : UINT32_MAX, 0));
    }
    if ((code & 0xffe0fc00) == 0xcb206000 && field_rm(code) != ZR) { /* sub, in the form that allows sp */
        struct effect effect = compute(target, field_rn(code), UINT64_MAX, 0);
        effect.subtrahend = field_rm(code);
        return effect;
    }
    if ((code & 0x3fe00000) == 0x0b200000) /* the other adds and subs that allow sp */
        return overwrite(target);
    if ((code & 0x1fe00000) == 0x1a400000) /* ccmp and ccmn */
        return (struct effect){.kind = EFFECT_NONE};
    return unless_discarded(overwrite(target));
}

static struct effect with_vectors(uint32_t code)
{
    bool converts = (code & 0x5f20fc00) == 0x1e200000; /* between an integer and a float, fmov included */
    bool makes_float = bits(code, 17, 2) == 1 || bits(code, 16, 3) == 7;
    bool copies_lane = (code & 0xbfe0ec00) == 0x0e002c00; /* smov and umov */
    if ((converts && !makes_float) || copies_lane)
        return unless_discarded(overwrite(field_rd(code)));
    return (struct effect){.kind = EFFECT_NONE};
}

static bool moves_vectors(uint32_t code)
{
    return bits(code, 26, 1);
}

/* ldp and stp */
static void decode_pair(uint32_t code, struct transfer *transfer)
{
    enum { POST_INDEX = 1, PRE_INDEX = 3 };
    unsigned size = bits(code, 30, 2);
    unsigned mode = bits(code, 23, 2);
    transfer->bytes = 4U << (moves_vectors(code) ? size : size / 2);
    transfer->is_signed = size == 1;
    transfer->count = 2;
    uintptr_t offset = signed_bits(code, 15, 7) * transfer->bytes;
    transfer->has_offset = true;
    transfer->offset = mode == POST_INDEX ? 0 : offset;
    transfer->base_change = mode == POST_INDEX || mode == PRE_INDEX ? offset : 0;
}

/* ldr, str and their like, and the atomic operations that load a register */
static void decode_single(uint32_t code, struct transfer *transfer)
{
    enum { POST_INDEX = 1, PRE_INDEX = 3, ATOMIC = 0 };
    unsigned mode = bits(code, 10, 2);
    transfer->bytes = 1U << bits(code, 30, 2);
    transfer->is_signed = bits(code, 23, 1);
    transfer->is_load = bits(code, 22, 2) != 0;
    if (bits(code, 24, 1)) {
        transfer->has_offset = true;
        transfer->offset = (uintptr_t)bits(code, 10, 12) * transfer->bytes;
    } else if (!bits(code, 21, 1)) {
        uintptr_t offset = signed_bits(code, 12, 9);
        transfer->has_offset = true;
        transfer->offset = mode == POST_INDEX ? 0 : offset;
        transfer->base_change = mode == POST_INDEX || mode == PRE_INDEX ? offset : 0;
    } else if (mode == ATOMIC) {
        transfer->is_load = true;
    }
}

/* ld1, st1 and their like, for whole registers, with a base that moves on */
static void decode_structures(uint32_t code, struct transfer *transfer)
{
    static const uint8_t REGISTERS_BY_OPCODE[16] = {
        [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    if (field_rm(code) == ZR)
        transfer->base_change = (uintptr_t)REGISTERS_BY_OPCODE[bits(code, 12, 4)] * (8U << bits(code, 30, 1));
    else
        transfer->stride_register = field_rm(code);
}

static struct effect load_or_store(uint32_t code)
{
    if ((code & 0x3f000000) == 0x18000000) /* ldr from a literal */
        return unless_discarded(overwrite(field_rd(code)));
    bool is_exclusive_store = (code & 0x3fc00000) == 0x08000000;
    bool is_cas = (code & 0x3fa00000) == 0x08a00000;
    if (is_exclusive_store || is_cas)
        return unless_discarded(overwrite(field_rm(code)));
    struct transfer transfer = {.is_load = bits(code, 22, 1),
                                .count = 1,
                                .registers = {field_rd(code), bits(code, 10, 5)},
                                .base = field_rn(code),
                                .stride_register = NO_REGISTER};
    if ((code & 0x38000000) == 0x28000000)
        decode_pair(code, &transfer);
    else if ((code & 0x38000000) == 0x38000000)
        decode_single(code, &transfer);
    else if ((code & 0xbfa00000) == 0x0c800000)
        decode_structures(code, &transfer);
    bool prefetches = (code & 0xfec00000) == 0xf8800000;
    if (moves_vectors(code) || prefetches)
        transfer.count = 0;
    return (struct effect){.kind = EFFECT_TRANSFER, .transfer = transfer};
}

struct effect effect_of(uint32_t code, uintptr_t pc)
{
    if ((code & 0x1c000000) == 0x10000000)
        return with_immediate(code, pc);
    if ((code & 0x0e000000) == 0x0a000000)
        return with_registers(code);
    if ((code & 0x0e000000) == 0x0e000000)
        return with_vectors(code);
    if ((code & 0x0a000000) == 0x08000000)
        return load_or_store(code);
    if ((code & 0xfff00000) == 0xd5300000) /* mrs */
        return unless_discarded(overwrite(field_rd(code)));
    if (code == SVC_0)
        return overwrite(0);
    return (struct effect){.kind = EFFECT_NONE};
}
