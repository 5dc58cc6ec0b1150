/* Reads a method's bytecode to find the context of one call in it. */
#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/bytecode/loop_input.h"
#include "jvmti/jvm.h"

/* The JIT compilers refuse methods above 8,000 bytes, so few are that long. */
enum { MAX_CODE_BYTES = 8192 };

/* What has happened on every path to an instruction. UNREACHED has all bits, so paths join by `&`. */
enum { FETCHED = 1, READ = 2, LOCKED = 4, UNREACHED = 0xff };

struct buffers {
    uint8_t bytes[MAX_CODE_BYTES];
    struct instruction code[MAX_CODE_BYTES];
    struct callee callees[MAX_CODE_BYTES];
    uint8_t done[MAX_CODE_BYTES];
};

/* A getter whose result is compared with special values, as in `task = node.getTask(); if (task == WAITING)`,
 * gives a state and not an input. */
static bool fetches(const struct listing *listing, size_t index)
{
    if (role_at(listing, index) != CALLEE_GET)
        return role_at(listing, index) == CALLEE_FETCH;
    size_t next = index + 1;
    while (next < listing->count && op_at(listing, next) != OP_CALL && !op_is_jump(op_at(listing, next)))
        next++;
    return op_at(listing, next) != OP_IF_EQUAL;
}

/* Whether the condition tests what a fetch has just returned, as in `x = queue.poll(); if (x == null)`. */
static bool tests_fetched(const struct listing *listing, size_t condition)
{
    size_t at = condition - 1;
    while (op_at(listing, at) == OP_KEEP_VALUE || op_at(listing, at) == OP_STORE_OBJECT ||
           op_at(listing, at) == OP_LOAD_OBJECT || op_at(listing, at) == OP_UNLOCK)
        at--;
    return fetches(listing, at);
}

static uint8_t after_instruction(const struct listing *listing, size_t index, uint8_t done)
{
    enum callee_role role = role_at(listing, index);
    if (op_at(listing, index) == OP_LOCK || role == CALLEE_LOCK)
        return done | LOCKED;
    if (op_at(listing, index) == OP_UNLOCK || role == CALLEE_UNLOCK)
        return done & (uint8_t)~LOCKED;
    if (fetches(listing, index))
        return done | FETCHED;
    return role == CALLEE_READ ? done | READ : done;
}

/* Follows all forward paths to the call. An instruction that no jump leads to is a case of the last switch,
 * or else an exception handler, which we take to continue the code before it. */
static uint8_t done_before(const struct listing *listing, size_t round_start, size_t call, uint8_t *done)
{
    memset(done, UNREACHED, call + 1);
    uint8_t if_unreached = 0;
    bool in_switch = false;
    for (size_t i = 0; i < call; i++) {
        uint8_t state = after_instruction(listing, i, done[i] == UNREACHED ? if_unreached : done[i]);
        if (i < round_start)
            state &= LOCKED;
        enum op op = op_at(listing, i);
        uint8_t if_null = state;
        if ((op == OP_IF_NULL || op == OP_IF_NOT_NULL) && tests_fetched(listing, i))
            if_null &= (uint8_t)~FETCHED;
        size_t target = listing->code[i].operand;
        if (op_is_jump(op) && target > i && target <= call)
            done[target] &= op == OP_IF_NULL ? if_null : state;
        if (op != OP_GOTO && op != OP_SWITCH && op != OP_LEAVE && op != OP_RETURN_VALUE)
            done[i + 1] &= op == OP_IF_NOT_NULL ? if_null : state;
        if (op == OP_SWITCH || !in_switch)
            if_unreached = state;
        in_switch |= op == OP_SWITCH;
    }
    return done[call] == UNREACHED ? if_unreached : done[call];
}

static bool returns_value(const struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        if (op_at(listing, i) == OP_RETURN_VALUE && op_at(listing, i - 1) != OP_NULL)
            return true;
    return false;
}

static bool is_only_call(const struct listing *listing, size_t call)
{
    for (size_t i = 0; i < listing->count; i++)
        if (i != call && op_at(listing, i) == OP_CALL && role_at(listing, i) != CALLEE_FLAG)
            return false;
    return true;
}

static bool adds(const struct listing *listing, size_t index)
{
    return role_at(listing, index) == CALLEE_ADD || role_at(listing, index) == CALLEE_PUT;
}

static size_t next_call(const struct listing *listing, size_t call)
{
    size_t next = call + 1;
    while (next < listing->count && op_at(listing, next) != OP_CALL)
        next++;
    return next;
}

static bool then_fetches(const struct listing *listing, size_t call)
{
    for (size_t i = call + 1; i < listing->count; i++)
        if (role_at(listing, i) == CALLEE_OUTPUT || role_at(listing, i) == CALLEE_PUT)
            return false;
    return fetches(listing, next_call(listing, call));
}

/* Whether the next statement is this.stop() or the like. Local variable 0 is `this`, unless the method is
 * static. */
static bool then_stops(const struct listing *listing, size_t call)
{
    return op_at(listing, call + 1) == OP_LOAD_OBJECT && listing->code[call + 1].operand == 0 &&
           op_at(listing, call + 2) == OP_CALL && listing->callees[call + 2].stops;
}

/* The call whose object is on the stack just before this instruction, or listing->count. */
static size_t call_before(const struct listing *listing, size_t index)
{
    size_t at = index - 1;
    while (op_at(listing, at) == OP_KEEP_VALUE)
        at--;
    return op_at(listing, at) == OP_CALL && listing->callees[at].returns_object ? at : listing->count;
}

/* Whether the instructions that set up `call` load what `source` has returned, or follow it directly. */
static bool takes_result_of(const struct listing *listing, size_t call, size_t source)
{
    size_t store = source + 1;
    while (op_at(listing, store) == OP_KEEP_VALUE)
        store++;
    for (size_t at = call - 1; at >= store; at--) {
        enum op op = op_at(listing, at);
        if (op == OP_LOAD_OBJECT && op_at(listing, store) == OP_STORE_OBJECT &&
            listing->code[at].operand == listing->code[store].operand)
            return true;
        if (op != OP_LOAD_OBJECT && op != OP_LOAD_FIELD && op != OP_LOAD_NUMBER && op != OP_CONSTANT)
            return false;
    }
    return call_before(listing, call) == source;
}

/* A call with a name of its own, which may give the loop its next piece of work. */
static bool may_give_input(const struct listing *listing, size_t index)
{
    enum callee_role role = role_at(listing, index);
    return op_at(listing, index) == OP_CALL && listing->callees[index].returns_object &&
           (role == CALLEE_OTHER || role == CALLEE_FETCH || role == CALLEE_GET || role == CALLEE_READ);
}

static bool uses_input(const struct listing *listing, size_t round_start, size_t call)
{
    for (size_t source = round_start; source < call; source++)
        if (may_give_input(listing, source) && takes_result_of(listing, call, source))
            return true;
    return false;
}

static bool gets_input(const struct listing *listing, size_t call)
{
    if (!may_give_input(listing, call) || listing->callees[call].has_arguments)
        return false;
    size_t next = next_call(listing, call);
    return next < listing->count && listing->callees[next].is_void && takes_result_of(listing, next, call);
}

static bool is_same(const struct listing *listing, size_t a, size_t b)
{
    return a < listing->count && b < listing->count && listing->code[a].op == listing->code[b].op &&
           listing->code[a].operand == listing->code[b].operand;
}

/* Looks for `x = pool.take(); ... pool.put(x)`. */
static bool gives_back(const struct listing *listing, size_t call)
{
    size_t source = receiver_of_fetch(listing, call);
    size_t store = op_at(listing, call + 1) == OP_KEEP_VALUE ? call + 2 : call + 1;
    enum op source_op = op_at(listing, source);
    if (op_at(listing, store) != OP_STORE_OBJECT ||
        (source_op != OP_LOAD_FIELD && source_op != OP_LOAD_OBJECT))
        return false;
    size_t skipped_until = 0; /* a scheduler puts a task back only if it is unfinished */
    for (size_t i = store + 1; i < listing->count; i++) {
        enum op op = op_at(listing, i);
        size_t target = listing->code[i].operand;
        if (op_is_condition(op) && op != OP_IF_NULL && op != OP_IF_NOT_NULL && target > skipped_until)
            skipped_until = target;
        if (op == OP_GOTO && i + 1 == skipped_until && target > skipped_until)
            skipped_until = target; /* the else branch */
        if (i >= skipped_until && adds(listing, i) && is_same(listing, i - 2, source) &&
            op_at(listing, i - 1) == OP_LOAD_OBJECT &&
            listing->code[i - 1].operand == listing->code[store].operand)
            return true;
    }
    return false;
}

/* Whether the instruction stores a reference into a field. */
static bool stores_reference(const struct listing *listing, size_t index)
{
    enum op source = op_at(listing, index - 1);
    return op_at(listing, index) == OP_STORE_VALUE &&
           (source == OP_NULL || source == OP_LOAD_OBJECT || call_before(listing, index) < listing->count);
}

/* In `while (line != null) line = in.readLine()`, the field is the input. So the loop may set no such field.
 */
static bool ends_on_state(const struct listing *listing, const struct loops_around *loops)
{
    if (loops->kind == LOOP_NONE)
        return false;
    for (size_t i = loops->loop.first; i <= loops->loop.last; i++)
        if (stores_reference(listing, i))
            return false;
    return loop_ends_on_fields(listing, loops->loop);
}

static struct call_context context_of(const struct listing *listing, size_t call, uint8_t *buffer)
{
    struct loops_around loops = loops_around(listing, call);
    uint8_t done = done_before(listing, loops.round_start, call, buffer);
    bool ends_on_input = loops.kind != LOOP_NONE && loop_ends_on_input(listing, loops.loop, call);
    struct call_context context = {
        .is_known = true,
        .loop = (uint8_t)loops.kind,
        .loop_works = loops.works,
        .then_works = loops.works_after,
        .ends_on_input = ends_on_input,
        .ends_on_state = ends_on_state(listing, &loops),
        .pumps = loops.kind == LOOP_ON_DATA && loops.runs_tasks && !ends_on_input,
        .result_ends_loop = ends_on_input && op_at(listing, call + 1) == OP_IF_EQUAL,
        .runs_input = runs_input(listing, call),
        .makes_queue = makes_receiver(listing, call),
        .in_counted = loops.in_counted,
        .returns_value = returns_value(listing),
        .has_arguments = listing->callees[call].has_arguments,
        .after_fetch = done & FETCHED,
        .after_read = done & READ,
        .is_only_call = is_only_call(listing, call),
        .on_shutdown = role_at(listing, call - 1) == CALLEE_FLAG,
        .drops_result = op_at(listing, call + 1) == OP_POP,
        .holds_lock = done & LOCKED,
        .then_adds = adds(listing, next_call(listing, call)),
        .then_fetches = then_fetches(listing, call),
        .then_stops = then_stops(listing, call),
        .gets_input = loops.kind >= LOOP_ON_DATA && gets_input(listing, call),
        .uses_input = loops.kind >= LOOP_ON_DATA && uses_input(listing, loops.round_start, call),
        .gives_back = gives_back(listing, call),
    };
    for (size_t i = loops.round_start; i < call; i++) {
        enum callee_role role = role_at(listing, i);
        context.after_wait |= role == CALLEE_WAIT || role == CALLEE_FETCH || role == CALLEE_GET;
        context.after_rename |= role == CALLEE_RENAME;
        context.after_output |= role == CALLEE_OUTPUT || role == CALLEE_PUT;
    }
    return context;
}

static bool read_listing(const struct method *method, struct buffers *buffers, struct listing *listing)
{
    if (!safe_read(method->code, buffers->bytes, method->code_size))
        return false;
    size_t count = bytecode_decode(buffers->bytes, method->code_size, buffers->code);
    for (size_t i = 0; i < count; i++) {
        buffers->callees[i] = (struct callee){0};
        if (buffers->code[i].op == OP_CALL &&
            !callee_read(method, buffers->code[i].operand, &buffers->callees[i]))
            return false;
    }
    *listing = (struct listing){.code = buffers->code, .callees = buffers->callees, .count = count};
    return count > 0;
}

struct call_context jvm_call_context(const struct jvm_call_site *site)
{
    struct call_context context = {0};
    struct method method;
    if (!site->method || !method_read(site->method, &method) || method.code_size > MAX_CODE_BYTES)
        return context;
    struct buffers *buffers = oom_check(malloc(sizeof *buffers));
    struct listing listing;
    if (buffers && read_listing(&method, buffers, &listing)) {
        size_t call = bytecode_find(listing.code, listing.count, site->bci);
        if (call < listing.count)
            context = context_of(&listing, call, buffers->done);
        context.then_stops &= !method_is_static(site->method);
    }
    free(buffers);
    return context;
}
