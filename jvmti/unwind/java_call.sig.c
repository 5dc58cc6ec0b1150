#include "jvmti/unwind/java_call.h"

#include "jvmti/unwind/java.h"

/* Whether the Java call that returns to pc can have led to callee. */
static enum call_match match_java_call(uintptr_t pc, const struct blob *callee)
{
    if (in_interpreter(pc) || pc == layout.code.call_stub_return)
        return MATCH_POSSIBLE;
    struct blob caller = blob_at(pc);
    if (caller.kind == BLOB_NONE)
        return MATCH_IMPOSSIBLE;
    if (caller.kind != BLOB_COMPILED || blob_is_deopt_handler(&caller, pc))
        return MATCH_POSSIBLE;
    struct blob target = blob_at(arch_call_target(pc));
    if (target.kind == BLOB_NONE)
        return MATCH_IMPOSSIBLE;
    if (target.kind == BLOB_STUB)
        return MATCH_POSSIBLE; /* a stub that dispatches the call */
    if (callee && safe_read_word(target.address + layout.nmethod.method) ==
                      safe_read_word(callee->address + layout.nmethod.method))
        return MATCH_CERTAIN;
    /* A call to the caller's own stub section leads to the interpreter, and from there perhaps to an on-stack
     * replacement. */
    bool own_stub = target.address == caller.address &&
                    arch_call_target(pc) >= blob_section(caller.address, &layout.nmethod.stubs);
    return own_stub ? MATCH_POSSIBLE : MATCH_IMPOSSIBLE;
}

bool try_caller(struct walk *walk, struct unwind_regs caller, const struct blob *callee,
                enum call_match needed)
{
    if (match_java_call(caller.pc, callee) < needed)
        return false;
    return walk_to_root(walk, caller);
}
