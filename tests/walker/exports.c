/* Hides what the JVM exports, one entry at a time. Learning must then give the same layout or fail with a
 * reason, and never give another layout. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/heap_layout.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/vm_structs.h"

static struct layout true_layout;
static struct heap true_heap;
static int refusals, faults;

#define SAME(part) (memcmp(&layout.part, &true_layout.part, sizeof layout.part) == 0)

/* Without the upcall's anchor, a stack ends in a frame that says so. */
static bool layout_is_true(void)
{
    return SAME(anchor) && SAME(blob.code) && SAME(nmethod) && SAME(pc_desc) && SAME(method) && SAME(pool) &&
           SAME(symbol);
}

static bool heap_is_true(void)
{
    return heap.references.on == true_heap.references.on && heap.classes.on == true_heap.classes.on &&
           heap.compact_headers == true_heap.compact_headers &&
           heap.length_in_array == true_heap.length_in_array && heap.gc_active_at == true_heap.gc_active_at &&
           heap.zgc_bad_mask_at == true_heap.zgc_bad_mask_at &&
           heap.zgc_load_shift_at == true_heap.zgc_load_shift_at;
}

/* name is the entry's pointer to its own name. Returns the reason for a refusal, or "". */
static const char *learn_without(JNIEnv *jni, const char **name)
{
    static struct error err;
    const char *true_name = *name;
    *name = "hidden";
    err.message[0] = '\0';
    bool learned = layout_init_walker(true_layout.jdk->version, &err) && heap_layout_init(jni, &err);
    *name = true_name;
    refusals += !learned;
    if (learned ? !layout_is_true() || !heap_is_true() : !err.message[0]) {
        printf("FAILED: without %s, %s\n", true_name,
               learned ? "the layout is another" : "no reason is given");
        faults++;
    }
    layout = true_layout;
    heap = true_heap;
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
        const char *reason = learn_without(jni, name);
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
            learn_without(jni, name);
    }
}

JNIEXPORT jint JNICALL Java_walker_Probe_hideExports(JNIEnv *jni, jclass type)
{
    (void)type;
    true_layout = layout;
    true_heap = heap;
    hide_each_field(jni);
    hide_flag(jni, "UseCompressedOops");
    hide_flag(jni, "UseCompressedClassPointers");
    hide_flag(jni, "UseCompactObjectHeaders");
    fflush(stdout);
    return faults ? -faults : refusals;
}
