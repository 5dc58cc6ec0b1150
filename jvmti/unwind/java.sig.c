#include "jvmti/unwind/java.h"

#include <string.h>

#include "jvmti/arch/arch.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/unwind/frame_monitors.h"
#include "jvmti/unwind/native.h"
#include "jvmti/unwind/stack_chunk.h"

/* Each step_* function adds the frame at `at`, and moves `at` on to the caller. */
enum step_result { STEP_CONTINUE, STEP_DONE, STEP_BROKEN };

struct unwind_regs walk_anchor(struct walk *walk, const struct jvm_frame_anchor *anchor)
{
    uintptr_t pc = anchor->pc ? anchor->pc : walk_return_address(walk, anchor->sp, BELOW_SP_RETURN_PC);
    return (struct unwind_regs){.pc = pc, .sp = anchor->sp, .fp = anchor->fp, .from_anchor = true};
}

struct unwind_regs walk_caller(struct walk *walk, uintptr_t sp)
{
    return (struct unwind_regs){.pc = walk_return_address(walk, sp, BELOW_SP_RETURN_PC),
                                .sp = sp,
                                .fp_slot = words_from(sp, BELOW_SP_SAVED_FP)};
}

/* The frame's fp, or 0 if that does not lie in the stack above the frame's sp. */
static uintptr_t frame_pointer(struct walk *walk, const struct unwind_regs *at)
{
    uintptr_t fp = at->fp_slot ? walk_word(walk, at->fp_slot) : at->fp;
    return fp >= at->sp && fp < walk->high ? fp : 0;
}

static enum step_result step_interpreted(struct walk *walk, struct unwind_regs *at)
{
    enum { MAX_OVERLAP_BYTES = 1 << 19 }; /* the largest expression stack */
    uintptr_t fp = frame_pointer(walk, at);
    walk_note_place(walk, (struct frame_place){.base = fp});
    if (!walk_add_interpreted(walk, fp, at->bcp))
        return STEP_BROKEN;
    if (walk->stack->monitor)
        find_monitor_in_interpreted(walk, fp);
    *at = (struct unwind_regs){.pc = walk_return_address(walk, fp, AT_FP_RETURN_PC),
                               .sp = walk_word_at(walk, fp, AT_FP_CALLER_SP),
                               .fp_slot = words_from(fp, AT_FP_SAVED_FP)};
    if (INTERPRETED_FRAMES_OVERLAP && at->sp <= fp && fp - at->sp < MAX_OVERLAP_BYTES &&
        in_interpreter(at->pc))
        at->sp = words_from(fp, AT_FP_FRAME_END);
    return at->sp > fp ? STEP_CONTINUE : STEP_BROKEN;
}

/* Steps over native code that called Java code. saved is the address at which that call saved the anchor of
 * the older Java frames, if there are any. */
static enum step_result step_over_native(struct walk *walk, struct unwind_regs *at, uintptr_t saved)
{
    if (saved <= at->sp || saved >= walk->high || saved % sizeof saved != 0)
        return STEP_BROKEN;
    struct jvm_frame_anchor anchor = {.sp = walk_word(walk, saved + layout.anchor.sp)};
    if (!anchor.sp)
        return STEP_DONE;
    if (walk->stack->native) {
        uintptr_t fp = frame_pointer(walk, at); /* entry frames and upcall stubs both have an fp */
        native_walk(walk,
                    &(struct unwind_regs){.pc = walk_return_address(walk, fp, AT_FP_RETURN_PC),
                                          .sp = words_from(fp, AT_FP_FRAME_END),
                                          .fp = walk_word_at(walk, fp, AT_FP_SAVED_FP)},
                    /* at_call: */ true);
    }
    anchor.pc = walk_word(walk, saved + layout.anchor.pc);
    anchor.fp = walk_word(walk, saved + layout.anchor.fp);
    *at = walk_anchor(walk, &anchor);
    return STEP_CONTINUE;
}

static enum step_result step_compiled(struct walk *walk, struct unwind_regs *at, const struct blob *blob)
{
    walk_note_place(walk, (struct frame_place){.base = at->sp, .fp_slot = at->fp_slot});
    walk_add_called(walk, blob, at->pc, at->sp);
    if (walk->stack->monitor)
        find_monitor_in_compiled(walk, at);
    *at = walk_caller(walk, at->sp + blob->frame_bytes);
    return STEP_CONTINUE;
}

static enum step_result step_wrapper(struct walk *walk, struct unwind_regs *at, const struct blob *blob)
{
    /* A wrapper that we reach from a Java callee, and not from a frame anchor, is a continuation's entry. */
    if (!at->from_anchor)
        walk->stack->in_continuation = true;
    if (walk->virtual_thread && !at->from_anchor)
        return STEP_DONE; /* the carrier's frames follow */
    walk_add_compiled(walk, blob, FRAME_NO_PC, 0);
    /* Continuation.enterSpecial is the only wrapper to which Java code returns. Its callee's arguments may
     * have moved its sp, so we go by its fp. */
    if (at->from_anchor)
        *at = walk_caller(walk, at->sp + blob->frame_bytes);
    else
        *at = walk_caller(walk, words_from(frame_pointer(walk, at), AT_FP_FRAME_END));
    return STEP_CONTINUE;
}

static enum step_result step_stub(struct walk *walk, struct unwind_regs *at, const struct blob *blob)
{
    bool upcall = blob_name_has(blob, "upcall") || blob_name_has(blob, "Upcall");
    if (upcall && layout.blob.upcall_anchor != VM_ABSENT)
        return step_over_native(walk, at, at->sp + safe_read_u32(blob->address + layout.blob.upcall_anchor));
    /* After an upcall stub, the older frames lie beyond native code. After a continuation stub, they are in
     * the heap, where a virtual thread left them. */
    bool in_heap = walk->stack->count > 0 && blob_name_has(blob, "continuation");
    walk->stack->in_continuation |= in_heap;
    if (in_heap && walk->virtual_thread)
        return stack_chunks_walk(walk, walk->virtual_thread) ? STEP_DONE : STEP_BROKEN;
    if (upcall || in_heap) {
        walk_add(walk, gap_frame(upcall ? NATIVE_GAP : VIRTUAL_THREAD_GAP));
        return STEP_DONE;
    }
    if (!at->from_anchor)
        return STEP_BROKEN; /* no other stub calls Java code */
    *at = walk_caller(walk, at->sp + blob->frame_bytes);
    return STEP_CONTINUE;
}

static enum step_result step(struct walk *walk, struct unwind_regs *at)
{
    if (at->pc == layout.code.call_stub_return) {
        uintptr_t wrapper = walk_word_at(walk, frame_pointer(walk, at), AT_FP_CALL_WRAPPER);
        return step_over_native(walk, at, wrapper + layout.anchor.in_call_wrapper);
    }
    if (in_interpreter(at->pc))
        return step_interpreted(walk, at);
    struct blob blob = blob_at(at->pc);
    switch (blob.kind) {
    case BLOB_COMPILED:
        return step_compiled(walk, at, &blob);
    case BLOB_WRAPPER:
        return step_wrapper(walk, at, &blob);
    case BLOB_STUB:
        return step_stub(walk, at, &blob);
    default:
        return STEP_BROKEN;
    }
}

/* If the walk has reached the earlier walk's prefix, copies that prefix's part of the fingerprint and returns
 * true. The caller later checks that those words are unchanged, along with all the others. */
static bool reuse_prefix(struct walk *walk, const struct unwind_regs *at)
{
    const struct jvm_fingerprint *earlier = walk->earlier;
    if (!earlier || at->sp != earlier->prefix.sp || at->pc != earlier->prefix.pc ||
        at->fp_slot != earlier->prefix.fp_slot)
        return false;
    struct jvm_fingerprint *fingerprint = walk->fingerprint;
    uint32_t count = earlier->count - earlier->prefix.first_word;
    if (fingerprint->count + count > walk->stack->capacity * JVM_FINGERPRINT_WORDS_PER_FRAME)
        return false;
    memcpy(fingerprint->words + fingerprint->count, earlier->words + earlier->prefix.first_word,
           count * sizeof *fingerprint->words);
    fingerprint->prefix = earlier->prefix;
    fingerprint->prefix.first_word = fingerprint->count;
    fingerprint->count += count;
    fingerprint->hash += earlier->prefix.hash;
    walk->stack->on_prefix = true;
    return true;
}

/* Begins a new prefix here, if this frame is far enough from the leaf. Until end_prefix, the prefix's hash
 * and the stack's prefix_count describe the frames above the prefix. */
static void begin_prefix(struct walk *walk, const struct unwind_regs *at)
{
    struct jvm_fingerprint *fingerprint = walk->fingerprint;
    if (!walk->prefix_distance || fingerprint->prefix.sp || walk->stack->count < walk->prefix_distance ||
        !at->fp_slot)
        return;
    fingerprint->prefix = (struct jvm_stack_prefix){.sp = at->sp,
                                                    .pc = at->pc,
                                                    .fp_slot = at->fp_slot,
                                                    .hash = fingerprint->hash,
                                                    .first_word = fingerprint->count,
                                                    .distance = walk->prefix_distance};
    walk->stack->prefix_count = walk->stack->count;
}

static void end_prefix(struct walk *walk)
{
    enum { MIN_PREFIX_FRAMES = 8 }; /* a shorter prefix is no faster to reuse than to walk */
    struct jvm_stack *stack = walk->stack;
    if (!walk->fingerprint || !walk->fingerprint->prefix.sp)
        return;
    stack->prefix_count = stack->count - stack->prefix_count;
    walk->fingerprint->prefix.hash = walk->fingerprint->hash - walk->fingerprint->prefix.hash;
    if (stack->prefix_count < MIN_PREFIX_FRAMES || stack->truncated) {
        stack->prefix_count = 0;
        walk->fingerprint->prefix = (struct jvm_stack_prefix){0};
    }
}

bool walk_to_root(struct walk *walk, struct unwind_regs regs)
{
    uint32_t count = walk->stack->count;
    while (!reuse_prefix(walk, &regs)) {
        begin_prefix(walk, &regs);
        uintptr_t sp = regs.sp;
        enum step_result result = step(walk, &regs);
        if (result == STEP_DONE || (result == STEP_CONTINUE && walk->stack->truncated)) {
            end_prefix(walk);
            return true;
        }
        /* sp must rise with each step, which bounds the loop. */
        if (result == STEP_BROKEN || regs.sp <= sp || regs.sp >= walk->high) {
            walk->stack->count = count;
            walk->stack->truncated = false;
            walk->stack->monitor_taker = (struct jvm_frame){0};
            return false;
        }
    }
    walk->stack->prefix_count = 0;
    return true;
}
