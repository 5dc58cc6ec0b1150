/* Hides what the JVM exports, one entry at a time. Initialising the layouts must then give the same result or
 * fail with a reason, and never give another layout. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/heap_layout.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/vm_structs.h"

static struct layout correct_layout;
static struct heap correct_heap;
static int refusals, faults;

#define SAME(part) (memcmp(&layout.part, &correct_layout.part, sizeof layout.part) == 0)

/* blob.upcall_anchor may differ: without it, a stack ends in a frame that says what is missing. */
static bool layout_is_correct(void)
{
    return SAME(anchor) && SAME(blob.code) && SAME(nmethod) && SAME(pc_desc) && SAME(method) && SAME(pool) &&
           SAME(symbol);
}

static bool heap_is_correct(void)
{
    return heap.references.on == correct_heap.references.on && heap.classes.on == correct_heap.classes.on &&
           heap.compact_headers == correct_heap.compact_headers &&
           heap.length_in_array == correct_heap.length_in_array &&
           heap.gc_active_at == correct_heap.gc_active_at &&
           heap.zgc_bad_mask_at == correct_heap.zgc_bad_mask_at &&
           heap.zgc_load_shift_at == correct_heap.zgc_load_shift_at;
}

/* name is the entry's pointer to its own name. Returns the reason for a refusal, or "". */
static const char *init_without(JNIEnv *jni, const char **name)
{
    static struct error err;
    const char *real_name = *name;
    *name = "hidden";
    err.message[0] = '\0';
    bool succeeded = layout_init_walker(correct_layout.jdk->version, &err) && heap_layout_init(jni, &err);
    *name = real_name;
    refusals += !succeeded;
    if (succeeded ? !layout_is_correct() || !heap_is_correct() : !err.message[0]) {
        printf("FAILED: without %s, %s\n", real_name,
               succeeded ? "the layout is another" : "no reason is given");
        faults++;
    }
    layout = correct_layout;
    heap = correct_heap;
    return err.message;
}

static uintptr_t exported(const char *symbol)
{
    return *(const uintptr_t *)dlsym(jvm_env.libjvm, symbol);
}

static void hide_each_field(JNIEnv *jni)
{
    uintptr_t stride = exported("gHotSpotVMStructEntryArrayStride");
    uintptr_t first = exported("gHotSpotVMStructs") + exported("gHotSpotVMStructEntryFieldNameOffset");
    for (uintptr_t at = first; *(const char **)at; at += stride) {
        const char **name = (const char **)at;
        const char *reason = init_without(jni, name);
        if (strcmp(*name, "_scopes_pcs_offset") == 0 && !strstr(reason, "nmethod::_scopes_pcs_offset")) {
            printf("FAILED: without %s, the reason is \"%s\"\n", *name, reason);
            faults++;
        }
    }
}

static void hide_flag(JNIEnv *jni, const char *wanted)
{
    const char *type = "JVMFlag|Flag";
    uintptr_t first = *(const uintptr_t *)vm_field(type, "flags") + vm_field(type, "_name");
    for (size_t i = 0; i < *(const size_t *)vm_field(type, "numFlags"); i++) {
        const char **name = (const char **)(first + i * vm_type_size(type));
        if (*name && strcmp(*name, wanted) == 0)
            init_without(jni, name);
    }
}

JNIEXPORT jint JNICALL Java_walker_Probe_hideExports(JNIEnv *jni, jclass type)
{
    (void)type;
    correct_layout = layout;
    correct_heap = heap;
    hide_each_field(jni);
    hide_flag(jni, "UseCompressedOops");
    hide_flag(jni, "UseCompressedClassPointers");
    hide_flag(jni, "UseCompactObjectHeaders");
    fflush(stdout);
    return faults ? -faults : refusals;
}
