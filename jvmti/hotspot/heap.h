/* Reads Java objects without calling into the JVM. The collector can move objects at any time, so what was
 * read counts only if no_gc_since is true before and after. Signal-safe. */
#pragma once

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

#include "jvmti/arch/safe_read.h"

/* Returned in place of an object if ZGC may have moved the object, and zgc_forwarding.h cannot tell where to.
 * The reference is healed when a thread loads it through the load barrier. See zgc_heal.h. */
#define OOP_NEEDS_BARRIER ((uintptr_t)1)

/* Filled by heap_layout_init, before any thread is sampled. Members are byte offsets unless they say
 * otherwise. */
struct heap {
    /* How compressed oops and compressed class pointers are decoded. */
    struct narrow_encoding {
        bool on;
        uintptr_t base;
        uint32_t shift;
    } references, classes;
    bool compact_headers;
    uintptr_t class_in_object; /* without compact headers */
    uintptr_t class_shift;     /* with compact headers: the class's position, in bits */
    uintptr_t length_in_array;
    unsigned field_id_shift; /* the number of flag bits in a jfieldID */
    bool forwards;           /* Shenandoah: an old copy's header points to the new copy */
    uintptr_t zgc_bad_mask_at, zgc_load_shift_at; /* addresses of ZGC's globals, or 0 */
    uintptr_t gc_active_at;                       /* the address of the flag for a GC pause */
    uintptr_t class_in_mirror;                    /* the Klass in a java.lang.Class */
    uintptr_t layout_helper;                      /* in a Klass */
    uintptr_t object_in_thread;                   /* JavaThread::_threadObj */
    bool has_handles;                             /* _threadObj and its like are OopHandles */
    uintptr_t thread_in_object;                   /* Thread.eetop, the JavaThread */
};

extern struct heap heap;

/* An instance field's id is its offset above some flag bits (jfieldIDWorkaround.hpp). */
static inline uintptr_t heap_offset_of(jfieldID field)
{
    return (uintptr_t)field >> heap.field_id_shift;
}

/* A number that changes with each collection. */
uint32_t gc_count(void);

/* Whether gc_count() is still gcs, and no GC pause is under way. */
bool no_gc_since(uint32_t gcs);

/* Reads a reference field. Gives an object, 0 or OOP_NEEDS_BARRIER. If object is one of the last two, gives
 * it back, so that calls can be nested. */
uintptr_t heap_field(uintptr_t object, uintptr_t offset);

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

/* The object that an uncompressed reference in a frame refers to. A concurrent collector updates a frame only
 * when the frame is next used. The result is as for heap_field. */
uintptr_t heap_frame_reference(uintptr_t word);

/* What the JVM's field at address refers to. The field is an OopHandle or a WeakHandle, or in older JDKs a
 * bare reference. The result is as for heap_field. */
uintptr_t heap_handle(uintptr_t address);

/* The Thread object of a JavaThread. The result is as for heap_field. */
uintptr_t heap_thread_object(uintptr_t id);

/* For a handle or a reference with a bad colour: where the object was before ZGC may have moved it. */
uintptr_t heap_handle_unhealed(uintptr_t address);
uintptr_t heap_unhealed(uintptr_t reference);

/* What a JNI local reference of the calling thread refers to. */
uintptr_t heap_local(jobject reference);

/* What a JNI global or weak reference refers to. */
uintptr_t heap_global(jobject reference);

uint32_t heap_array_length(uintptr_t array);
uintptr_t heap_array_items(uintptr_t array); /* the address of the first element */

/* The size of the objects of a Klass that is not an array's. For a StackChunk, this leaves out the stack. */
uintptr_t heap_instance_bytes(uintptr_t type);

/* An object's Klass. */
uintptr_t heap_class_of(uintptr_t object);
