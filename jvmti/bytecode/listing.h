/* A method's instructions, with what each call calls. */
#pragma once

#include "jvmti/bytecode/callee.h"
#include "jvmti/bytecode/decode.h"

struct listing {
    const struct instruction *code;
    const struct callee *callees; /* by instruction; zero for one that is no call */
    size_t count;
};

/* OP_OTHER outside the method, so that callers may look before the first instruction and after the last. */
static inline enum op op_at(const struct listing *listing, size_t index)
{
    return index < listing->count ? listing->code[index].op : OP_OTHER;
}

static inline enum callee_role role_at(const struct listing *listing, size_t index)
{
    return index < listing->count ? listing->callees[index].role : CALLEE_OTHER;
}

/* The instruction that loads the queue of a take(). A call with arguments is taken to be poll(timeout, unit).
 */
static inline size_t receiver_of_fetch(const struct listing *listing, size_t call)
{
    return call - (listing->callees[call].has_arguments ? 3 : 1);
}
