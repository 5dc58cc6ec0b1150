#include "jvmti/bytecode/loop_input.h"

enum {
    MAX_TEST_LENGTH = 8, /* the instructions that compute what a condition tests */
    NO_VARIABLE = -1,
};

struct input {
    size_t call;  /* listing->count if there is no input */
    int variable; /* the local variable that holds it, or NO_VARIABLE */
};

static size_t after_casts(const struct listing *listing, size_t call)
{
    size_t next = call + 1;
    while (op_at(listing, next) == OP_KEEP_VALUE)
        next++;
    return next;
}

/* After `lock.wait()`, the input is the next object that the method stores, as in `row = rows.remove()`. */
static struct input input_of(const struct listing *listing, size_t call)
{
    bool only_waits = listing->callees[call].is_void || role_at(listing, call) == CALLEE_WAIT;
    for (size_t at = call; at < listing->count; at++) {
        size_t next = after_casts(listing, at);
        if (op_at(listing, at) == OP_CALL && op_at(listing, next) == OP_STORE_OBJECT)
            return (struct input){at, listing->code[next].operand};
        if (!only_waits)
            return (struct input){at, NO_VARIABLE};
    }
    return (struct input){listing->count, NO_VARIABLE};
}

static bool gives_input(const struct listing *listing, size_t index, struct input input)
{
    if (op_at(listing, index) == OP_LOAD_OBJECT)
        return listing->code[index].operand == input.variable;
    return op_at(listing, index) == OP_CALL && index == input.call;
}

static bool ends_statement(const struct listing *listing, size_t index)
{
    enum op op = op_at(listing, index);
    if (op == OP_CALL)
        return listing->callees[index].is_void;
    if (op == OP_STORE_OBJECT)
        return op_at(listing, index - 1) != OP_KEEP_VALUE;
    return op_is_jump(op) || op == OP_POP || op == OP_STORE_VALUE || op == OP_LEAVE;
}

/* Whether the input is among the operands of a condition, a switch or a call. */
static bool is_given_input(const struct listing *listing, size_t index, struct input input)
{
    for (size_t at = index; at-- > 0 && index - at <= MAX_TEST_LENGTH && !ends_statement(listing, at);)
        if (gives_input(listing, at, input))
            return true;
    return false;
}

/* Whether a branch of the condition leaves the loop, or begins by setting a flag, as `done = true` does. */
static bool may_end_loop(const struct listing *listing, struct loop loop, size_t condition, bool has_exit)
{
    size_t target = listing->code[condition].operand;
    if (loop_is_outside(loop, target) || condition == loop.last)
        return true;
    if (target > condition && loop_leaves_at(listing, loop, target - 1))
        return true;
    size_t value = op_at(listing, condition + 1) == OP_LOAD_OBJECT ? condition + 2 : condition + 1;
    return has_exit && op_at(listing, value) == OP_CONSTANT && op_at(listing, value + 1) == OP_STORE_VALUE;
}

bool loop_ends_on_input(const struct listing *listing, struct loop loop, size_t call)
{
    struct input input = input_of(listing, call);
    bool has_exit = false;
    bool leaves = false;
    for (size_t i = loop.first; i <= loop.last; i++) {
        has_exit |= op_is_condition(op_at(listing, i)) && loop_is_outside(loop, listing->code[i].operand);
        leaves |= loop_leaves_at(listing, loop, i);
    }
    for (size_t i = loop.first; i <= loop.last; i++) {
        enum op op = op_at(listing, i);
        if (op == OP_SWITCH && leaves && is_given_input(listing, i, input))
            return true;
        if (op_is_condition(op) && is_given_input(listing, i, input) &&
            may_end_loop(listing, loop, i, has_exit))
            return true;
    }
    return false;
}

bool runs_input(const struct listing *listing, size_t call)
{
    struct input input = input_of(listing, call);
    for (size_t i = 0; i < listing->count; i++)
        if (listing->callees[i].runs_task && is_given_input(listing, i, input))
            return true;
    return false;
}

bool makes_receiver(const struct listing *listing, size_t call)
{
    size_t receiver = receiver_of_fetch(listing, call);
    if (op_at(listing, receiver) != OP_LOAD_OBJECT)
        return false;
    for (size_t i = 0; i < call; i++) {
        size_t store = after_casts(listing, i);
        const struct callee *callee = &listing->callees[i]; /* a constructor is void */
        if (op_at(listing, i) == OP_CALL && (callee->is_void || callee->has_arguments) &&
            op_at(listing, store) == OP_STORE_OBJECT &&
            listing->code[store].operand == listing->code[receiver].operand)
            return true;
    }
    return false;
}
