#include "jvmti/hotspot/heap_layout.h"

#include <stdio.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/zgc_forwarding.h"

enum { ATTEMPTS = 100 }; /* to read an object back, since the collector may move it meanwhile */

/* The address of a field of a narrow encoding. These fields moved from Universe to classes of their own in
 * JDK 13, and lost their prefix by 24. */
static uintptr_t encoding_field(struct vm_needs *needs, const char *type, const char *prefix,
                                const char *name)
{
    char types[64];
    char prefixed[64];
    snprintf(types, sizeof types, "Universe|%s", type);
    snprintf(prefixed, sizeof prefixed, "%s.%s", prefix, name);
    uintptr_t address = vm_field(types, prefixed);
    return address != VM_ABSENT ? address : vm_need_field(needs, type, name);
}

/* Each of these flags has been there since 8, and compression is the default. So a JVM without the flag, as
 * 27 is without UseCompressedClassPointers, is taken to compress always. reads_own_thread checks that. */
static struct narrow_encoding find_encoding(struct vm_needs *needs, const char *flag, const char *type,
                                            const char *prefix)
{
    return (struct narrow_encoding){.on = vm_flag_state(flag) != FLAG_OFF,
                                    .base = safe_read_word(encoding_field(needs, type, prefix, "_base")),
                                    .shift = safe_read_u32(encoding_field(needs, type, prefix, "_shift"))};
}

/* An array's length follows the class, which compact headers keep in the first word (arrayOop.hpp). */
static void init_header(struct vm_needs *needs)
{
    enum vm_flag_state compact = vm_flag_state("UseCompactObjectHeaders");
    if (compact == FLAG_ABSENT) /* the JVM is older than compact headers, or has no other kind */
        heap.compact_headers = vm_constant("markWord::klass_shift") != VM_ABSENT;
    else
        heap.compact_headers = compact == FLAG_ON;
    if (heap.compact_headers) {
        heap.class_shift = vm_need_constant(needs, "markWord::klass_shift");
        heap.length_in_array = sizeof(uintptr_t);
        return;
    }
    heap.class_in_object = vm_field("oopDesc", "_metadata._klass");
    if (heap.class_in_object == VM_ABSENT)
        heap.class_in_object = vm_need_field(needs, "oopDesc", "_compressed_klass");
    heap.length_in_array = heap.class_in_object + (heap.classes.on ? sizeof(uint32_t) : sizeof(uintptr_t));
}

/* The address of one of ZGC's global variables. */
static uintptr_t global_of_zgc(struct vm_needs *needs, const char *type, const char *name)
{
    uintptr_t globals = safe_read_word(vm_need_field(needs, type, "_instance_p"));
    return safe_read_word(globals + vm_need_field(needs, type, name));
}

/* JDK 21 to 23 have both kinds of ZGC and a flag to choose between them, and they call the non-generational
 * kind X. Other JDKs have one kind, which we tell by its exported variables. */
static void init_zgc_colours(struct vm_needs *needs)
{
    const char *globals = "ZGlobalsForVMStructs";
    if (vm_flag_state("ZGenerational") == FLAG_OFF) {
        heap.zgc_bad_mask_at = global_of_zgc(needs, "XGlobalsForVMStructs", "_XAddressBadMask");
    } else if (vm_field(globals, "_ZAddressBadMask") != VM_ABSENT) {
        heap.zgc_bad_mask_at = global_of_zgc(needs, globals, "_ZAddressBadMask");
    } else {
        heap.zgc_load_shift_at = global_of_zgc(needs, globals, "_ZPointerLoadShift");
        heap.zgc_bad_mask_at = global_of_zgc(needs, globals, "_ZPointerLoadBadMask");
    }
    zgc_forwarding_init(heap.zgc_load_shift_at != 0);
}

/* Neither ZGC nor Shenandoah is in every build, so without its flag the collector is another one. */
static void init_collector(struct vm_needs *needs)
{
    uintptr_t gc_active = vm_field("CollectedHeap", "_is_gc_active");
    if (gc_active == VM_ABSENT)
        gc_active = vm_need_field(needs, "CollectedHeap", "_is_stw_gc_active");
    heap.gc_active_at = safe_read_word(vm_need_field(needs, "Universe", "_collectedHeap")) + gc_active;
    heap.forwards = vm_flag_state("UseShenandoahGC") == FLAG_ON;
    if (vm_flag_state("UseZGC") == FLAG_ON)
        init_zgc_colours(needs);
}

/* Whether our reads of the calling thread's object agree with JNI on a number, a reference and the class. The
 * JNI calls wait for a GC pause to end, and make ZGC heal the references. */
static bool reads_own_thread(JNIEnv *jni)
{
    uintptr_t id = (uintptr_t)jni - jvm_env.jni_in_thread;
    jthread current = NULL;
    if ((*jvm_env.jvmti)->GetCurrentThread(jvm_env.jvmti, &current) != JVMTI_ERROR_NONE)
        return false;
    jclass mirror = (*jni)->GetObjectClass(jni, current);
    jobject name = (*jni)->GetObjectField(jni, current, jvm_env.thread_name);
    uintptr_t object = heap_thread_object(id);
    uintptr_t type = safe_read_word(heap_local(mirror) + heap.class_in_mirror);
    bool agrees = safe_read_word(object + heap.thread_in_object) == id && type &&
                  heap_class_of(object) == type &&
                  heap_field(object, heap_offset_of(jvm_env.thread_name)) == heap_local(name);
    (*jni)->DeleteLocalRef(jni, name);
    (*jni)->DeleteLocalRef(jni, mirror);
    (*jni)->DeleteLocalRef(jni, current);
    return agrees;
}

/* The number of flag bits in a jfieldID is not exported, so we try each. It is 2 up to JDK 27, and value
 * objects add more. */
static bool init_field_ids(JNIEnv *jni)
{
    enum { MIN_FLAG_BITS = 2, MAX_FLAG_BITS = 4 };
    for (int i = 0; i < ATTEMPTS; i++) {
        for (unsigned bits = MIN_FLAG_BITS; bits <= MAX_FLAG_BITS; bits++) {
            heap.field_id_shift = bits;
            heap.thread_in_object = heap_offset_of(jvm_env.thread_address);
            if (reads_own_thread(jni))
                return true;
        }
    }
    return false;
}

bool heap_layout_init(JNIEnv *jni, struct error *err)
{
    struct vm_needs needs = {.err = err};
    heap.references = find_encoding(&needs, "UseCompressedOops", "CompressedOops", "_narrow_oop");
    heap.classes =
        find_encoding(&needs, "UseCompressedClassPointers", "CompressedKlassPointers", "_narrow_klass");
    init_header(&needs);
    init_collector(&needs);
    heap.class_in_mirror = safe_read_u32(vm_need_field(&needs, "java_lang_Class", "_klass_offset"));
    heap.layout_helper = vm_need_field(&needs, "Klass", "_layout_helper");
    heap.object_in_thread = vm_need_field(&needs, "JavaThread", "_threadObj");
    heap.has_handles = vm_field("OopHandle", "_obj") != VM_ABSENT;
    if (needs.missing)
        return false;
    if (!init_field_ids(jni))
        return fail(err, "the JVM's objects are not laid out as expected");
    return true;
}

bool heap_layout_check_array(JNIEnv *jni, jbyteArray array)
{
    jbyte first = 0;
    jsize length = (*jni)->GetArrayLength(jni, array);
    (*jni)->GetByteArrayRegion(jni, array, 0, 1, &first);
    for (int i = 0; i < ATTEMPTS; i++) {
        jobject fresh = (*jni)->NewLocalRef(jni, array); /* waits for a GC pause to end */
        uintptr_t object = heap_local(fresh);
        (*jni)->DeleteLocalRef(jni, fresh);
        if (heap_array_length(object) == (uint32_t)length &&
            safe_read_u8(heap_array_items(object)) == (uint8_t)first)
            return true;
    }
    return false;
}

bool heap_need_fields(JNIEnv *jni, const struct jni_field *fields, struct error *err)
{
    for (const struct jni_field *field = fields; field->id; field++) {
        *field->id = jni_field_id(jni, field->type, field->name, field->signature);
        if (!*field->id)
            return fail(err, "cannot find the field %s.%s", field->type, field->name);
    }
    return true;
}
