/* Where this JVM keeps what the walker reads. Filled once, before any thread is sampled. Members are byte
 * offsets unless they say otherwise. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "jvmti/hotspot/jdk_table.h"

/* Where a section of an nmethod begins. Each JDK encodes that in its own way, and all fit this rule: take the
 * pointer in the field `pointer`, or the nmethod's own address if there is no such field. Add the 32-bit
 * number in the field `offset`, and the 16-bit number in the field `short_offset`. */
struct nmethod_section {
    uintptr_t pointer;      /* or VM_ABSENT */
    uintptr_t offset;       /* or VM_ABSENT */
    uintptr_t short_offset; /* or VM_ABSENT */
};

struct code_heap {
    uintptr_t begin;
    uintptr_t end_at; /* the address of the field that holds the end, which grows */
    uintptr_t segment_map;
    unsigned segment_shift;
};

enum { MAX_CODE_HEAPS = 8 };

struct layout {
    /* NULL unless layout_init_walker has succeeded. While this is NULL, only `os` and `gc_count_at` may be
     * used. */
    const struct jdk *jdk;
    struct {
        uintptr_t os_thread, tid;
    } os;
    struct {
        uintptr_t anchor, state, stack_base, deoptimizing, pending_monitor, terminated;
        uint32_t not_terminated;
        uint32_t in_java, in_native, blocked; /* values of state */
    } thread;
    struct {
        uintptr_t sp, pc, fp, in_call_wrapper;
    } anchor;
    struct {
        struct code_heap heaps[MAX_CODE_HEAPS];
        unsigned heap_count;
        uintptr_t block_used, block_size;
        uintptr_t interpreter_begin, interpreter_end, call_stub_return; /* addresses */
    } code;
    struct {
        uintptr_t name, frame_words;
        uintptr_t upcall_anchor; /* the field with the anchor's offset in the frame; VM_ABSENT before 22 */
        struct nmethod_section code;
    } blob;
    struct {
        uintptr_t method, compile_id, original_pc;
        struct nmethod_section stubs, deopt_handler, deopt_mh_handler, metadata, scopes, pcs, pcs_end;
        struct nmethod_section oops; /* the objects that are constants in the code */
    } nmethod;
    struct {
        uintptr_t pc, scope, objects, size;
    } pc_desc;
    struct {
        uintptr_t const_method, pool, flags, access_flags, code_size, name_index, signature_index, max_locals,
            code;
    } method;
    struct {
        uintptr_t holder, entries, class_name;
        uintptr_t file_index_in_pool, file_index_in_class; /* one of the two is VM_ABSENT */
    } pool;
    struct {
        uintptr_t length, body;
    } symbol;
    uintptr_t gc_count_at; /* the address of CollectedHeap::_total_collections */
};

extern struct layout layout;

/* Fills `os` and `gc_count_at`. Call after vm_structs_open, once Java code can run. If either function
 * fails, err names the first field that the JVM does not export. */
bool layout_init_thread_ids(struct error *err);

/* Fills the rest, and sets `jdk`. Unless jdk->tested, success shows only that the fields are there, not that
 * frames are laid out as the walker expects. */
bool layout_init_walker(int jdk_version, struct error *err);
