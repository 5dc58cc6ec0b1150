/* The frames lie in a list of StackChunks as they did on the stack, except that each pointer between frames
 * is stored as a distance in words. This follows HotSpot's code for both processors
 * (stackChunkFrameStream_*.inline.hpp). */
#include "jvmti/unwind/stack_chunk.h"

#include "jvmti/hotspot/vthread.h"

/* Reads a pointer that is stored as a distance from base. */
static uintptr_t relative_at(struct walk *walk, uintptr_t base, int words)
{
    return base + walk_word(walk, words_from(base, words)) * sizeof base;
}

/* A frame in a chunk. The step_* functions add the frame and move the cursor on to its caller. */
struct chunk_cursor {
    uintptr_t sp;            /* equals end after the last frame */
    uintptr_t unextended_sp; /* sp before an interpreted callee extended the frame for its locals */
    uintptr_t end;
};

static bool step_interpreted(struct walk *walk, struct chunk_cursor *at)
{
    uintptr_t fp = relative_at(walk, words_from(at->sp, BELOW_SP_SAVED_FP), 0);
    walk_note_place(walk, (struct frame_place){.base = fp});
    if (fp < at->sp || !walk_add_interpreted(walk, fp, 0))
        return false;
    bool is_last = words_from(relative_at(walk, fp, AT_FP_LOCALS), 1) >= at->end;
    at->unextended_sp = relative_at(walk, fp, AT_FP_CALLER_SP);
    at->sp = is_last ? at->end : words_from(fp, AT_FP_FRAME_END);
    return true;
}

/* Only the top frame of a thread that was unmounted at a monitor can be a stub's or a wrapper's. */
static bool step_compiled(struct walk *walk, struct chunk_cursor *at, uintptr_t pc)
{
    struct blob blob = blob_at(pc);
    walk_note_place(walk, (struct frame_place){.base = at->unextended_sp,
                                               .fp_slot = words_from(at->sp, BELOW_SP_SAVED_FP)});
    if (blob.kind == BLOB_COMPILED)
        walk_add_called(walk, &blob, pc, at->unextended_sp);
    else if (blob.kind == BLOB_NONE || walk->stack->count > 0)
        return false;
    else if (blob.kind == BLOB_WRAPPER)
        walk_add_compiled(walk, &blob, FRAME_NO_PC, 0);
    at->sp = at->unextended_sp + blob.frame_bytes;
    if (at->sp >= words_from(at->end, BELOW_SP_SAVED_FP))
        at->sp = at->end;
    at->unextended_sp = at->sp;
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
    struct chunk_cursor at = {.sp = top, .unextended_sp = top, .end = walk->low + bottom * word};
    while (at.sp < at.end && !walk->stack->truncated) {
        uintptr_t sp = at.sp;
        uintptr_t pc = walk_return_address(walk, sp, BELOW_SP_RETURN_PC);
        bool stepped = in_interpreter(pc) ? step_interpreted(walk, &at) : step_compiled(walk, &at, pc);
        if (!stepped || at.sp <= sp)
            return false;
    }
    return true;
}

/* Only the newest chunk goes into the fingerprint. A fingerprint can hold only words near its origin, and the
 * JVM writes to no other chunk. */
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
    struct walk in_heap = {.stack = walk->stack, .places = walk->places, .place_count = walk->place_count};
    if (!walk_chunks(in_heap, vthread_newest_chunk(object)))
        return false;
    return walk->stack->count > count || walk->stack->truncated;
}

enum jvm_walk_result stack_chunks_walk_unmounted(const struct jvm_virtual *thread, struct walk *walk)
{
    uintptr_t continuation = heap_object_field(thread->object, vthread_layout.continuation);
    uintptr_t tail = vthread_newest_chunk(thread->object);
    uint32_t state = heap_int_field(thread->object, vthread_layout.state);
    uint32_t sp = heap_int_field(tail, vthread_layout.sp);
    walk->stack->activity = vthread_layout.activity_of_state[state % VTHREAD_STATES];
    walk->fingerprint->origin = tail;
    bool whole = walk_chunks(*walk, tail);
    bool done = heap_byte_field(continuation, vthread_layout.done);
    if (!fingerprint_words_unchanged(walk->fingerprint) || tail != vthread_newest_chunk(thread->object) ||
        sp != heap_int_field(tail, vthread_layout.sp) ||
        heap_byte_field(continuation, vthread_layout.mounted) ||
        state != heap_int_field(thread->object, vthread_layout.state))
        return JVM_MOVED;
    if (tail == OOP_NEEDS_BARRIER || !no_gc_since(thread->gc_count) || (!whole && heap.zgc_bad_mask_at))
        return JVM_IN_GC;
    if (done || walk->stack->activity == JVM_RUNNABLE)
        return JVM_ENDED;
    if (!whole)
        return JVM_UNWALKABLE;
    return walk->stack->count > 0 ? JVM_STACK : JVM_UNSTARTED;
}
