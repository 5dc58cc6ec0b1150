/* Walks the frames that a virtual thread has left in the heap. They lie in a list of StackChunks as they did
 * on the stack, but with each pointer between frames as a number of words
 * (stackChunkFrameStream_x86.inline.hpp). */
#include "jvmti/unwind/stack_chunk.h"

#include "jvmti/hotspot/vthread.h"

static uintptr_t relative_at(struct walk *walk, uintptr_t base, int words)
{
    return base + walk_word(walk, words_from(base, words)) * sizeof base;
}

/* Each moves the two on to the caller; sp is end after the last frame. own_sp is sp before an interpreted
 * callee made room for its locals. */
struct position {
    uintptr_t sp, own_sp, end;
};

static bool step_interpreted(struct walk *walk, struct position *at)
{
    uintptr_t fp = relative_at(walk, words_from(at->sp, BELOW_SP_SAVED_FP), 0);
    if (fp < at->sp || !walk_add_interpreted(walk, fp, 0))
        return false;
    bool is_last = words_from(relative_at(walk, fp, AT_FP_LOCALS), 1) >= at->end;
    at->own_sp = relative_at(walk, fp, AT_FP_CALLER_SP);
    at->sp = is_last ? at->end : words_from(fp, AT_FP_FRAME_END);
    return true;
}

/* Only the top frame of a thread that was unmounted at a monitor can be a stub's or a wrapper's. */
static bool step_compiled(struct walk *walk, struct position *at, uintptr_t pc)
{
    struct blob blob = blob_at(pc);
    if (blob.kind == BLOB_COMPILED)
        walk_add_called(walk, &blob, pc, at->own_sp);
    else if (blob.kind == BLOB_NONE || walk->stack->count > 0)
        return false;
    else if (blob.kind == BLOB_WRAPPER)
        walk_add_compiled(walk, &blob, FRAME_NO_PC, 0);
    at->sp = at->own_sp + blob.frame_bytes;
    if (at->sp >= words_from(at->end, BELOW_SP_SAVED_FP))
        at->sp = at->end;
    at->own_sp = at->sp;
    return true;
}

static bool walk_chunk(struct walk *walk, uintptr_t chunk)
{
    const uintptr_t word = sizeof chunk;
    uintptr_t size = heap_int_field(chunk, vthread_layout.size);
    uintptr_t bottom = vthread_layout.bottom ? heap_int_field(chunk, vthread_layout.bottom)
                                             : size - heap_int_field(chunk, vthread_layout.argument_words);
    walk->low = chunk + heap_instance_bytes(heap_class_of(chunk));
    walk->high = walk->low + size * word;
    uintptr_t top = walk->low + heap_int_field(chunk, vthread_layout.sp) * word;
    struct position at = {top, top, walk->low + bottom * word};
    while (at.sp < at.end && !walk->stack->truncated) {
        uintptr_t sp = at.sp;
        uintptr_t pc = walk_word(walk, words_from(sp, BELOW_SP_RETURN_PC));
        if (!(in_interpreter(pc) ? step_interpreted(walk, &at) : step_compiled(walk, &at, pc)) || at.sp <= sp)
            return false;
    }
    return true;
}

static uintptr_t tail_of(uintptr_t object)
{
    return heap_object_field(heap_object_field(object, vthread_layout.continuation), vthread_layout.tail);
}

/* A proof can name only words near its origin, and only the newest chunk is written to. */
static bool walk_chunks(struct walk walk, uintptr_t chunk)
{
    enum { MAX_CHUNKS = 1 << 16 };
    for (int i = 0; chunk > OOP_NEEDS_BARRIER && i < MAX_CHUNKS && !walk.stack->truncated; i++) {
        if (!walk_chunk(&walk, chunk))
            return false;
        walk.fingerprint = NULL;
        chunk = heap_object_field(chunk, vthread_layout.parent);
    }
    return !chunk || walk.stack->truncated;
}

bool stack_chunks_walk(struct walk *walk, uintptr_t object)
{
    uint32_t count = walk->stack->count;
    return walk_chunks((struct walk){.stack = walk->stack}, tail_of(object)) &&
           (walk->stack->count > count || walk->stack->truncated);
}

enum jvm_walk_result stack_chunks_walk_unmounted(const struct jvm_virtual *thread, struct walk *walk)
{
    uintptr_t continuation = heap_object_field(thread->object, vthread_layout.continuation);
    uintptr_t tail = tail_of(thread->object);
    uint32_t state = heap_int_field(thread->object, vthread_layout.state);
    uint32_t sp = heap_int_field(tail, vthread_layout.sp);
    walk->stack->activity = vthread_layout.activity_of_state[state % VTHREAD_STATES];
    walk->fingerprint->origin = tail;
    bool whole = walk_chunks(*walk, tail);
    bool done = safe_read_u8(continuation + heap_offset_of(vthread_layout.done));
    if (!fingerprint_words_unchanged(walk->fingerprint) || tail != tail_of(thread->object) ||
        sp != heap_int_field(tail, vthread_layout.sp) ||
        safe_read_u8(continuation + heap_offset_of(vthread_layout.mounted)) ||
        state != heap_int_field(thread->object, vthread_layout.state))
        return JVM_MOVED;
    if (tail == OOP_NEEDS_BARRIER || !no_gc_since(thread->gc_count) || (!whole && heap.zgc_bad_mask_at))
        return JVM_IN_GC;
    if (done || walk->stack->activity == JVM_RUNNABLE)
        return JVM_ENDED;
    return !whole ? JVM_UNWALKABLE : walk->stack->count > 0 ? JVM_STACK : JVM_UNSTARTED;
}
