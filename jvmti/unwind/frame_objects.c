#include "jvmti/unwind/frame_objects.h"

#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/method.h"
#include "jvmti/hotspot/unsigned5.h"
#include "jvmti/unwind/frame_words.h"
#include "jvmti/unwind/java.h"
#include "jvmti/unwind/locals.h"
#include "jvmti/unwind/scope.h"
#include "jvmti/unwind/scope_values.h"
#include "jvmti/unwind/stack_chunk.h"

enum { MAX_FRAMES = 1024, MAX_LOCALS = 256, MAX_SCANNED_BYTES = 64 * 1024 };

struct range {
    uintptr_t begin, end;
};

/* The result of the latest walk. */
static struct jvm_frame frames[MAX_FRAMES];
static struct frame_place places[MAX_FRAMES];
static bool has_chunk_frames;

static bool is_in(struct range range, uintptr_t address)
{
    return address >= range.begin && address < range.end;
}

static uintptr_t object_of_local(uintptr_t word, uint64_t epoch)
{
    return has_chunk_frames ? object_of_chunk_word(word, epoch) : object_of_word(word, epoch);
}

/* ---- Local variables */

/* One method's call. A compiled frame stands for several if methods were inlined. */
struct activation {
    const struct frame_place *place;
    uintptr_t nmethod; /* 0 if the frame is interpreted */
    struct scope scope;
};

/* Reads the first local variables, and returns how many it has read. */
static uint32_t read_locals(const struct activation *call, uintptr_t *objects, uint32_t capacity)
{
    uint32_t done = 0;
    if (!call->nmethod) {
        struct method method;
        uint32_t count = method_read(call->scope.method, &method)
                             ? safe_read_u16(method.const_method + layout.method.max_locals)
                             : 0;
        uintptr_t first = interpreted_local(call->place->base, 0);
        for (; first && done < count && done < capacity; done++)
            objects[done] = safe_read_word(words_from(first, -(int)done));
        return done;
    }
    uintptr_t stream = blob_section(call->nmethod, &layout.nmethod.scopes) + call->scope.locals;
    uint32_t count = call->scope.locals ? unsigned5_read(&stream) : 0;
    while (done < count && done < capacity && scope_value_read(&stream, call->place, &objects[done]))
        done++;
    return done;
}

typedef bool activation_test(const struct activation *call, const void *context);

/* Whether one of a frame's activations passes the test. */
static bool any_activation(uint32_t index, activation_test *test, const void *context)
{
    const struct jvm_frame *frame = &frames[index];
    struct activation call = {.place = &places[index]};
    if (frame->kind == FRAME_INTERPRETED) {
        call.scope = (struct scope){.method = frame->code, .bci = frame->position};
        return test(&call, context);
    }
    call.nmethod = frame->code;
    uint32_t offset = frame->kind == FRAME_AT_CALL ? scope_find(frame) : 0;
    for (int i = 0; offset && i < JVM_MAX_INLINED; i++, offset = call.scope.caller) {
        call.scope = scope_read(frame->code, offset);
        if (test(&call, context))
            return true;
    }
    return false;
}

static bool is_wanted(const struct activation *call, const void *context)
{
    const struct local_search *search = context;
    return search->index_in(call->scope.method, call->scope.bci) >= 0;
}

/* Whether the frame has a method that the search looks for. Nearly none has, so those are cached. */
static bool is_wanted_frame(uint32_t index, const struct local_search *search)
{
    enum { OTHER_FRAMES = 4096 };
    static uint64_t other_frames[OTHER_FRAMES];
    const struct jvm_frame *frame = &frames[index];
    uint64_t hash = hash_word(hash_word(frame->code, frame->generation), frame->position);
    hash = hash_word(hash, (uintptr_t)search->index_in);
    if (other_frames[hash % OTHER_FRAMES] == hash)
        return false;
    if (any_activation(index, is_wanted, search))
        return true;
    other_frames[hash % OTHER_FRAMES] = hash;
    return false;
}

static bool report_local(const struct activation *call, const void *context)
{
    const struct local_search *search = context;
    uintptr_t objects[MAX_LOCALS];
    int index = search->index_in(call->scope.method, call->scope.bci);
    if (index < 0 || read_locals(call, objects, (uint32_t)index + 1) <= (uint32_t)index)
        return false;
    uintptr_t object = object_of_local(objects[index], word_epoch());
    if (object)
        search->found(search->context, object);
    return false;
}

/* ---- Walks */

/* Fills frames and places from regs, or from the thread's anchor if regs is NULL. Returns their number, or 0
 * if the thread cannot be walked. A carrier cannot: its frames are a virtual thread's. */
static uint32_t walk_frames(uintptr_t id, const struct unwind_regs *regs, uint32_t capacity)
{
    struct jvm_stack stack = {.frames = frames, .capacity = capacity};
    struct walk walk = {.stack = &stack, .places = places, .place_count = capacity};
    bool is_whole = false;
    has_chunk_frames = false;
    if (regs) {
        walk.low = regs->fp_slot;
        walk.high = java_thread_stack_end(id);
        is_whole = walk_to_root(&walk, *regs);
    } else {
        struct jvm_frame_anchor anchor = java_thread_anchor(id);
        is_whole = walk_java_thread(id, &anchor, &walk) && java_thread_anchor(id).sp == anchor.sp;
    }
    return is_whole && !stack.in_continuation ? stack.count : 0;
}

/* As walk_frames. Of a thread that runs on a carrier, only the frames in the heap can be found. */
static uint32_t walk_virtual_frames(const struct jvm_thread *thread)
{
    static int32_t words[MAX_FRAMES * JVM_FINGERPRINT_WORDS_PER_FRAME];
    struct jvm_fingerprint fingerprint = {.words = words};
    struct jvm_stack stack = {.frames = frames, .capacity = MAX_FRAMES};
    struct walk walk = {.stack = &stack, .places = places, .place_count = MAX_FRAMES};
    has_chunk_frames = true;
    if (!thread->carried) {
        walk.fingerprint = &fingerprint;
        return stack_chunks_walk_unmounted(&thread->virtual, &walk) == JVM_STACK ? stack.count : 0;
    }
    struct jvm_frame_anchor anchor = java_thread_anchor(thread->id);
    if (!anchor.sp)
        return stack_chunks_walk(&walk, thread->virtual.object) ? stack.count : 0;
    walk.virtual_thread = thread->virtual.object;
    bool is_whole = walk_java_thread(thread->id, &anchor, &walk) && stack.in_continuation;
    return is_whole && java_thread_anchor(thread->id).sp == anchor.sp ? stack.count : 0;
}

static void search_walked(uint32_t count, const struct local_search *search)
{
    for (uint32_t i = 0; i < count; i++)
        if (is_wanted_frame(i, search))
            any_activation(i, report_local, search);
}

uint64_t hash_of_top_frames(uintptr_t id)
{
    enum { TOP_FRAMES = 4 };
    uint64_t hash = 0;
    for (uint32_t i = walk_frames(id, NULL, TOP_FRAMES); i-- > 0;)
        hash = hash_word(hash_word(hash, frames[i].code), frames[i].position);
    return hash;
}

void frame_objects_search_top(uintptr_t id, const struct local_search *search)
{
    enum { TOP_FRAMES = 6 };
    search_walked(walk_frames(id, NULL, TOP_FRAMES), search);
}

/* ---- Scans of the stack's words */

struct scan {
    uintptr_t id;
    struct range stack, code;
    const struct local_search *search;
    void (*visit)(void *context, uintptr_t object, uintptr_t type);
    void *context;
    uint64_t epoch;
};

/* Visits the words from the stack's root on. A running thread's sp is not known, so the scan then ends at a
 * block that has never been written. */
static void scan_stack(struct scan *scan, void (*visit)(const struct scan *, uintptr_t at, uintptr_t word))
{
    enum { BLOCK_WORDS = 256 };
    struct jvm_frame_anchor anchor = java_thread_anchor(scan->id);
    if (!anchor.sp && !anchor.pc)
        return;
    uintptr_t end = java_thread_stack_end(scan->id);
    scan->stack = (struct range){end - MAX_SCANNED_BYTES, end};
    if (is_in(scan->stack, anchor.sp))
        scan->stack.begin = anchor.sp;
    const struct code_heap *heaps = layout.code.heaps;
    scan->code = (struct range){.begin = UINTPTR_MAX};
    for (unsigned i = 0; i < layout.code.heap_count; i++) {
        uintptr_t heap_end = safe_read_word(heaps[i].end_at);
        scan->code.begin = heaps[i].begin < scan->code.begin ? heaps[i].begin : scan->code.begin;
        scan->code.end = heap_end > scan->code.end ? heap_end : scan->code.end;
    }
    bool has_java_frames = false; /* the C library keeps much unused space at the root */
    uintptr_t words[BLOCK_WORDS];
    for (uintptr_t block = end - sizeof words; block + sizeof words > scan->stack.begin;
         block -= sizeof words) {
        if (!safe_read(block, words, sizeof words))
            return;
        uintptr_t all_bits = 0;
        for (int i = BLOCK_WORDS - 1; i >= 0 && words_from(block, i) >= scan->stack.begin; i--) {
            all_bits |= words[i];
            has_java_frames |= plain_return_address(words[i]) == layout.code.call_stub_return;
            if (has_java_frames && words[i])
                visit(scan, words_from(block, i), words[i]);
        }
        if (has_java_frames && !all_bits)
            return;
    }
}

/* Takes the word for a return address. The frame that it returns to counts if its callers lead to the root.
 */
static void try_return_address(const struct scan *scan, uintptr_t at, uintptr_t word)
{
    enum { MAX_EXTENSION_BYTES = 4096 };
    word = plain_return_address(word);
    if (!is_in(scan->code, word))
        return;
    uintptr_t callee_fp = words_from(at, -AT_FP_RETURN_PC);
    struct unwind_regs regs = {.pc = word, .sp = words_from(at, 1), .fp_slot = callee_fp};
    /* An interpreted callee extends its caller's frame, and saves the sp that the caller had. */
    uintptr_t saved_sp = safe_read_word(words_from(callee_fp, AT_FP_CALLER_SP));
    struct method callee;
    if (saved_sp - regs.sp < MAX_EXTENSION_BYTES &&
        method_read(safe_read_word(words_from(callee_fp, AT_FP_METHOD)), &callee))
        regs.sp = saved_sp;
    if (walk_frames(scan->id, &regs, 1) && is_wanted_frame(0, scan->search) &&
        walk_frames(scan->id, &regs, MAX_FRAMES))
        any_activation(0, report_local, scan->search);
}

void frame_objects_search(const struct jvm_thread *thread, const struct local_search *search)
{
    bool is_virtual = thread->virtual.serial != 0;
    uint32_t count = is_virtual ? walk_virtual_frames(thread) : walk_frames(thread->id, NULL, MAX_FRAMES);
    if (count > 0 || is_virtual)
        search_walked(count, search);
    else
        scan_stack(&(struct scan){.id = thread->id, .search = search}, try_return_address);
}

static void try_object(const struct scan *scan, uintptr_t word)
{
    uintptr_t object = object_of_word(word, scan->epoch);
    if (object)
        scan->visit(scan->context, object, heap_class_of(object));
}

/* Compiled code may keep a compressed reference in either half of a word. */
static void try_references(const struct scan *scan, uintptr_t at, uintptr_t word)
{
    (void)at;
    try_object(scan, word);
    if (!heap.references.on || is_in(scan->stack, word) || is_in(scan->code, word))
        return;
    try_object(scan, widen_reference((uint32_t)word));
    try_object(scan, widen_reference((uint32_t)(word >> 32)));
}

static bool visit_locals(const struct activation *call, const void *context)
{
    const struct scan *scan = context;
    uintptr_t words[MAX_LOCALS];
    for (uint32_t i = read_locals(call, words, MAX_LOCALS); i-- > 0;) {
        uintptr_t object = object_of_local(words[i], scan->epoch);
        if (object)
            scan->visit(scan->context, object, heap_class_of(object));
    }
    return false;
}

void frame_objects_guess(const struct jvm_thread *thread,
                         void (*visit)(void *context, uintptr_t object, uintptr_t type), void *context)
{
    struct scan scan = {.id = thread->id, .visit = visit, .context = context, .epoch = word_epoch()};
    if (!thread->virtual.serial) {
        scan_stack(&scan, try_references);
        return;
    }
    uint32_t count = walk_virtual_frames(thread);
    for (uint32_t i = 0; i < count; i++)
        any_activation(i, visit_locals, &scan);
}

static bool has_local(const struct activation *call, const void *context)
{
    const uintptr_t *object = context;
    uintptr_t objects[MAX_LOCALS];
    uint64_t epoch = word_epoch();
    for (uint32_t i = read_locals(call, objects, MAX_LOCALS); i-- > 0;)
        if (object_of_local(objects[i], epoch) == *object)
            return true;
    return false;
}

bool frame_objects_exclude(const struct jvm_thread *thread, uintptr_t object)
{
    uint32_t count = thread->virtual.serial ? 0 : walk_frames(thread->id, NULL, MAX_FRAMES);
    for (uint32_t i = 0; i < count; i++)
        if (any_activation(i, has_local, &object))
            return false;
    return count > 0;
}

size_t frame_objects_of_removed(const struct jvm_thread *thread, uintptr_t *objects, size_t capacity)
{
    uint32_t walked = thread->virtual.serial ? walk_virtual_frames(thread)
                                             : walk_frames(thread->id, NULL, MAX_FRAMES);
    size_t count = 0;
    for (uint32_t i = 0; i < walked; i++)
        count += scope_removed_fields(&frames[i], &places[i], objects + count, capacity - count);
    uint64_t epoch = word_epoch();
    for (size_t i = 0; i < count; i++)
        objects[i] = object_of_local(objects[i], epoch);
    return count;
}
