/* Reads Java objects without calling into the JVM. The collector moves them without asking us, so what was
 * read counts only if no_gc_since holds before and after. All that take no JNIEnv are signal-safe. */
#pragma once

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

#include "jvmti/arch/safe_read.h"

/* In place of an object: ZGC may have moved it, and mends the reference when a thread of the JVM loads it. */
#define OOP_NEEDS_BARRIER ((uintptr_t)1)

/* Filled once, before any thread is sampled. Members are byte offsets unless they say otherwise. */
struct heap {
    struct narrow_encoding {
        bool on;
        uintptr_t base;
        uint32_t shift;
    } references, classes;
    bool compact_headers;
    uintptr_t class_in_object; /* without compact headers */
    uintptr_t class_shift;     /* with them: the position of the class in the header, in bits */
    uintptr_t length_in_array;
    unsigned field_id_shift;                      /* the number of flag bits in a jfieldID */
    bool forwards;                                /* Shenandoah: an old copy's header points to the new one */
    uintptr_t zgc_bad_mask_at, zgc_load_shift_at; /* ZGC: addresses, or 0 */
    uintptr_t gc_active_at;                       /* address of a bool */
    uintptr_t class_in_mirror;
    uintptr_t layout_helper; /* Klass::_layout_helper */
    uintptr_t object_in_thread;
    bool has_handles; /* a thread points to a slot that holds its object, not to the object */
    uintptr_t thread_in_object;
};

extern struct heap heap;

/* An instance field's id is its offset above some flag bits (jfieldIDWorkaround.hpp). */
static inline uintptr_t heap_offset_of(jfieldID field)
{
    return (uintptr_t)field >> heap.field_id_shift;
}

uint32_t gc_count(void);
bool no_gc_since(uint32_t collections);

/* Each gives an object, 0 or OOP_NEEDS_BARRIER, and passes on an argument that is 0 or OOP_NEEDS_BARRIER. */
uintptr_t heap_field(uintptr_t object, uintptr_t offset);
uintptr_t heap_thread_object(uintptr_t id);

static inline uintptr_t heap_object_field(uintptr_t object, jfieldID field)
{
    return heap_field(object, heap_offset_of(field));
}

static inline uint32_t heap_int_field(uintptr_t object, jfieldID field)
{
    return safe_read_u32(object + heap_offset_of(field));
}

static inline uint8_t heap_byte_field(uintptr_t object, jfieldID field)
{
    return safe_read_u8(object + heap_offset_of(field));
}

/* What a field that is an OopHandle or WeakHandle, or before those a bare reference, refers to. */
uintptr_t heap_handle(uintptr_t address);

/* For a handle that is stale: where the object was before ZGC may have moved it. */
uintptr_t heap_handle_unhealed(uintptr_t address);
uintptr_t heap_unhealed(uintptr_t reference);

/* What a local reference of the calling thread refers to. */
uintptr_t heap_local(jobject reference);

/* The same for a global or weak one. */
uintptr_t heap_global(jobject reference);

uint32_t heap_array_length(uintptr_t array);
uintptr_t heap_array_items(uintptr_t array); /* their address */

/* Of the objects of a Klass that is no array's, without what a StackChunk has after its fields. */
uintptr_t heap_instance_bytes(uintptr_t type);

/* Its Klass. */
uintptr_t heap_class_of(uintptr_t object);
