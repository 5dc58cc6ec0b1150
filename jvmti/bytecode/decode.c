#include "jvmti/bytecode/decode.h"

enum { IINC = 132, TABLESWITCH = 170, WIDE = 196, GOTO_W = 200, FIRST_ALOAD_N = 42, FIRST_ASTORE_N = 75 };

/* Consecutive opcodes with the same length and meaning. A length of 0 is computed. Up to 201 they are those
 * of the JVM specification. The others are HotSpot's own (bytecodes.hpp). One that joins two instructions,
 * such as fast_iload2, leaves the second in place, so it is listed as the first alone. */
static const struct opcode_range {
    uint8_t last;
    uint8_t length;
    uint8_t op;
} ranges[] = {
    {0, 1, OP_OTHER},         {1, 1, OP_NULL},           {15, 1, OP_CONSTANT},
    {16, 2, OP_CONSTANT},     {17, 3, OP_CONSTANT},      {18, 2, OP_CONSTANT},
    {20, 3, OP_CONSTANT},     {24, 2, OP_LOAD_NUMBER},   {25, 2, OP_LOAD_OBJECT},
    {41, 1, OP_LOAD_NUMBER},  {45, 1, OP_LOAD_OBJECT},   {53, 1, OP_OTHER}, /* loads from arrays */
    {57, 2, OP_STORE_VALUE},  {58, 2, OP_STORE_OBJECT},  {74, 1, OP_STORE_VALUE},
    {78, 1, OP_STORE_OBJECT}, {86, 1, OP_OTHER},                             /* stores to arrays */
    {88, 1, OP_POP},          {89, 1, OP_KEEP_VALUE},    {131, 1, OP_OTHER}, /* arithmetic */
    {IINC, 3, OP_OTHER},      {147, 1, OP_OTHER},                            /* conversions */
    {152, 1, OP_COMPARE},     {154, 3, OP_IF_EQUAL},     {158, 3, OP_IF_ORDER_ZERO},
    {160, 3, OP_IF_EQUAL},    {164, 3, OP_IF_ORDER},     {166, 3, OP_IF_EQUAL},
    {167, 3, OP_GOTO},        {168, 3, OP_OTHER}, /* jsr */
    {169, 2, OP_OTHER},                           /* ret */
    {171, 0, OP_SWITCH},      {176, 1, OP_RETURN_VALUE}, {177, 1, OP_LEAVE},
    {178, 3, OP_LOAD_FIELD},  {179, 3, OP_STORE_VALUE},  {180, 3, OP_LOAD_FIELD},
    {181, 3, OP_STORE_VALUE}, {184, 3, OP_CALL},         {185, 5, OP_CALL},
    {186, 5, OP_OTHER}, /* invokedynamic, which mostly makes a lambda or a string */
    {187, 3, OP_OTHER},       {188, 2, OP_OTHER},        {189, 3, OP_OTHER},
    {190, 1, OP_OTHER},       {191, 1, OP_LEAVE},        {192, 3, OP_KEEP_VALUE},
    {193, 3, OP_OTHER},       {194, 1, OP_LOCK},         {195, 1, OP_UNLOCK},
    {WIDE, 0, OP_OTHER},      {197, 4, OP_OTHER},        {198, 3, OP_IF_NULL},
    {199, 3, OP_IF_NOT_NULL}, {GOTO_W, 5, OP_GOTO},      {201, 5, OP_OTHER}, /* jsr_w */
    {202, UINT8_MAX, 0},      /* a debugger's breakpoint, which hides the real opcode */
    {210, 3, OP_LOAD_FIELD},  /* fast_agetfield and the like */
    {219, 3, OP_STORE_VALUE}, /* fast_aputfield and the like */
    {223, 1, OP_LOAD_OBJECT}, {226, 2, OP_LOAD_NUMBER},  {227, 3, OP_CALL},
    {229, 0, OP_SWITCH},      {230, 2, OP_CONSTANT},     {231, 3, OP_CONSTANT},
    {232, 1, OP_LEAVE},       {233, 3, OP_OTHER}, /* invokehandle */
    {234, 3, OP_LOAD_FIELD},  {235, 3, OP_STORE_VALUE},  {236, 1, OP_LOAD_OBJECT},
    {237, 2, OP_LOAD_NUMBER}, {UINT8_MAX, UINT8_MAX, 0},
};

static int32_t big_endian_32(const uint8_t *bytes)
{
    return (int32_t)((uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 |
                     bytes[3]);
}

/* The length of a `wide` or a switch, or 0 if it does not fit. */
static int64_t computed_length(const uint8_t *code, size_t size, size_t bci)
{
    if (code[bci] == WIDE)
        return bci + 1 < size && code[bci + 1] == IINC ? 6 : 4;
    size_t table = (bci + 4) & ~(size_t)3;
    bool is_table = code[bci] == TABLESWITCH;
    if (table + (is_table ? 12 : 8) > size)
        return 0;
    int64_t first = big_endian_32(code + table + 4);
    int64_t bytes = is_table ? 12 + 4 * (big_endian_32(code + table + 8) - first + 1) : 8 + 8 * first;
    return bytes < 8 ? 0 : (int64_t)(table - bci) + bytes;
}

/* For a jump, returns the target's bci. */
static int64_t operand_of(const uint8_t *at, size_t bci, const struct opcode_range *range)
{
    if (op_is_jump(range->op))
        return (int64_t)bci + (*at == GOTO_W ? big_endian_32(at + 1) : (int16_t)(at[1] << 8 | at[2]));
    if (range->op == OP_CALL || range->op == OP_LOAD_FIELD)
        return at[2] << 8 | at[1]; /* HotSpot stores it in the processor's byte order */
    if (range->op != OP_LOAD_OBJECT && range->op != OP_STORE_OBJECT)
        return 0;
    if (range->length == 2)
        return at[1];
    if (range->op == OP_STORE_OBJECT)
        return *at - FIRST_ASTORE_N;
    return *at < FIRST_ASTORE_N ? *at - FIRST_ALOAD_N : 0;
}

size_t bytecode_find(const struct instruction *instructions, size_t count, uint32_t bci)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (instructions[middle].bci < bci)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && instructions[low].bci == bci ? low : count;
}

/* Turns each jump's bci into an index. False if one does not lead to an instruction. */
static bool link_jumps(struct instruction *instructions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!op_is_jump(instructions[i].op))
            continue;
        size_t target = bytecode_find(instructions, count, instructions[i].operand);
        if (target == count)
            return false;
        instructions[i].operand = (uint16_t)target;
    }
    return true;
}

size_t bytecode_decode(const uint8_t *code, size_t size, struct instruction *instructions)
{
    size_t count = 0;
    for (size_t bci = 0; bci < size;) {
        const struct opcode_range *range = ranges;
        while (range->last < code[bci])
            range++;
        int64_t length = range->length ? range->length : computed_length(code, size, bci);
        if (range->length == UINT8_MAX || length <= 0 || (uint64_t)length > size - bci)
            return 0;
        int64_t operand = operand_of(code + bci, bci, range);
        if (operand < 0 || operand > UINT16_MAX)
            return 0;
        instructions[count++] =
            (struct instruction){.bci = (uint16_t)bci, .op = range->op, .operand = (uint16_t)operand};
        bci += (size_t)length;
    }
    return link_jumps(instructions, count) ? count : 0;
}
