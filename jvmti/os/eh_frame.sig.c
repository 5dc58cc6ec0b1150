#include "jvmti/os/eh_frame.h"

#include "jvmti/arch/arch.h"
#include "jvmti/arch/safe_read.h"

struct reader {
    uintptr_t at;
    uintptr_t end;
    bool failed; /* then all reads give 0 */
};

static uint64_t read_fixed(struct reader *in, size_t bytes)
{
    uint64_t value = 0;
    in->failed = in->failed || in->at + bytes > in->end || !safe_read(in->at, &value, bytes);
    in->at += bytes;
    return in->failed ? 0 : value;
}

static uint64_t read_leb(struct reader *in, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
        uint64_t byte = read_fixed(in, 1);
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) ? value | UINT64_MAX << (shift + 7) : value;
    }
    in->failed = true;
    return 0;
}

static void skip_block(struct reader *in)
{
    uint64_t bytes = read_leb(in, false);
    in->failed = in->failed || bytes > in->end - in->at;
    in->at += bytes;
}

enum {
    SIZE_MASK = 0x0f,
    UDATA4 = 0x03,
    SDATA4 = 0x0b,
    UDATA8 = 0x04,
    SDATA8 = 0x0c,
    PC_RELATIVE = 0x10,
    FROM_INDEX = 0x30
};

static uintptr_t read_pointer(struct reader *in, uint64_t encoding)
{
    uintptr_t base = (encoding & 0x70) == PC_RELATIVE ? in->at : 0;
    switch (encoding & SIZE_MASK) {
    case UDATA4:
        return base + read_fixed(in, 4);
    case SDATA4:
        return base + (uintptr_t)(int32_t)read_fixed(in, 4);
    case 0:
    case UDATA8:
    case SDATA8:
        return base + read_fixed(in, 8);
    default:
        in->failed = true;
        return 0;
    }
}

/* A record begins with its length. */
static struct reader open_record(uintptr_t address)
{
    enum { MAX_RECORD_BYTES = 1 << 18 };
    uint32_t length = safe_read_u32(address);
    return (struct reader){address + 4, address + 4 + length, length > MAX_RECORD_BYTES};
}

/* The index is a sorted table of pairs: a function, and its record. 0 if pc lies before them all. */
static uintptr_t find_record(uintptr_t index, uintptr_t pc)
{
    struct reader in = {index, UINTPTR_MAX, false};
    uint64_t head = read_fixed(&in, 4); /* the version, and three encodings */
    read_pointer(&in, head >> 8);
    uintptr_t high = read_pointer(&in, head >> 16);
    if (in.failed || (head & 0xff) != 1 || head >> 24 != (FROM_INDEX | SDATA4))
        return 0;
    uintptr_t low = 0;
    while (low < high) {
        uintptr_t middle = low + (high - low) / 2;
        if (index + (uintptr_t)(int32_t)safe_read_u32(in.at + middle * 8) <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? index + (uintptr_t)(int32_t)safe_read_u32(in.at + low * 8 - 4) : 0;
}

/* What the records of many functions share: a CIE. */
struct common {
    uint64_t code_unit;
    uint64_t data_unit; /* in two's complement, as all offsets here */
    uint64_t return_register;
    uint64_t pointer_encoding;
    bool has_extra; /* each function's record has a block to skip */
    struct reader program;
};

static struct common read_common(uintptr_t address)
{
    struct common common = {0};
    struct reader in = open_record(address);
    read_fixed(&in, 4);
    uint64_t version = read_fixed(&in, 1);
    struct reader letters = in;
    while (read_fixed(&in, 1))
        continue;
    common.code_unit = read_leb(&in, false);
    common.data_unit = read_leb(&in, true);
    common.return_register = version == 1 ? read_fixed(&in, 1) : read_leb(&in, false);
    common.has_extra = read_fixed(&letters, 1) == 'z';
    common.program = in;
    if (!common.has_extra)
        return common;
    skip_block(&common.program);
    read_leb(&in, false);
    for (uint64_t letter; (letter = read_fixed(&letters, 1));) {
        if (letter == 'R')
            common.pointer_encoding = read_fixed(&in, 1);
        else if (letter == 'P')
            read_pointer(&in, read_fixed(&in, 1));
        else if (letter == 'L')
            read_fixed(&in, 1);
    }
    return common;
}

enum { MAX_REMEMBERED = 4 };

struct machine {
    const struct common *common;
    uintptr_t pc;
    struct unwind_rule rule;
    struct unwind_rule initial;
    struct unwind_rule remembered[MAX_REMEMBERED];
    unsigned depth;
};

/* offset is 0 for a register that is not saved. */
static void set_saved(struct machine *machine, uint64_t reg, uint64_t offset)
{
    struct unwind_rule *rule = &machine->rule;
    if (reg == machine->common->return_register)
        rule->return_offset = (int64_t)offset;
    if (reg == DWARF_FP)
        rule->fp_offset = (int64_t)offset;
    if ((int64_t)offset < rule->lowest_offset)
        rule->lowest_offset = (int64_t)offset;
}

static void restore(struct machine *machine, uint64_t reg)
{
    const struct unwind_rule *initial = &machine->initial;
    set_saved(machine, reg, (uint64_t)(reg == DWARF_FP ? initial->fp_offset : initial->return_offset));
}

static void set_base(struct machine *machine, uint64_t reg)
{
    machine->rule.base = reg == DWARF_SP ? BASE_FROM_SP : reg == DWARF_FP ? BASE_FROM_FP : BASE_UNKNOWN;
}

/* For rules that we do not follow: an expression, or a copy in another register. */
static void set_elsewhere(struct machine *machine, uint64_t reg)
{
    if (reg == machine->common->return_register || reg == DWARF_FP)
        machine->rule.base = BASE_UNKNOWN;
}

/* DW_CFA_*. The last three have an operand in their low 6 bits. */
enum {
    NOP,
    SET_LOC,
    ADVANCE_1,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_EXPRESSION = 0x16,
    GNU_ARGS_SIZE = 0x2e,
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    OPERAND_MASK = 0x3f,
};

static void execute(struct machine *machine, struct reader *in)
{
    const struct common *common = machine->common;
    uint64_t code = read_fixed(in, 1);
    uint64_t operand = code & OPERAND_MASK;
    code = code > OPERAND_MASK ? code - operand : code;
    switch (code) {
    case NOP:
        break;
    case ADVANCE:
        machine->pc += operand * common->code_unit;
        break;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        machine->pc += read_fixed(in, (size_t)1 << (code - ADVANCE_1)) * common->code_unit;
        break;
    case OFFSET:
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        operand = code == OFFSET ? operand : read_leb(in, false);
        set_saved(machine, operand, read_leb(in, code == OFFSET_EXTENDED_SF) * common->data_unit);
        break;
    case RESTORE:
    case RESTORE_EXTENDED:
        restore(machine, code == RESTORE ? operand : read_leb(in, false));
        break;
    case UNDEFINED:
    case SAME_VALUE:
        set_saved(machine, read_leb(in, false), 0);
        break;
    case REGISTER:
        set_elsewhere(machine, read_leb(in, false));
        read_leb(in, false);
        break;
    case EXPRESSION:
    case VAL_EXPRESSION:
        set_elsewhere(machine, read_leb(in, false));
        skip_block(in);
        break;
    case REMEMBER_STATE:
        in->failed = in->failed || machine->depth == MAX_REMEMBERED;
        machine->remembered[machine->depth++ % MAX_REMEMBERED] = machine->rule;
        break;
    case RESTORE_STATE:
        in->failed = in->failed || machine->depth == 0;
        machine->rule = machine->remembered[--machine->depth % MAX_REMEMBERED];
        break;
    case DEF_CFA:
    case DEF_CFA_SF:
        set_base(machine, read_leb(in, false));
        /* fall through */
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF:
        machine->rule.base_offset =
            (int64_t)(code < DEF_CFA_SF ? read_leb(in, false) : read_leb(in, true) * common->data_unit);
        break;
    case DEF_CFA_REGISTER:
        set_base(machine, read_leb(in, false));
        break;
    case DEF_CFA_EXPRESSION:
        machine->rule.base = BASE_UNKNOWN;
        skip_block(in);
        break;
    case GNU_ARGS_SIZE:
        read_leb(in, false);
        break;
    default:
        in->failed = true;
    }
}

/* Runs a program of rules up to pc. */
static bool run(struct machine *machine, struct reader in, uintptr_t pc)
{
    while (!in.failed && in.at < in.end && machine->pc <= pc)
        execute(machine, &in);
    return !in.failed;
}

bool eh_frame_rule(uintptr_t index, uintptr_t pc, struct unwind_rule *rule)
{
    uintptr_t record = index ? find_record(index, pc) : 0;
    if (!record)
        return false;
    struct reader in = open_record(record);
    struct common common = read_common(record + 4 - read_fixed(&in, 4));
    uintptr_t function = read_pointer(&in, common.pointer_encoding);
    uintptr_t size = read_pointer(&in, common.pointer_encoding & SIZE_MASK);
    if (common.has_extra)
        skip_block(&in);
    struct machine machine = {
        .common = &common, .pc = function, .rule = {.function = function, .base = BASE_UNKNOWN}};
    if (pc - function >= size || !run(&machine, common.program, pc))
        return false;
    machine.initial = machine.rule;
    if (!run(&machine, in, pc))
        return false;
    *rule = machine.rule;
    return true;
}
