/* The stack of a thread: picks the way to walk it, and proves that it has not changed. */
#include <pthread.h>
#include <ucontext.h>

#include "base/hash.h"
#include "jvmti/call_trace.h"
#include "jvmti/cpu.h"
#include "jvmti/hotspot.h"
#include "jvmti/peek.h"

bool jvm_walks_others(void)
{
    return layout.jdk != NULL;
}

static bool is_in_java(uintptr_t id)
{
    /* The next value is the transition out of that state. */
    return (peek_u32(id + layout.thread.state) & ~1U) == layout.thread.in_java;
}

/* Without an anchor, a thread is running Java code or has no Java frames; pc then tells which. */
static struct jvm_hint read_hint(uintptr_t id)
{
    struct jvm_hint hint;
    if (!peek(id + layout.thread.anchor, &hint, sizeof hint) || !hint.sp)
        return (struct jvm_hint){.pc = is_in_java(id)};
    return hint;
}

void jvm_hint_prefetch(uintptr_t id)
{
    __builtin_prefetch((const void *)(id + layout.thread.anchor));
    __builtin_prefetch((const void *)(id + layout.thread.anchor + layout.anchor.fp));
}

bool jvm_hint_holds(uintptr_t id, const struct jvm_hint *hint)
{
    struct jvm_hint now = read_hint(id);
    return now.sp == hint->sp && now.pc == hint->pc && now.fp == hint->fp;
}

void jvm_proof_prefetch(const struct jvm_proof *proof)
{
    for (uint32_t i = 0; i < proof->count; i++)
        __builtin_prefetch((const void *)words_from(proof->hint.sp, proof->words[i]));
}

bool jvm_proof_holds(uintptr_t id, const struct jvm_proof *proof)
{
    if (!jvm_hint_holds(id, &proof->hint))
        return false;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < proof->count; i++)
        hash = hash_word(hash, peek_word(words_from(proof->hint.sp, proof->words[i])));
    return hash == proof->hash;
}

uint32_t jvm_code_epoch(void)
{
    return layout.jdk ? peek_u32(layout.collections_at) : 0;
}

static struct walk begin_walk(uintptr_t id, uintptr_t sp, struct jvm_stack *stack, struct jvm_proof *proof)
{
    return (struct walk){.low = words_from(sp, BELOW_SP_SAVED_FP),
                         .high = peek_word(id + layout.thread.stack_base),
                         .stack = stack,
                         .proof = proof};
}

static enum jvm_outcome judge(uintptr_t id, bool reached_root, const struct jvm_stack *stack)
{
    if (peek_word(id + layout.thread.deoptimizing))
        return JVM_DEOPTIMIZING;
    if (!reached_root)
        return JVM_UNWALKABLE;
    return stack->count > 0 ? JVM_STACK : JVM_NO_FRAMES;
}

enum jvm_outcome jvm_walk_other(uintptr_t id, struct jvm_stack *stack, struct jvm_proof *proof)
{
    *stack = (struct jvm_stack){.frames = stack->frames, .capacity = stack->capacity};
    if (!layout.jdk)
        return JVM_RUNNING;
    *proof = (struct jvm_proof){.words = proof->words, .hint = read_hint(id)};
    if (!proof->hint.sp)
        return proof->hint.pc ? JVM_RUNNING : JVM_NO_FRAMES;
    struct walk walk = begin_walk(id, proof->hint.sp, stack, proof);
    enum jvm_outcome outcome = judge(id, walk_to_root(&walk, walk_anchor(&walk, &proof->hint)), stack);
    if (!jvm_proof_holds(id, proof) || !jvm_hint_holds(id, &proof->hint))
        return JVM_MOVED;
    /* A stub sets the anchor a few instructions before the call that completes it. */
    return outcome == JVM_UNWALKABLE && is_in_java(id) ? JVM_RUNNING : outcome;
}

static bool faults_are_blocked(const ucontext_t *context)
{
    return sigismember(&context->uc_sigmask, SIGSEGV) || sigismember(&context->uc_sigmask, SIGBUS);
}

enum jvm_outcome jvm_walk_self(uintptr_t id, void *ucontext, struct jvm_stack *stack)
{
    *stack = (struct jvm_stack){.frames = stack->frames, .capacity = stack->capacity};
    if ((uintptr_t)pthread_getspecific(hotspot.current_thread_key) != id)
        return JVM_NO_FRAMES; /* it has ended or detached since the signal was sent */
    if (!layout.jdk)
        return call_trace_take(id, ucontext, stack);
    if (faults_are_blocked(ucontext))
        return JVM_UNWALKABLE;

    struct jvm_hint anchor = read_hint(id);
    struct walk walk = begin_walk(id, (uintptr_t)&anchor, stack, NULL);
    stack->in_java = !anchor.sp && anchor.pc;
    if (!anchor.sp)
        return stack->in_java ? judge(id, cpu_walk_interrupted(&walk, ucontext), stack) : JVM_NO_FRAMES;
    if (!anchor.pc && blob_at(cpu_pc(ucontext)).kind != BLOB_NONE)
        anchor.pc = cpu_pc(ucontext); /* in the stub that set the anchor, before or after its call */
    return judge(id, walk_to_root(&walk, walk_anchor(&walk, &anchor)), stack);
}
