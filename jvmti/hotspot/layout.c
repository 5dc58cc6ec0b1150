#include "jvmti/hotspot/layout.h"

#include <stddef.h>

#include "jvmti/hotspot/vm_structs.h"

struct layout layout;

static struct vm_needs needs; /* of the call that is under way */

static uintptr_t field(const char *types, const char *name)
{
    return vm_need_field(&needs, types, name);
}

/* The word in a field of an object, or in a static field if object is 0. */
static uintptr_t word_in(uintptr_t object, const char *types, const char *name)
{
    uintptr_t offset = field(types, name);
    return needs.missing ? 0 : *(const uintptr_t *)(object + offset);
}

static uint32_t int_in(uintptr_t object, const char *types, const char *name)
{
    uintptr_t offset = field(types, name);
    return needs.missing ? 0 : *(const uint32_t *)(object + offset);
}

static const char blob_types[] = "nmethod|CompiledMethod|CodeBlob";

/* A section that some JDKs give as a pointer and the others as an offset. */
static struct nmethod_section pointer_or_offset(const char *pointer, const char *offset)
{
    struct nmethod_section section = {
        .pointer = vm_field(blob_types, pointer), .offset = VM_ABSENT, .short_offset = VM_ABSENT};
    if (section.pointer == VM_ABSENT)
        section.offset = field(blob_types, offset);
    return section;
}

static struct nmethod_section offset_from(uintptr_t pointer, const char *offset)
{
    return (struct nmethod_section){
        .pointer = pointer, .offset = field(blob_types, offset), .short_offset = VM_ABSENT};
}

static void init_threads(const struct jdk *jdk)
{
    layout.thread.anchor = field("JavaThread", "_anchor");
    layout.thread.state = field("JavaThread", "_thread_state");
    layout.thread.stack_base = field("JavaThread|Thread", "_stack_base");
    layout.thread.deoptimizing = field("JavaThread", "_vframe_array_head");
    layout.thread.in_java = (uint32_t)vm_need_constant(&needs, "_thread_in_Java");
    layout.thread.in_native = (uint32_t)vm_need_constant(&needs, "_thread_in_native");
    layout.thread.blocked = (uint32_t)vm_need_constant(&needs, "_thread_blocked");
    layout.thread.pending_monitor = field("JavaThread|Thread", "_current_pending_monitor");
    if (jdk->thread_end_is_expensive) {
        layout.thread.terminated = field("JavaThread", "_terminated");
        layout.thread.not_terminated = (uint32_t)vm_need_constant(&needs, "JavaThread::_not_terminated");
    }
    layout.anchor.sp = field("JavaFrameAnchor", "_last_Java_sp");
    layout.anchor.pc = field("JavaFrameAnchor", "_last_Java_pc");
    layout.anchor.fp = field("JavaFrameAnchor", "_last_Java_fp");
    layout.anchor.in_call_wrapper = field("JavaCallWrapper", "_anchor");
}

static void add_code_heap(uintptr_t heap)
{
    uintptr_t memory = heap + field("CodeHeap", "_memory");
    layout.code.heaps[layout.code.heap_count++] = (struct code_heap){
        .begin = word_in(memory, "VirtualSpace", "_low"),
        .end_at = memory + field("VirtualSpace", "_high"),
        .segment_map = word_in(heap + field("CodeHeap", "_segmap"), "VirtualSpace", "_low"),
        .segment_shift = int_in(heap, "CodeHeap", "_log2_segment_size"),
    };
}

static void init_code_cache(void)
{
    if (vm_field("CodeCache", "_heaps") == VM_ABSENT) {
        add_code_heap(word_in(0, "CodeCache", "_heap"));
    } else {
        uintptr_t array = word_in(0, "CodeCache", "_heaps");
        uint32_t count = int_in(array, "GrowableArrayBase|GenericGrowableArray", "_len");
        const uintptr_t *heaps = (const uintptr_t *)word_in(array, "GrowableArray<int>", "_data");
        for (uint32_t i = 0; !needs.missing && i < count && i < MAX_CODE_HEAPS; i++)
            add_code_heap(heaps[i]);
    }
    layout.code.block_used = field("HeapBlock::Header", "_used");
    layout.code.block_size = vm_need_type_size(&needs, "HeapBlock");
    uintptr_t interpreter = word_in(0, "AbstractInterpreter", "_code");
    layout.code.interpreter_begin = word_in(interpreter, "StubQueue", "_stub_buffer");
    layout.code.interpreter_end =
        layout.code.interpreter_begin + int_in(interpreter, "StubQueue", "_buffer_limit");
    layout.code.call_stub_return = word_in(0, "StubRoutines", "_call_stub_return_address");
}

static bool blobs_have(const char *name)
{
    return vm_field(blob_types, name) != VM_ABSENT;
}

/* Up to JDK 25, calls of method handles have a handler of their own. 26 dropped that handler and renamed the
 * other. */
static void init_deopt_handlers(void)
{
    if (blobs_have("_deoptimize_offset")) {
        layout.nmethod.deopt_handler = offset_from(VM_ABSENT, "_deoptimize_offset");
        layout.nmethod.deopt_mh_handler = offset_from(VM_ABSENT, "_deoptimize_mh_offset");
    } else if (blobs_have("_deopt_handler_begin") || blobs_have("_deopt_handler_offset")) {
        layout.nmethod.deopt_handler = pointer_or_offset("_deopt_handler_begin", "_deopt_handler_offset");
        layout.nmethod.deopt_mh_handler =
            pointer_or_offset("_deopt_mh_handler_begin", "_deopt_mh_handler_offset");
    } else {
        layout.nmethod.deopt_handler = offset_from(VM_ABSENT, "_deopt_handler_entry_offset");
        layout.nmethod.deopt_mh_handler = layout.nmethod.deopt_handler;
    }
}

static void init_blobs(const struct jdk *jdk)
{
    layout.blob.name = field("CodeBlob", "_name");
    layout.blob.frame_words = field("CodeBlob", "_frame_size");
    layout.blob.upcall_anchor = vm_field("UpcallStub", "_frame_data_offset");
    if (layout.blob.upcall_anchor == VM_ABSENT && jdk->upcall_anchor_after_blob)
        layout.blob.upcall_anchor = vm_need_type_size(&needs, "CodeBlob") + jdk->upcall_anchor_after_blob;
    layout.blob.code = pointer_or_offset("_code_begin", "_code_offset");
    layout.nmethod.method = field(blob_types, "_method");
    layout.nmethod.compile_id = field(blob_types, "_compile_id");
    layout.nmethod.original_pc = field(blob_types, "_orig_pc_offset");
    layout.nmethod.stubs = offset_from(VM_ABSENT, "_stub_offset");
}

/* The table of methods that a compiled method's scopes refer to. From 25 on it lies in a block of C heap,
 * after the relocations. On 23 and 24 its offset is 16 bits wide, and counts from the blob's data. */
static struct nmethod_section find_metadata(void)
{
    if (!blobs_have("_metadata_offset"))
        return offset_from(field("CodeBlob", "_mutable_data"), "_relocation_size");
    if (!blobs_have("_immutable_data"))
        return offset_from(VM_ABSENT, "_metadata_offset");
    struct nmethod_section metadata = offset_from(VM_ABSENT, "_data_offset");
    metadata.short_offset = field(blob_types, "_metadata_offset");
    return metadata;
}

/* Debug data lies in the compiled method itself up to 22, and later in a block of C heap. */
static void init_debug_data(void)
{
    uintptr_t immutable = vm_field(blob_types, "_immutable_data");
    layout.nmethod.pcs = offset_from(immutable, "_scopes_pcs_offset");
    if (immutable == VM_ABSENT) {
        layout.nmethod.pcs_end = offset_from(VM_ABSENT, "_dependencies_offset");
        layout.nmethod.scopes = pointer_or_offset("_scopes_data_begin", "_scopes_data_offset");
    } else {
        layout.nmethod.scopes = offset_from(immutable, "_scopes_data_offset");
        layout.nmethod.pcs_end = layout.nmethod.scopes;
    }
    layout.nmethod.metadata = find_metadata();
    layout.nmethod.oops = offset_from(VM_ABSENT, "_data_offset"); /* the data begins with them */
    layout.pc_desc.pc = field("PcDesc", "_pc_offset");
    layout.pc_desc.scope = field("PcDesc", "_scope_decode_offset");
    layout.pc_desc.objects = field("PcDesc", "_obj_decode_offset");
    layout.pc_desc.size = vm_need_type_size(&needs, "PcDesc");
}

static void init_methods(void)
{
    layout.method.const_method = field("Method", "_constMethod");
    layout.method.pool = field("ConstMethod", "_constants");
    layout.method.flags = vm_field("ConstMethod", "_flags");
    if (layout.method.flags == VM_ABSENT)
        layout.method.flags = field("ConstMethod", "_flags._flags");
    layout.method.code_size = field("ConstMethod", "_code_size");
    layout.method.max_locals = field("ConstMethod", "_max_locals");
    layout.method.name_index = field("ConstMethod", "_name_index");
    layout.method.signature_index = field("ConstMethod", "_signature_index");
    layout.method.access_flags = field("Method", "_access_flags");
    layout.method.code = vm_need_type_size(&needs, "ConstMethod");
    layout.pool.holder = field("ConstantPool", "_pool_holder");
    layout.pool.entries = vm_need_type_size(&needs, "ConstantPool");
    layout.pool.class_name = field("Klass", "_name");
    layout.pool.file_index_in_pool = vm_field("ConstantPool", "_source_file_name_index");
    layout.pool.file_index_in_class = VM_ABSENT;
    if (layout.pool.file_index_in_pool == VM_ABSENT)
        layout.pool.file_index_in_class = field("InstanceKlass", "_source_file_name_index");
    layout.symbol.length = field("Symbol", "_length");
    layout.symbol.body = field("Symbol", "_body");
}

bool layout_init_thread_ids(struct error *err)
{
    needs = (struct vm_needs){.err = err};
    layout.os.os_thread = field("JavaThread|Thread", "_osthread");
    layout.os.tid = field("OSThread", "_thread_id");
    layout.gc_count_at =
        word_in(0, "Universe", "_collectedHeap") + field("CollectedHeap", "_total_collections");
    return !needs.missing;
}

bool layout_init_walker(int jdk_version, struct error *err)
{
    needs = (struct vm_needs){.err = err};
    layout.jdk = NULL;
    const struct jdk *jdk = jdk_find(jdk_version);
    if (!jdk)
        return fail(err, "the frames of JDK %d are not known", jdk_version);
    layout.code.heap_count = 0;
    init_threads(jdk);
    init_code_cache();
    init_blobs(jdk);
    init_deopt_handlers();
    init_debug_data();
    init_methods();
    if (needs.missing)
        return false;
    /* java_thread_anchor copies these three words at once, into a struct jvm_frame_anchor. */
    if (layout.anchor.sp != 0 || layout.anchor.pc != 8 || layout.anchor.fp != 16)
        return fail(err, "the fields of JavaFrameAnchor are in an unknown order");
    layout.jdk = jdk;
    return true;
}
