#include "jvmti/bytecode/loops.h"

/* A loop that primes its input does so within this many instructions of its start and of its end. */
enum { PRIMING_DISTANCE = 5 };

bool loop_leaves_at(const struct listing *listing, struct loop loop, size_t index)
{
    enum op op = op_at(listing, index);
    if (op == OP_GOTO)
        return loop_is_outside(loop, listing->code[index].operand);
    return op == OP_LEAVE || op == OP_RETURN_VALUE;
}

/* Whether the condition decides that the loop ends: it jumps out, is the last jump back, or skips a short
 * statement that leaves, as in `if (done) return result`. */
static bool is_exit(const struct listing *listing, struct loop loop, size_t condition)
{
    size_t target = listing->code[condition].operand;
    if (loop_is_outside(loop, target) || condition == loop.last)
        return true;
    return target > condition && target - condition <= 4 && loop_leaves_at(listing, loop, target - 1);
}

/* Whether the condition compares only fields and constants, as in `state == RUNNING` or `interval > 0`. */
static bool tests_only_fields(const struct listing *listing, size_t condition)
{
    enum op op = op_at(listing, condition);
    size_t at = condition - 1;
    bool has_two = op == OP_IF_ORDER || op_at(listing, at) == OP_COMPARE || op_at(listing, at) == OP_CONSTANT;
    if (op_at(listing, at) == OP_COMPARE)
        at--;
    if (op_at(listing, at) == OP_CONSTANT)
        return op_at(listing, at - 1) == OP_LOAD_FIELD;
    if (op_at(listing, at) != OP_LOAD_FIELD)
        return false;
    while (op_at(listing, at) == OP_LOAD_FIELD || op_at(listing, at) == OP_LOAD_OBJECT)
        at--;
    return has_two ? op_at(listing, at) == OP_CONSTANT : op != OP_IF_NULL && op != OP_IF_NOT_NULL;
}

static enum loop_kind kind_by_exit(const struct listing *listing, size_t condition)
{
    enum op op = op_at(listing, condition);
    enum op before = op_at(listing, condition - 1);
    enum callee_role role = role_at(listing, condition - 1);
    if (tests_only_fields(listing, condition))
        return LOOP_ON_FLAG;
    if (op == OP_IF_ORDER || role == CALLEE_HAS_NEXT)
        return LOOP_COUNTED;
    if (op == OP_IF_ORDER_ZERO && (before == OP_COMPARE || before == OP_LOAD_NUMBER))
        return LOOP_COUNTED;
    /* `while (isRunning())`, `while (!stop.await(1, SECONDS))` */
    if (op == OP_IF_EQUAL && (role == CALLEE_FLAG || role == CALLEE_WAIT))
        return LOOP_ON_FLAG;
    return LOOP_ON_DATA;
}

/* Whether the exit is taken when a variable, or what a fetch has returned, is not null. A field or an
 * atomic's value is rather a request to stop. */
static bool exits_on_result(const struct listing *listing, struct loop loop, size_t condition)
{
    enum op exiting = loop_is_outside(loop, listing->code[condition].operand) ? OP_IF_NOT_NULL : OP_IF_NULL;
    if (op_at(listing, condition) != exiting)
        return false;
    size_t at = condition - 1;
    while (at > loop.first && (op_at(listing, at) == OP_KEEP_VALUE || op_at(listing, at) == OP_STORE_OBJECT ||
                               op_at(listing, at) == OP_LOAD_OBJECT))
        at--;
    if (op_at(listing, at) == OP_CALL)
        return role_at(listing, at) == CALLEE_FETCH || role_at(listing, at) == CALLEE_GET;
    return op_at(listing, condition - 1) == OP_LOAD_OBJECT;
}

static enum loop_kind kind_of(const struct listing *listing, struct loop loop)
{
    enum loop_kind kind = LOOP_UNENDING;
    for (size_t i = loop.first; i <= loop.last; i++) {
        if (!op_is_condition(op_at(listing, i)) || !is_exit(listing, loop, i))
            continue;
        enum loop_kind by_exit = kind_by_exit(listing, i);
        /* Only the loop's own test makes it counted. `if (errors > 10) break` does not. */
        if (by_exit == LOOP_COUNTED && !loop_is_outside(loop, listing->code[i].operand) && i != loop.last)
            by_exit = LOOP_ON_DATA;
        if (exits_on_result(listing, loop, i))
            by_exit = LOOP_RETRY;
        if (by_exit < kind)
            kind = by_exit;
    }
    return kind;
}

bool loop_ends_on_fields(const struct listing *listing, struct loop loop)
{
    for (size_t i = loop.first; i <= loop.last; i++) {
        if (!op_is_condition(op_at(listing, i)) || !is_exit(listing, loop, i))
            continue;
        bool exits_on_null_field = op_at(listing, i - 1) == OP_LOAD_FIELD &&
                                   op_at(listing, i) == OP_IF_NULL &&
                                   loop_is_outside(loop, listing->code[i].operand);
        if (!exits_on_null_field && kind_by_exit(listing, i) != LOOP_ON_FLAG)
            return false;
    }
    return true;
}

/* Whether the instructions make a call for its effect, other than to wait or to lock. In `while (step())`,
 * the work is in the call that we ask about. */
static bool works(const struct listing *listing, struct loop loop, size_t call)
{
    for (size_t i = loop.first; i <= loop.last; i++) {
        enum callee_role role = role_at(listing, i);
        bool may_work =
            role == CALLEE_OTHER || role == CALLEE_OUTPUT || role == CALLEE_ADD || role == CALLEE_PUT;
        if (op_at(listing, i) == OP_CALL && may_work &&
            (i == call || listing->callees[i].is_void || op_at(listing, i + 1) == OP_POP))
            return true;
    }
    return false;
}

/* An exception handler comes after a goto, and is no part of the round. */
static bool works_after(const struct listing *listing, struct loop loop, size_t call)
{
    struct loop rest = {call + 1, call + 1};
    while (rest.last < loop.last && op_at(listing, rest.last) != OP_GOTO)
        rest.last++;
    return works(listing, rest, call);
}

static bool runs_tasks(const struct listing *listing, struct loop loop)
{
    for (size_t i = loop.first; i <= loop.last; i++)
        if (listing->callees[i].runs_task)
            return true;
    return false;
}

/* Whether the instruction is the last jump back to its target. */
static bool ends_loop(const struct listing *listing, size_t index)
{
    uint16_t target = listing->code[index].operand;
    if (!op_is_jump(op_at(listing, index)) || target > index)
        return false;
    for (size_t i = index + 1; i < listing->count; i++)
        if (op_is_jump(op_at(listing, i)) && listing->code[i].operand == target)
            return false;
    return true;
}

/* Whether one of the few instructions before `end` calls the same method as `call`. */
static bool same_call_before(const struct listing *listing, size_t end, size_t call)
{
    for (size_t i = end; i-- > 0 && end - i <= PRIMING_DISTANCE;)
        if (op_at(listing, i) == OP_CALL && listing->code[i].operand == listing->code[call].operand)
            return true;
    return false;
}

static bool primes(const struct listing *listing, struct loop loop, size_t call)
{
    bool is_near = (call < loop.first ? loop.first : loop.last) - call <= PRIMING_DISTANCE;
    return is_near && same_call_before(listing, loop.first, call) &&
           same_call_before(listing, loop.last, call);
}

struct loops_around loops_around(const struct listing *listing, size_t call)
{
    struct loops_around found = {0};
    for (size_t last = call; last < listing->count; last++) { /* inner loops end first */
        struct loop loop = {listing->code[last].operand, last};
        if (!ends_loop(listing, last))
            continue;
        bool is_primed = primes(listing, loop, call);
        if (loop_is_outside(loop, call) && !is_primed)
            continue;
        enum loop_kind kind = kind_of(listing, loop);
        if (found.kind == LOOP_NONE)
            found.in_counted = kind == LOOP_COUNTED;
        bool loop_works = works(listing, loop, call);
        /* A loop that only waits is part of the loop around it, whatever ends either. */
        if (kind >= found.kind || (kind >= LOOP_ON_DATA && loop_works && !found.works)) {
            found.kind = kind;
            found.works = loop_works;
            found.works_after = works_after(listing, loop, call);
            found.runs_tasks = runs_tasks(listing, loop);
            found.loop = loop;
        }
        found.round_start = is_primed ? call : loop.first;
    }
    return found;
}
