/* The encodings are those of Intel's Software Developer's Manual, volume 2, chapter 2 and appendix A. */
#include "jvmti/arch/x86_64/instruction.h"

#include <string.h>

#include "jvmti/arch/safe_read.h"

enum { MAX_LENGTH = 15, REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum opcode_map { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A };

/* What follows each opcode:
 *   .  nothing                  m  ModRM               p  (a prefix)     x  (invalid)
 *   b  1 byte                   B  ModRM and 1 byte    w  2 bytes        e  3 bytes
 *   z  4 bytes, or 2 after 66   Z  ModRM and a z       d  4 bytes        q  8 bytes
 *   v  a z, or 8 after REX.W */
/* clang-format off */
static const char ONE_BYTE_FORMS[] =
    "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
    "pppppppppppppppp" "................" "xxxmppppzZbB...." "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm" "..........x....." "qqqq....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.w..bx." "mmmmxxx.mmmmmmmm" "bbbbbbbbddxb...." "p.pp..mm......mm";
static const char FORMS_AFTER_0F[] =
    "mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd" "mmmmmmmmmmmmmmmm" "...mBmxx...mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
/* clang-format on */

/* The fields of one instruction. */
struct fields {
    uint8_t bytes[2 * MAX_LENGTH + 2]; /* spare bytes, so that decoding can go on after a run of prefixes */
    uint32_t length;                   /* of what has been read */
    int rex;
    bool is_16_bit;
    bool has_other_address; /* a prefix changes the segment or the size of addresses */
    bool is_vex;
    int map;
    int opcode;
    int reg; /* ModRM's two operands */
    struct operand rm;
    bool is_pc_relative;
    int32_t immediate;
};

static int next_byte(struct fields *fields)
{
    return fields->bytes[fields->length++];
}

/* Gives 0 for sizes other than 1 and 4. */
static int32_t next_number(struct fields *fields, uint32_t size)
{
    int32_t number = 0;
    if (size == 1)
        number = (fields->bytes[fields->length] ^ 0x80) - 0x80; /* extends the sign */
    if (size == 4)
        memcpy(&number, fields->bytes + fields->length, sizeof number);
    fields->length += size;
    return number;
}

static void read_opcode(struct fields *fields)
{
    int byte = next_byte(fields);
    while (ONE_BYTE_FORMS[byte] == 'p' && fields->length < MAX_LENGTH) {
        fields->rex = byte >> 4 == 4 ? byte : 0;
        fields->is_16_bit |= byte == 0x66;
        fields->has_other_address |= byte == 0x64 || byte == 0x65 || byte == 0x67;
        byte = next_byte(fields);
    }
    fields->is_vex = byte == 0xc4 || byte == 0xc5 || byte == 0x62; /* the last is EVEX */
    if (fields->is_vex) {
        int first = next_byte(fields);
        fields->map = byte == 0xc5 ? MAP_0F : first & 7;
        fields->length += (uint32_t)(byte != 0xc5) + (byte == 0x62);
        byte = next_byte(fields);
    } else if (byte == 0x0f) {
        fields->map = MAP_0F;
        byte = next_byte(fields);
        if (byte == 0x38 || byte == 0x3a) {
            fields->map = byte == 0x38 ? MAP_0F38 : MAP_0F3A;
            byte = next_byte(fields);
        }
    }
    fields->opcode = byte;
}

static int extended(const struct fields *fields, int low_bits, int rex_bit)
{
    return (low_bits & 7) | (fields->rex & rex_bit ? 8 : 0);
}

static void read_modrm(struct fields *fields)
{
    int modrm = next_byte(fields);
    int mode = modrm >> 6;
    fields->reg = extended(fields, modrm >> 3, REX_R);
    if (mode == 3) {
        fields->rm = (struct operand){.kind = OPERAND_REGISTER, .reg = extended(fields, modrm, REX_B)};
        return;
    }
    bool has_sib = (modrm & 7) == RSP;
    int base = has_sib ? next_byte(fields) : modrm;
    bool has_index = has_sib && extended(fields, base >> 3, REX_X) != RSP;
    bool has_base = mode != 0 || (base & 7) != RBP;
    bool is_simple = has_base && !has_index && !fields->has_other_address;
    fields->is_pc_relative = !has_base && !has_sib && !fields->has_other_address;
    fields->rm = (struct operand){.kind = is_simple ? OPERAND_MEMORY : OPERAND_OTHER_MEMORY,
                                  .reg = extended(fields, base, REX_B),
                                  .value = next_number(fields, mode == 2 || !has_base ? 4 : (uint32_t)mode)};
}

static char form_of(const struct fields *fields)
{
    if (fields->map == MAP_ONE_BYTE)
        return ONE_BYTE_FORMS[fields->opcode];
    if (fields->map == MAP_0F)
        return FORMS_AFTER_0F[fields->opcode];
    return fields->map == MAP_0F3A ? 'B' : 'm';
}

static uint32_t immediate_size(const struct fields *fields, char form)
{
    uint32_t z_size = fields->is_16_bit && !(fields->rex & REX_W) ? 2 : 4;
    bool is_test = fields->map == MAP_ONE_BYTE && (fields->opcode | 1) == 0xf7 && (fields->reg & 7) < 2;
    if (is_test) /* only test has an immediate in its opcode group */
        return fields->opcode == 0xf6 ? 1 : z_size;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'q':
        return 8;
    case 'z':
    case 'Z':
        return z_size;
    case 'v':
        return fields->rex & REX_W ? 8 : z_size;
    default:
        return 0;
    }
}

static bool read_fields(uintptr_t pc, struct fields *fields)
{
    if (!safe_read(pc, fields->bytes, MAX_LENGTH))
        return false;
    read_opcode(fields);
    char form = form_of(fields);
    if (form == 'm' || form == 'B' || form == 'Z')
        read_modrm(fields);
    fields->immediate = next_number(fields, immediate_size(fields, form));
    return form != 'x' && form != 'p' && fields->length <= MAX_LENGTH;
}

static struct operand in_register(int reg)
{
    return (struct operand){.kind = OPERAND_REGISTER, .reg = reg};
}

static struct instruction writes(struct operand to, uint32_t bytes)
{
    if (to.kind == OPERAND_REGISTER)
        return (struct instruction){.flow = FLOW_NEXT, .written = 1U << to.reg};
    return (struct instruction){.flow = FLOW_NEXT, .stored_to = to, .stored_bytes = bytes};
}

static uint32_t operand_bytes(const struct fields *fields)
{
    return fields->rex & REX_W ? 8 : 4;
}

static struct instruction copies(const struct fields *fields, struct operand from, struct operand to)
{
    struct instruction result = writes(to, operand_bytes(fields));
    if (to.kind == OPERAND_REGISTER)
        result.source = from;
    return result;
}

static struct instruction pushes(enum flow flow, uintptr_t target)
{
    struct instruction result = writes((struct operand){.kind = OPERAND_MEMORY, .reg = RSP, .value = -8}, 8);
    result.flow = flow;
    result.target = target;
    result.sp_change = -8;
    return result;
}

/* Opcodes 81 and 83, whose reg field selects the operation. */
static struct instruction arithmetic_with_constant(const struct fields *fields)
{
    enum { ADD = 0, SUB = 5, CMP = 7 };
    int operation = fields->reg & 7;
    bool is_on_sp = fields->rm.kind == OPERAND_REGISTER && fields->rm.reg == RSP && (fields->rex & REX_W);
    if (operation == CMP)
        return (struct instruction){.flow = FLOW_NEXT};
    if (is_on_sp && operation == ADD)
        return (struct instruction){.flow = FLOW_NEXT, .sp_change = fields->immediate};
    if (is_on_sp && operation == SUB && fields->immediate > 0)
        return (struct instruction){.flow = FLOW_NEXT, .sp_change = -fields->immediate};
    return writes(fields->rm, operand_bytes(fields));
}

/* Opcode FF. */
static struct instruction indirect(const struct fields *fields, uintptr_t next_pc)
{
    enum { CALL = 2, JMP = 4, PUSH = 6 };
    int operation = fields->reg & 7;
    if (operation == PUSH)
        return pushes(FLOW_NEXT, 0);
    if (operation == CALL && fields->rm.kind == OPERAND_REGISTER) {
        struct instruction call = pushes(FLOW_CALL, 0);
        call.source = fields->rm;
        return call;
    }
    if (!fields->is_pc_relative || (operation != CALL && operation != JMP))
        return (struct instruction){0};
    uintptr_t target = safe_read_word(next_pc + (uintptr_t)(intptr_t)fields->rm.value);
    if (operation == CALL)
        return pushes(FLOW_CALL, target);
    return (struct instruction){.flow = FLOW_JUMP, .target = target};
}

static bool is_in(int opcode, const char *list)
{
    while (*list && (uint8_t)*list != opcode)
        list++;
    return *list != '\0';
}

static struct instruction one_byte_effect(const struct fields *fields, uintptr_t next_pc)
{
    int opcode = fields->opcode;
    struct operand reg = in_register(fields->reg);
    struct operand reg_in_opcode = in_register(extended(fields, opcode, REX_B));
    struct operand constant = {.kind = OPERAND_CONSTANT, .value = fields->immediate};
    uintptr_t target = next_pc + (uintptr_t)(intptr_t)fields->immediate;
    if (opcode >> 4 == 7)
        return (struct instruction){.flow = FLOW_BRANCH, .target = target};
    if (opcode == 0xe9 || opcode == 0xeb)
        return (struct instruction){.flow = FLOW_JUMP, .target = target};
    if (opcode == 0xe8)
        return pushes(FLOW_CALL, target);
    if (opcode == 0xff)
        return indirect(fields, next_pc);
    if ((opcode & ~7) == 0x50 || opcode == 0x68 || opcode == 0x6a)
        return pushes(FLOW_NEXT, 0);
    if ((opcode & ~7) == 0x58) /* pop */
        return (struct instruction){.flow = FLOW_NEXT, .written = 1U << reg_in_opcode.reg, .sp_change = 8};
    if (opcode == 0x31 && fields->rm.kind == OPERAND_REGISTER && fields->rm.reg == fields->reg) /* xor r,r */
        return copies(fields, (struct operand){.kind = OPERAND_CONSTANT, .value = 0}, reg);
    if (opcode == 0x89)
        return copies(fields, reg, fields->rm);
    if (opcode == 0x8b || opcode == 0x63)
        return copies(fields, fields->rm, reg);
    if (opcode == 0xc7 && (fields->reg & 7) == 0)
        return copies(fields, constant, fields->rm);
    if ((opcode & ~7) == 0xb8)
        return fields->rex & REX_W ? writes(reg_in_opcode, 8) : copies(fields, constant, reg_in_opcode);
    if (opcode == 0x81 || opcode == 0x83)
        return arithmetic_with_constant(fields);
    if (is_in(opcode, "\x01\x09\x19\x21\x29\x31\xc1\xd1")) /* add, or, sbb, and, sub, xor, shifts */
        return writes(fields->rm, operand_bytes(fields));
    if (is_in(opcode, "\x03\x0b\x23\x2b\x33\x69\x6b\x8d")) /* the same the other way, imul, lea */
        return writes(reg, 8);
    if (is_in(opcode, "\x05\x0c\x0d\x24\x25\x2d\x35\x98")) /* the same on rax, cltq */
        return writes(in_register(RAX), 8);
    if (opcode == 0x99 || (opcode == 0xf7 && (fields->reg & 7) >= 4)) /* cqto, mul, div */
        return (struct instruction){.flow = FLOW_NEXT, .written = 1U << RAX | 1U << RDX};
    bool is_byte_test =
        (opcode == 0xf6 && (fields->reg & 7) == 0) || (opcode == 0x80 && (fields->reg & 7) == 7);
    if (is_byte_test || is_in(opcode, "\x38\x39\x3a\x3b\x3c\x3d\x84\x85\xa8\xa9")) /* cmp, test */
        return (struct instruction){.flow = FLOW_NEXT};
    return (struct instruction){0};
}

/* Whether the instruction stores 8 or 16 bits to memory. */
static bool is_small_store(const struct fields *fields)
{
    const char *opcodes = fields->is_16_bit ? "\x89\xc7" : "\x88\xc6";
    return fields->map == MAP_ONE_BYTE && is_in(fields->opcode, opcodes) && !(fields->rex & REX_W) &&
           fields->rm.kind != OPERAND_REGISTER;
}

static struct instruction effect_after_0f(const struct fields *fields, uintptr_t next_pc)
{
    int opcode = fields->opcode;
    if (opcode >> 4 == 8)
        return (struct instruction){.flow = FLOW_BRANCH,
                                    .target = next_pc + (uintptr_t)(intptr_t)fields->immediate};
    if (opcode >> 4 == 4 || is_in(opcode, "\xaf\xb6\xb7\xbe\xbf")) /* cmov, imul, movzx, movsx */
        return writes(in_register(fields->reg), 8);
    if (is_in(opcode, "\x11\x29\x7f\xd6") && fields->rm.kind != OPERAND_REGISTER) /* SSE stores */
        return writes(fields->rm, 16);
    bool is_endbr = opcode == 0x1e && fields->bytes[fields->length - 1] == 0xfa;
    bool writes_only_sse = opcode >> 4 == 6 || is_in(opcode, "\x10\x12\x14\x16\x28\x57\x70\xef");
    if (is_endbr || writes_only_sse)
        return (struct instruction){.flow = FLOW_NEXT};
    return (struct instruction){0};
}

struct instruction instruction_at(uintptr_t pc)
{
    struct fields fields = {0};
    struct instruction result = {0};
    if (!read_fields(pc, &fields))
        return result;
    if (is_small_store(&fields))
        result = writes(fields.rm, 2);
    else if (fields.is_vex && fields.map == MAP_0F && fields.opcode == 0x77) /* vzeroupper */
        result.flow = FLOW_NEXT;
    else if (fields.map == MAP_ONE_BYTE && !fields.is_16_bit && !fields.is_vex)
        result = one_byte_effect(&fields, pc + fields.length);
    else if (fields.map == MAP_0F && !fields.is_vex)
        result = effect_after_0f(&fields, pc + fields.length);
    result.length = fields.length;
    return result;
}
