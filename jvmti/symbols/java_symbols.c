#include "jvmti/symbols/java_symbols.h"

#include <stdlib.h>

#include "base/special_frames.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/method.h"
#include "jvmti/hotspot/unsigned5.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/symbols/frame_name.h"
#include "jvmti/unwind/frames.h"
#include "jvmti/unwind/scope.h"

/* Reads a zigzag-encoded integer, and returns it in two's complement. */
static uint32_t read_signed(uintptr_t *stream)
{
    uint32_t value = unsigned5_read(stream);
    return (value >> 1) ^ -(value & 1);
}

/* The line of a bytecode index, or 0. The line table follows the bytecodes, and holds the differences in
 * index and line from entry to entry (CompressedLineNumberReadStream). */
static int32_t line_at(const struct method *method, uint32_t bci)
{
    enum { HAS_LINE_TABLE = 1, LONG_STEP = 0xff, MAX_ENTRIES = 1 << 17 };
    if (!(safe_read_u8(method->const_method + layout.method.flags) & HAS_LINE_TABLE))
        return 0;
    uintptr_t stream = method->code + method->code_size;
    uint32_t start = 0;
    uint32_t line = 0;
    uint32_t best_start = 0;
    uint32_t best_line = 0;
    for (int i = 0; i < MAX_ENTRIES; i++) {
        uint32_t step = safe_read_u8(stream++);
        if (step == 0)
            break;
        start += step == LONG_STEP ? read_signed(&stream) : step >> 3;
        line += step == LONG_STEP ? read_signed(&stream) : step & 7;
        if (start == bci)
            return (uint16_t)line;
        if (start < bci && start >= best_start) {
            best_start = start;
            best_line = line;
        }
    }
    return (uint16_t)best_line;
}

static char *read_constant(const struct method *method, uintptr_t index)
{
    return symbol_text(method_constant(method, index));
}

static uint16_t file_index(const struct method *method)
{
    if (layout.pool.file_index_in_pool != VM_ABSENT)
        return safe_read_u16(method->pool + layout.pool.file_index_in_pool);
    return safe_read_u16(method->holder + layout.pool.file_index_in_class);
}

static enum jvm_walk_result add_call(struct jvm_frame_infos *infos, uintptr_t address, uint32_t bci)
{
    struct method method;
    if (infos->count == JVM_MAX_INLINED || !method_read(address, &method))
        return JVM_UNWALKABLE;
    char *class_name = symbol_text(method.class_name);
    char *name = read_constant(&method, method.name_index);
    char *file = read_constant(&method, file_index(&method));
    struct jvm_frame_info *call = &infos->call[infos->count++];
    *call = (struct jvm_frame_info){.line = line_at(&method, bci), .site = {address, bci}};
    enum jvm_walk_result outcome = JVM_NO_MEMORY;
    if (class_name && name && file && frame_info_set_names(call, class_name, name, file))
        outcome = *class_name && *name ? JVM_STACK : JVM_UNWALKABLE;
    free(class_name);
    free(name);
    free(file);
    return outcome;
}

/* A scope at a safepoint lists its method's local variables, so that the frame can be deoptimized. A scope
 * between safepoints lists none (DebugInformationRecorder::add_non_safepoint). */
static bool is_between_safepoints(uintptr_t nmethod, uint32_t offset)
{
    for (int i = 0; offset && i < JVM_MAX_INLINED; i++) {
        struct scope scope = scope_read(nmethod, offset);
        struct method method;
        if (scope.locals || !method_read(scope.method, &method))
            return false;
        if (safe_read_u16(method.const_method + layout.method.max_locals) > 0)
            return true;
        offset = scope.caller;
    }
    return false;
}

/* Whether an nmethod records where its inlined methods lie between safepoints. It does if DebugNonSafepoints
 * was on when it was compiled. Most of its PcDescs then lie between safepoints, so the first few tell. */
static bool has_full_debug_data(uintptr_t nmethod)
{
    enum { ENTRIES_CHECKED = 64 };
    if (!jvm_inlining_is_approximate())
        return true;
    uintptr_t entry = blob_section(nmethod, &layout.nmethod.pcs);
    uintptr_t end = blob_section(nmethod, &layout.nmethod.pcs_end);
    for (int i = 0; i < ENTRIES_CHECKED && entry < end; i++, entry += layout.pc_desc.size)
        if (is_between_safepoints(nmethod, safe_read_u32(entry + layout.pc_desc.scope)))
            return true;
    return false;
}

/* False only if the method has no call, so that nothing can have been inlined into it. An operand that looks
 * like a call counts as one. */
static bool may_call(uintptr_t address)
{
    /* invokevirtual to invokedynamic, and the range in which HotSpot numbers its own forms of them. */
    enum { FIRST_INVOKE = 0xb6, LAST_INVOKE = 0xba, FIRST_REWRITTEN = 0xe2, LAST_REWRITTEN = 0xef };
    struct method method;
    if (!method_read(address, &method))
        return true;
    for (uintptr_t at = method.code; at < method.code + method.code_size; at++) {
        uint8_t byte = safe_read_u8(at);
        if ((byte >= FIRST_INVOKE && byte <= LAST_INVOKE) ||
            (byte >= FIRST_REWRITTEN && byte <= LAST_REWRITTEN))
            return true;
    }
    return false;
}

/* Adds the calls for a pc that has no debug data. The nearest safepoint may belong to any inlined method,
 * such as a cheap method that follows the hot one. So only the compiled method itself is certain, and its
 * line is not. */
static enum jvm_walk_result add_without_debug_data(const struct jvm_frame *frame,
                                                   struct jvm_frame_infos *infos)
{
    uintptr_t method = safe_read_word(frame->code + layout.nmethod.method);
    enum jvm_walk_result outcome = JVM_STACK;
    if (may_call(method))
        outcome = frame_infos_add(infos, NO_DEBUG_DATA_FRAME, "", 0);
    if (outcome == JVM_STACK)
        outcome = add_call(infos, method, 0);
    if (outcome == JVM_STACK)
        infos->call[infos->count - 1].line = 0;
    return outcome;
}

static enum jvm_walk_result add_compiled(const struct jvm_frame *frame, struct jvm_frame_infos *infos)
{
    if (frame->kind == FRAME_APPROX_PC && !has_full_debug_data(frame->code))
        return add_without_debug_data(frame, infos);
    uint32_t scope = frame->kind == FRAME_NO_PC ? 0 : scope_find(frame);
    if (!scope && frame->kind == FRAME_AT_CALL)
        return JVM_UNWALKABLE;
    if (!scope)
        return add_call(infos, safe_read_word(frame->code + layout.nmethod.method), 0);
    enum jvm_walk_result outcome = JVM_STACK;
    while (scope && outcome == JVM_STACK) { /* add_call fails when infos is full */
        struct scope read = scope_read(frame->code, scope);
        outcome = add_call(infos, read.method, read.bci);
        scope = read.caller;
    }
    return outcome;
}

/* Whether the frame's code address still holds the method that the walk saw there. */
static bool has_same_generation(const struct jvm_frame *frame)
{
    struct method method;
    if (frame->kind == FRAME_INTERPRETED)
        return method_read(frame->code, &method) && method_generation(&method) == frame->generation;
    struct blob blob = blob_at(frame->code);
    return blob.address == frame->code && blob.kind != BLOB_STUB &&
           safe_read_u32(frame->code + layout.nmethod.compile_id) == frame->generation;
}

enum jvm_walk_result java_symbols_describe(const struct jvm_frame *frame, struct jvm_frame_infos *infos)
{
    if (!has_same_generation(frame))
        return JVM_UNLOADED;
    enum jvm_walk_result outcome;
    if (frame->kind == FRAME_INTERPRETED)
        outcome = add_call(infos, frame->code, frame->position);
    else
        outcome = add_compiled(frame, infos);
    return has_same_generation(frame) ? outcome : JVM_UNLOADED;
}
