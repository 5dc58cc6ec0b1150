#include "jvmti/os/eh_frame.h"

#include "jvmti/arch/arch.h"
#include "jvmti/arch/safe_read.h"

struct dwarf_reader {
    uintptr_t at;
    uintptr_t end;
    bool failed; /* then all reads give 0 */
};

static uint64_t read_fixed(struct dwarf_reader *in, size_t bytes)
{
    uint64_t value = 0;
    if (!in->failed)
        in->failed = in->at + bytes > in->end || !safe_read(in->at, &value, bytes);
    in->at += bytes;
    return in->failed ? 0 : value;
}

static uint64_t read_leb(struct dwarf_reader *in, bool is_signed)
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

static void skip_block(struct dwarf_reader *in)
{
    uint64_t bytes = read_leb(in, false);
    if (bytes > in->end - in->at)
        in->failed = true;
    in->at += bytes;
}

/* The encodings of pointers, DW_EH_PE_*. */
enum {
    SIZE_MASK = 0x0f,
    UDATA4 = 0x03,
    SDATA4 = 0x0b,
    UDATA8 = 0x04,
    SDATA8 = 0x0c,
    PC_RELATIVE = 0x10,
    FROM_INDEX = 0x30
};

static uintptr_t read_pointer(struct dwarf_reader *in, uint64_t encoding)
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

/* Opens a CIE or an FDE. Each begins with its length. */
static struct dwarf_reader open_record(uintptr_t address)
{
    enum { MAX_RECORD_BYTES = 1 << 18 };
    uint32_t length = safe_read_u32(address);
    return (struct dwarf_reader){
        .at = address + 4, .end = address + 4 + length, .failed = length > MAX_RECORD_BYTES};
}

/* Finds the FDE (frame description entry) of the last function that begins at or before pc, or gives 0. The
 * index is a sorted table of pairs: a function and its FDE. */
static uintptr_t find_fde(uintptr_t index, uintptr_t pc)
{
    struct dwarf_reader in = {.at = index, .end = UINTPTR_MAX};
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

/* A common information entry: what the FDEs of many functions share. */
struct cie {
    uint64_t code_alignment;
    uint64_t data_alignment; /* in two's complement, like all offsets here */
    uint64_t return_register;
    uint64_t pointer_encoding;
    bool has_augmentation; /* each FDE has augmentation data, which we skip */
    struct dwarf_reader program;
};

static struct cie read_cie(uintptr_t address)
{
    struct cie cie = {0};
    struct dwarf_reader in = open_record(address);
    read_fixed(&in, 4);
    uint64_t version = read_fixed(&in, 1);
    struct dwarf_reader augmentation = in;
    while (read_fixed(&in, 1))
        continue;
    cie.code_alignment = read_leb(&in, false);
    cie.data_alignment = read_leb(&in, true);
    cie.return_register = version == 1 ? read_fixed(&in, 1) : read_leb(&in, false);
    cie.has_augmentation = read_fixed(&augmentation, 1) == 'z';
    cie.program = in;
    if (!cie.has_augmentation)
        return cie;
    skip_block(&cie.program);
    read_leb(&in, false);
    for (uint64_t letter; (letter = read_fixed(&augmentation, 1));) {
        if (letter == 'R')
            cie.pointer_encoding = read_fixed(&in, 1);
        else if (letter == 'P')
            read_pointer(&in, read_fixed(&in, 1));
        else if (letter == 'L')
            read_fixed(&in, 1);
    }
    return cie;
}

enum { MAX_REMEMBERED = 4 };

/* The state of the interpreter for call frame instructions. */
struct cfi_state {
    const struct cie *cie;
    uintptr_t pc;
    struct unwind_rule rule;
    struct unwind_rule initial;
    struct unwind_rule remembered[MAX_REMEMBERED];
    unsigned depth;
};

/* offset is 0 for a register that is not saved. */
static void set_saved(struct cfi_state *state, uint64_t reg, uint64_t offset)
{
    struct unwind_rule *rule = &state->rule;
    if (reg == state->cie->return_register)
        rule->return_offset = (int64_t)offset;
    if (reg == DWARF_FP)
        rule->fp_offset = (int64_t)offset;
    if ((int64_t)offset < rule->lowest_offset)
        rule->lowest_offset = (int64_t)offset;
}

static void restore(struct cfi_state *state, uint64_t reg)
{
    const struct unwind_rule *initial = &state->initial;
    set_saved(state, reg, (uint64_t)(reg == DWARF_FP ? initial->fp_offset : initial->return_offset));
}

static void set_base(struct cfi_state *state, uint64_t reg)
{
    if (reg == DWARF_SP)
        state->rule.base = BASE_FROM_SP;
    else if (reg == DWARF_FP)
        state->rule.base = BASE_FROM_FP;
    else
        state->rule.base = BASE_UNKNOWN;
}

/* For rules that we do not follow: an expression, or a copy in another register. */
static void set_unsupported(struct cfi_state *state, uint64_t reg)
{
    if (reg == state->cie->return_register || reg == DWARF_FP)
        state->rule.base = BASE_UNKNOWN;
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
    AARCH64_NEGATE_RA_STATE = 0x2d, /* the return address gets or loses its signature */
    GNU_ARGS_SIZE = 0x2e,
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    OPERAND_MASK = 0x3f,
};

static void execute(struct cfi_state *state, struct dwarf_reader *in)
{
    const struct cie *cie = state->cie;
    uint64_t code = read_fixed(in, 1);
    uint64_t operand = code & OPERAND_MASK;
    if (code > OPERAND_MASK)
        code -= operand;
    switch (code) {
    case NOP:
    case AARCH64_NEGATE_RA_STATE:
        break;
    case ADVANCE:
        state->pc += operand * cie->code_alignment;
        break;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        state->pc += read_fixed(in, (size_t)1 << (code - ADVANCE_1)) * cie->code_alignment;
        break;
    case OFFSET:
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        if (code != OFFSET)
            operand = read_leb(in, false);
        set_saved(state, operand, read_leb(in, code == OFFSET_EXTENDED_SF) * cie->data_alignment);
        break;
    case RESTORE:
    case RESTORE_EXTENDED:
        restore(state, code == RESTORE ? operand : read_leb(in, false));
        break;
    case UNDEFINED:
    case SAME_VALUE:
        operand = read_leb(in, false);
        set_saved(state, operand, 0);
        if (operand == cie->return_register)
            state->rule.has_no_caller = code == UNDEFINED;
        break;
    case REGISTER:
        set_unsupported(state, read_leb(in, false));
        read_leb(in, false);
        break;
    case EXPRESSION:
    case VAL_EXPRESSION:
        set_unsupported(state, read_leb(in, false));
        skip_block(in);
        break;
    case REMEMBER_STATE:
        if (state->depth == MAX_REMEMBERED)
            in->failed = true;
        state->remembered[state->depth++ % MAX_REMEMBERED] = state->rule;
        break;
    case RESTORE_STATE:
        if (state->depth == 0)
            in->failed = true;
        state->rule = state->remembered[--state->depth % MAX_REMEMBERED];
        break;
    case DEF_CFA:
    case DEF_CFA_SF:
        set_base(state, read_leb(in, false));
        /* fall through */
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF:
        if (code < DEF_CFA_SF)
            state->rule.base_offset = (int64_t)read_leb(in, false);
        else
            state->rule.base_offset = (int64_t)(read_leb(in, true) * cie->data_alignment);
        break;
    case DEF_CFA_REGISTER:
        set_base(state, read_leb(in, false));
        break;
    case DEF_CFA_EXPRESSION:
        state->rule.base = BASE_UNKNOWN;
        skip_block(in);
        break;
    case GNU_ARGS_SIZE:
        read_leb(in, false);
        break;
    default:
        in->failed = true;
    }
}

/* Runs call frame instructions until they describe pc. */
static bool run(struct cfi_state *state, struct dwarf_reader in, uintptr_t pc)
{
    while (!in.failed && in.at < in.end && state->pc <= pc)
        execute(state, &in);
    return !in.failed;
}

bool eh_frame_rule(uintptr_t index, uintptr_t pc, struct unwind_rule *rule)
{
    uintptr_t record = index ? find_fde(index, pc) : 0;
    if (!record)
        return false;
    struct dwarf_reader in = open_record(record);
    struct cie cie = read_cie(record + 4 - read_fixed(&in, 4));
    uintptr_t function = read_pointer(&in, cie.pointer_encoding);
    uintptr_t size = read_pointer(&in, cie.pointer_encoding & SIZE_MASK);
    if (cie.has_augmentation)
        skip_block(&in);
    struct cfi_state state = {
        .cie = &cie, .pc = function, .rule = {.function = function, .base = BASE_UNKNOWN}};
    if (pc - function >= size || !run(&state, cie.program, pc))
        return false;
    state.initial = state.rule;
    if (!run(&state, in, pc))
        return false;
    *rule = state.rule;
    return true;
}
