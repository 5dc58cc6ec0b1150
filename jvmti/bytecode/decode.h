/* Decodes a method's bytecode, as HotSpot has rewritten it, into the few kinds of instruction that show its
 * loops and calls. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum op {
    OP_OTHER,
    OP_CALL,
    OP_GOTO,
    OP_SWITCH,
    OP_IF_EQUAL,      /* also "not equal", and both against zero */
    OP_IF_ORDER,      /* compares two ints with <, <=, > or >= */
    OP_IF_ORDER_ZERO, /* likewise, one int with zero */
    OP_IF_NULL,
    OP_IF_NOT_NULL,
    OP_COMPARE, /* two longs, floats or doubles, for an OP_IF_ORDER_ZERO or OP_IF_EQUAL */
    OP_CONSTANT,
    OP_NULL,
    OP_LOAD_FIELD,
    OP_LOAD_NUMBER, /* from a local variable */
    OP_LOAD_OBJECT,
    OP_STORE_OBJECT,
    OP_STORE_VALUE, /* a number into a local variable, or anything into a field */
    OP_KEEP_VALUE,  /* checkcast and dup */
    OP_POP,
    OP_LOCK,
    OP_UNLOCK,
    OP_RETURN_VALUE,
    OP_LEAVE, /* return without a value, or throw */
};

struct instruction {
    uint16_t bci;
    uint8_t op; /* an enum op */
    /* For a jump, the index of the target instruction. For a local variable, its number. For a call or a
     * field, its index in the constant pool's cache. */
    uint16_t operand;
};

static inline bool op_is_condition(enum op op)
{
    return op >= OP_IF_EQUAL && op <= OP_IF_NOT_NULL;
}

static inline bool op_is_jump(enum op op)
{
    return op == OP_GOTO || op_is_condition(op);
}

/* instructions must have room for `size` of them. Returns their number, or 0 if the bytes are not valid
 * bytecode, as when a JVM numbers its own instructions differently. size is below 65,536. */
size_t bytecode_decode(const uint8_t *code, size_t size, struct instruction *instructions);

/* The index of the instruction at bci, or count if none begins there. */
size_t bytecode_find(const struct instruction *instructions, size_t count, uint32_t bci);
