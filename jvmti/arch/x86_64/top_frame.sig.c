/* A frame is well formed only at a call. At any other instruction the caller has to be guessed. A guess
 * counts only if its call instruction matches the callee, and its frames lead to the root. */
#include "jvmti/unwind/top_frame.h"

#include "jvmti/arch/safe_read.h"
#include "jvmti/arch/x86_64/calls.h"
#include "jvmti/arch/x86_64/context.h"
#include "jvmti/hotspot/method.h"
#include "jvmti/unwind/java.h"
#include "jvmti/unwind/java_call.h"
#include "jvmti/unwind/native.h"

enum {
    WORD = 8,
    MAX_ARGUMENT_BYTES = 4096, /* that an adapter or a method's entry puts on the stack */
    MAX_PUSHED_BYTES = 4096,   /* that compiled code saves around a GC barrier */
    USUAL_PUSHED_BYTES = 48,   /* that compiled code pushes elsewhere */
    MAX_STUB_BYTES = 512,      /* of the frame of a stub that keeps no frame pointer */
};

/* The caller of code that has no frame yet, or none any more. */
static struct unwind_regs frameless_caller(struct walk *walk, const void *ucontext)
{
    uintptr_t sp = context_register(ucontext, REG_RSP);
    return (struct unwind_regs){
        .pc = walk_word(walk, sp), .sp = sp + WORD, .fp = context_register(ucontext, REG_RBP)};
}

/* Whether pc is between `push rbp` and `mov rbp, rsp`. */
static bool is_mid_enter(uintptr_t pc)
{
    return code_is(pc - 1, "\x55\x48\x8b\xec") || code_is(pc - 1, "\x55\x48\x89\xe5");
}

/* Whether pc is between `push rbp` and `sub rsp`, or between `add rsp` and `pop rbp`. */
static bool only_fp_is_pushed(uintptr_t pc, const struct blob *blob)
{
    uintptr_t body_bytes = blob->frame_bytes - 2 * (uintptr_t)WORD;
    return code_is(pc, "\x5d") || is_mid_enter(pc) ||
           (code_is(pc, "\x48\x83\xec") && safe_read_u8(pc + 3) == body_bytes) ||
           (code_is(pc, "\x48\x81\xec") && safe_read_u32(pc + 3) == body_bytes);
}

/* The bytes that the pop instructions at pc are about to take off the stack. */
static uintptr_t about_to_pop(uintptr_t pc)
{
    uintptr_t bytes = 0;
    for (; bytes < USUAL_PUSHED_BYTES; bytes += WORD) {
        if (code_is(pc, "\x41")) /* the prefix for r8 to r15 */
            pc++;
        if ((safe_read_u8(pc++) & 0xf8) != 0x58)
            break;
    }
    return bytes;
}

/* Walks from a compiled frame that is completely built. The code may have pushed more words below the frame,
 * so we try each number of them. pc is the end of an instruction. */
static bool walk_complete_frame(struct walk *walk, const struct blob *blob, uintptr_t pc, uintptr_t sp)
{
    uint32_t count = walk->stack->count;
    walk_add_compiled(walk, blob, blob->kind == BLOB_COMPILED ? FRAME_APPROX_PC : FRAME_NO_PC, pc);
    for (uintptr_t pushed = sp % FRAME_ALIGNMENT; pushed < MAX_PUSHED_BYTES; pushed += FRAME_ALIGNMENT) {
        struct unwind_regs caller = walk_caller(walk, sp + pushed + blob->frame_bytes);
        if (try_caller(walk, caller, blob, pushed <= USUAL_PUSHED_BYTES ? MATCH_POSSIBLE : MATCH_CERTAIN))
            return true;
        if (blob_at(caller.pc).kind == BLOB_COMPILED)
            break; /* skipping a true return address would lose a frame, unnoticed in a recursion */
    }
    walk->stack->count = count;
    walk->stack->truncated = false;
    return false;
}

/* Walks from compiled code or a native wrapper, whose pc may be in the prologue or the epilogue. */
static bool walk_compiled(struct walk *walk, const void *ucontext, const struct blob *blob)
{
    uintptr_t pc = context_pc(ucontext);
    uintptr_t sp = context_register(ucontext, REG_RSP);
    walk_add_compiled(walk, blob, FRAME_NO_PC, 0);
    if (sp % FRAME_ALIGNMENT != 0) { /* as when only the return address is there */
        struct unwind_regs caller = frameless_caller(walk, ucontext);
        if (blob_at(caller.pc).kind != BLOB_NONE)
            return try_caller(walk, caller, blob, MATCH_POSSIBLE);
    } else if (only_fp_is_pushed(pc, blob)) {
        return try_caller(walk, walk_caller(walk, words_from(sp, AT_FP_FRAME_END)), blob, MATCH_POSSIBLE);
    } else if (code_is(pc, "\x48\x89\x6c\x24") || code_is(pc, "\x48\x89\xac\x24")) { /* mov [rsp+n], rbp */
        uintptr_t offset = code_is(pc, "\x48\x89\x6c") ? safe_read_u8(pc + 4) : safe_read_u32(pc + 4);
        struct unwind_regs caller = walk_caller(walk, sp + blob->frame_bytes);
        if (sp + offset == caller.fp_slot) {
            caller = (struct unwind_regs){
                .pc = caller.pc, .sp = caller.sp, .fp = context_register(ucontext, REG_RBP)};
            return try_caller(walk, caller, blob, MATCH_POSSIBLE);
        }
    }
    walk->stack->count = 0;
    return walk_complete_frame(walk, blob, pc + 1, sp + about_to_pop(pc));
}

/* The last sp of the interpreted frame at fp, if that frame is in a call and ends near sp; else 0. */
static uintptr_t last_sp_near(struct walk *walk, uintptr_t sp, uintptr_t fp)
{
    uintptr_t last_sp = walk_word_at(walk, fp, AT_FP_LAST_SP);
    if ((intptr_t)last_sp < 0)
        last_sp = fp + last_sp * WORD; /* JDK 22 and later store it in words from fp */
    return last_sp + MAX_ARGUMENT_BYTES < sp || last_sp > sp + MAX_ARGUMENT_BYTES ? 0 : last_sp;
}

/* Whether a guessed caller's frame would overlap the interpreted frame at its fp. A stale return address
 * among the arguments can lead to the root through such a frame. */
static bool overlaps_interpreted(struct walk *walk, const struct unwind_regs *caller, uintptr_t sp)
{
    uintptr_t last_sp = last_sp_near(walk, sp, caller->fp);
    return last_sp && last_sp < caller->fp && caller->sp + blob_at(caller->pc).frame_bytes > last_sp;
}

/* Walks from the interpreted frame at fp, if that frame is making the current call: no compiled frame may lie
 * below it. */
static bool try_interpreted_caller(struct walk *walk, uintptr_t sp, uintptr_t fp)
{
    uintptr_t last_sp = last_sp_near(walk, sp, fp);
    if (!last_sp)
        return false;
    for (uintptr_t slot = sp; slot < last_sp; slot += WORD)
        if (blob_at(walk_word(walk, slot)).kind == BLOB_COMPILED)
            return false;
    return walk_to_root(walk, (struct unwind_regs){.pc = layout.code.interpreter_begin, .sp = sp, .fp = fp});
}

/* Walks from an adapter, or from the entry or exit of an interpreted method. There the return address and the
 * caller's sp pass through registers: rax and r13 on entry, r13 and rbx on exit. We try each pair, and give
 * up if two different pairs lead to the root. */
static bool walk_between_frames(struct walk *walk, const void *ucontext)
{
    struct unwind_regs top = frameless_caller(walk, ucontext);
    uintptr_t sp = context_register(ucontext, REG_RSP);
    uintptr_t r13 = context_register(ucontext, REG_R13);
    uintptr_t rbx = context_register(ucontext, REG_RBX);
    uintptr_t rax = context_register(ucontext, REG_RAX);
    const struct {
        uintptr_t pc, sp;
    } guesses[] = {{top.pc, r13}, {rax, r13}, {top.pc, rbx}, {r13, rbx}, {top.pc, top.sp}};
    struct unwind_regs found = {0};
    for (size_t i = 0; i < sizeof guesses / sizeof *guesses; i++) {
        struct unwind_regs caller = {.pc = guesses[i].pc, .sp = guesses[i].sp, .fp = top.fp};
        if (in_interpreter(caller.pc) || caller.sp - sp > MAX_ARGUMENT_BYTES ||
            overlaps_interpreted(walk, &caller, sp))
            continue;
        if (!try_caller(walk, caller, NULL, MATCH_POSSIBLE))
            continue;
        walk->stack->count = 0;
        walk->stack->truncated = false;
        /* A register may be left over from an outer call, and lead to the root with one frame too few. An
         * entry frame is found by fp alone, so its sp may differ between guesses. */
        if (found.pc &&
            (found.pc != caller.pc || (found.sp != caller.sp && caller.pc != layout.code.call_stub_return)))
            return false;
        found = caller;
    }
    if (found.pc)
        return walk_to_root(walk, found);
    return try_interpreted_caller(walk, sp, top.fp);
}

static bool walk_interpreted(struct walk *walk, const void *ucontext)
{
    uintptr_t sp = context_register(ucontext, REG_RSP);
    uintptr_t fp = context_register(ucontext, REG_RBP);
    uintptr_t r13 = context_register(ucontext, REG_R13); /* the bytecode pointer, once the frame is built */
    if (is_mid_enter(context_pc(ucontext)))
        fp = sp;
    if (fp >= sp && words_from(fp, layout.jdk->bcp_at_fp) < sp) { /* the frame is being pushed */
        struct unwind_regs caller = walk_caller(walk, words_from(fp, AT_FP_FRAME_END));
        caller.sp = fp == sp ? r13 : walk_word_at(walk, fp, AT_FP_CALLER_SP);
        return try_caller(walk, caller, NULL, MATCH_POSSIBLE);
    }
    struct unwind_regs top = {.pc = context_pc(ucontext), .sp = sp, .fp = fp, .bcp = r13};
    bool is_in_call = walk_word_at(walk, fp, AT_FP_LAST_SP) != 0;
    if (!is_in_call && walk_to_root(walk, top))
        return true;
    return walk_between_frames(walk, ucontext);
}

/* Walks from the return address of a helper that Java code called, such as arraycopy or a GC barrier. */
static bool walk_from_helper_return(struct walk *walk, struct unwind_regs at)
{
    struct blob caller = blob_at(at.pc);
    if (caller.kind == BLOB_COMPILED || caller.kind == BLOB_WRAPPER) {
        if (arch_call_target(at.pc) == NO_CALL)
            return false;
        return walk_complete_frame(walk, &caller, at.pc, at.sp + about_to_pop(at.pc));
    }
    if (!in_interpreter(at.pc))
        return false;
    if (walk_word_at(walk, at.fp, AT_FP_LAST_SP))
        return try_interpreted_caller(walk, at.sp, at.fp);
    if (arch_call_target(at.pc) == NO_CALL)
        return false;
    return walk_to_root(walk, at);
}

/* The caller whose return address is in slot. If fp is below slot, it is the callee's own, and points to the
 * caller's. */
static struct unwind_regs caller_at_slot(struct walk *walk, uintptr_t slot, uintptr_t fp)
{
    return (struct unwind_regs){
        .pc = walk_word(walk, slot), .sp = slot + WORD, .fp = fp >= slot ? fp : walk_word(walk, fp)};
}

/* Whether fp is an interpreted frame's. Before a stub has built its frame and after it has removed it, rbp
 * often belongs to an interpreted frame, perhaps several calls up. */
static bool holds_method(struct walk *walk, uintptr_t fp)
{
    struct method method;
    return method_read(walk_word_at(walk, fp, AT_FP_METHOD), &method);
}

/* Walks from a stub. Stubs are written by hand, and each lays out its frame in its own way. But in all of
 * them, the first return address from a call to the stub is the true one. A stub that throws or resolves is
 * not called, but jumped to in place of a Java callee. Such a stub has a frame of a known size, or has not
 * built a frame yet. */
static bool walk_stub(struct walk *walk, struct unwind_regs at, const struct blob *stub, bool interrupted)
{
    /* A safepoint's stub is entered from any instruction, with an fp that may lead past some frames. */
    if (interrupted && blob_name_has(stub, "Safepoint"))
        return false;
    if (interrupted && at.sp % FRAME_ALIGNMENT != 0 &&
        walk_from_helper_return(walk, caller_at_slot(walk, at.sp, at.fp)))
        return true;
    if (interrupted && is_mid_enter(at.pc))
        at.fp = at.sp;
    if (at.fp - at.sp < MAX_PUSHED_BYTES) {
        struct unwind_regs caller = caller_at_slot(walk, at.fp + WORD, at.fp);
        bool own_frame = (at.fp - at.sp < stub->frame_bytes && !holds_method(walk, at.fp)) ||
                         blob_at(arch_call_target(caller.pc)).address == stub->address;
        if (own_frame && walk_from_helper_return(walk, caller))
            return true;
    }
    for (uintptr_t slot = at.sp; slot - at.sp < MAX_STUB_BYTES; slot += WORD) {
        struct unwind_regs caller = caller_at_slot(walk, slot, at.fp);
        if (blob_at(caller.pc).kind != BLOB_NONE &&
            blob_at(arch_call_target(caller.pc)).address == stub->address)
            return walk_from_helper_return(walk, caller);
    }
    return false;
}

bool walk_interrupted(struct walk *walk, const void *ucontext)
{
    struct unwind_regs top = arch_unwind_regs(ucontext);
    if (in_interpreter(top.pc))
        return walk_interpreted(walk, ucontext);
    struct blob blob = blob_at(top.pc);
    if (blob.kind == BLOB_NONE) {
        if (!native_walk(walk, &top, false))
            return false;
        blob = blob_at(top.pc);
        if (blob.kind == BLOB_STUB && !in_interpreter(top.pc))
            return walk_stub(walk, top, &blob, false);
        return walk_from_helper_return(walk, top);
    }
    if (blob.kind == BLOB_WRAPPER ||
        (blob.kind == BLOB_COMPILED && top.pc < blob_section(blob.address, &layout.nmethod.stubs)))
        return walk_compiled(walk, ucontext, &blob);
    if (blob.kind == BLOB_COMPILED || blob_name_has(&blob, "adapters"))
        return walk_between_frames(walk, ucontext);
    /* A stub that dispatches a call has no frame. */
    if (blob_name_has(&blob, "vtable") || blob_name_has(&blob, "InlineCache") ||
        blob_name_has(&blob, "nmethod"))
        return try_caller(walk, frameless_caller(walk, ucontext), NULL, MATCH_POSSIBLE);
    return walk_stub(walk, top, &blob, true);
}

/* HotSpot stores the anchor's sp last. */
bool anchor_may_be_half_set(const void *ucontext)
{
    (void)ucontext;
    return false;
}
