/* Learns how this JVM, with this collector, lays out its objects. */
#include <stdio.h>

#include "jvmti/heap.h"
#include "jvmti/hotspot.h"
#include "jvmti/peek.h"
#include "jvmti/vm_structs.h"

/* The fields moved from Universe to a class of their own in 13, and lost their prefix by 25. */
static uintptr_t narrowing_field(const char *type, const char *prefix, const char *name)
{
    char types[64];
    char prefixed[64];
    snprintf(types, sizeof types, "Universe|%s", type);
    snprintf(prefixed, sizeof prefixed, "%s.%s", prefix, name);
    uintptr_t address = vm_field(types, prefixed);
    return address != VM_ABSENT ? address : vm_field(type, name);
}

static bool learn_narrowing(struct narrowing *narrowing, const char *flag, const char *type,
                            const char *prefix)
{
    uintptr_t base_at = narrowing_field(type, prefix, "_base");
    uintptr_t shift_at = narrowing_field(type, prefix, "_shift");
    *narrowing = (struct narrowing){vm_flag_is_on(flag), peek_word(base_at), peek_u32(shift_at)};
    return base_at != VM_ABSENT && shift_at != VM_ABSENT;
}

static uintptr_t global_of_zgc(const char *type, const char *name)
{
    uintptr_t offset = vm_field(type, name);
    return offset == VM_ABSENT ? 0 : peek_word(peek_word(vm_field(type, "_instance_p")) + offset);
}

/* 21 has both kinds of ZGC, and calls the older one X. */
static bool learn_colours(void)
{
    const char *older = "XGlobalsForVMStructs";
    const char *newer = "ZGlobalsForVMStructs";
    if (vm_field(older, "_instance_p") != VM_ABSENT && !vm_flag_is_on("ZGenerational")) {
        heap.bad_colours_at = global_of_zgc(older, "_XAddressBadMask");
    } else {
        heap.colour_shift_at = global_of_zgc(newer, "_ZPointerLoadShift");
        heap.bad_colours_at =
            global_of_zgc(newer, heap.colour_shift_at ? "_ZPointerLoadBadMask" : "_ZAddressBadMask");
    }
    return heap.bad_colours_at != 0;
}

/* Whether the calling thread's object leads back to the thread. */
static bool reads_own_thread(JNIEnv *jni)
{
    enum { ATTEMPTS = 100 };
    uintptr_t id = (uintptr_t)jni - hotspot.jni_in_thread;
    for (int i = 0; i < ATTEMPTS; i++) {
        jthread current = NULL; /* asking waits out a pause, and mends the reference */
        if ((*hotspot.jvmti)->GetCurrentThread(hotspot.jvmti, &current) != JVMTI_ERROR_NONE)
            return false;
        uintptr_t found = peek_word(heap_thread_object(id) + heap.thread_in_object);
        (*jni)->DeleteLocalRef(jni, current);
        if (found == id)
            return true;
    }
    return false;
}

bool heap_learn(JNIEnv *jni, struct error *err)
{
    uintptr_t pausing = vm_field("CollectedHeap", "_is_stw_gc_active");
    if (pausing == VM_ABSENT)
        pausing = vm_field("CollectedHeap", "_is_gc_active");
    heap.pausing_at = peek_word(vm_field("Universe", "_collectedHeap")) + pausing;
    heap.compact_headers = vm_flag_is_on("UseCompactObjectHeaders");
    heap.forwards = vm_flag_is_on("UseShenandoahGC");
    heap.class_in_mirror = peek_u32(vm_field("java_lang_Class", "_klass_offset"));
    heap.shape_in_class = vm_field("Klass", "_layout_helper");
    heap.object_in_thread = vm_field("JavaThread", "_threadObj");
    heap.has_handles = vm_field("OopHandle", "_obj") != VM_ABSENT;
    heap.thread_in_object = heap_offset_of(hotspot.thread_address);
    bool learned = pausing != VM_ABSENT && heap.class_in_mirror &&
                   learn_narrowing(&heap.references, "UseCompressedOops", "CompressedOops", "_narrow_oop") &&
                   learn_narrowing(&heap.classes, "UseCompressedClassPointers", "CompressedKlassPointers",
                                   "_narrow_klass") &&
                   (!vm_flag_is_on("UseZGC") || learn_colours()) && reads_own_thread(jni);
    return learned || fail(err, "the layout of objects is not known");
}

bool heap_need_fields(JNIEnv *jni, const struct hotspot_field *fields, struct error *err)
{
    for (const struct hotspot_field *field = fields; field->id; field++) {
        *field->id = hotspot_field(jni, field->type, field->name, field->signature);
        if (!*field->id)
            return fail(err, "cannot find the field %s.%s", field->type, field->name);
    }
    return true;
}
