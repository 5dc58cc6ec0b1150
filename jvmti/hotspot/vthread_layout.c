#include "jvmti/hotspot/vthread_layout.h"

#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap_layout.h"
#include "jvmti/hotspot/injected_fields.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/vthread.h"

#define THREAD "java/lang/VirtualThread"
#define CONTINUATION "jdk/internal/vm/Continuation"
#define CHUNK "jdk/internal/vm/StackChunk"

static _Atomic uintptr_t init_state_at; /* address; its store publishes `initialised` */
static uintptr_t initialised;           /* a value of that */

/* 0 if the collector never lets it be read. */
static uintptr_t class_of_mirror(JNIEnv *jni, jclass mirror)
{
    enum { ATTEMPTS = 100 };
    for (int i = 0; mirror && i < ATTEMPTS; i++) {
        uint32_t collections = gc_count();
        jobject fresh = (*jni)->NewLocalRef(jni, mirror); /* waits out a pause */
        uintptr_t type = safe_read_word(heap_local(fresh) + heap.class_in_mirror);
        (*jni)->DeleteLocalRef(jni, fresh);
        if (type && no_gc_since(collections))
            return type;
    }
    return 0;
}

/* 0, with err set, if it cannot be read. name is dotted. */
static uintptr_t class_named(JNIEnv *jni, const char *name, struct error *err)
{
    jclass mirror = jni_find_class(jni, name);
    uintptr_t type = class_of_mirror(jni, mirror);
    (*jni)->DeleteLocalRef(jni, mirror);
    if (!type)
        fail(err, "cannot read the class %s", name);
    return type;
}

/* To initialise the class would fix the scheduler's settings before the application has set them. */
bool vthread_class_init(JNIEnv *jni, struct error *err)
{
    struct vm_needs needs = {.err = err};
    uintptr_t offset = vm_need_field(&needs, "InstanceKlass", "_init_state");
    initialised = vm_need_constant(&needs, "InstanceKlass::fully_initialized");
    if (needs.missing)
        return false;
    vthread_layout.thread_class = class_named(jni, "java.lang.VirtualThread", err);
    if (!vthread_layout.thread_class)
        return false;
    init_state_at = vthread_layout.thread_class + offset;
    return true;
}

bool jvm_virtual_in_use(void)
{
    return init_state_at && safe_read_u8(init_state_at) == initialised;
}

/* Their numbers change even between updates. A state that is not listed counts as ready. */
static void learn_states(JNIEnv *jni, jclass type)
{
    static const struct {
        const char *name;
        enum jvm_activity activity;
    } states[] = {
        {"NEW", JVM_RUNNABLE},          {"TERMINATED", JVM_RUNNABLE},      {"PARKING", JVM_VM_BLOCKED},
        {"PARKED", JVM_VM_BLOCKED},     {"TIMED_PARKING", JVM_VM_BLOCKED}, {"TIMED_PARKED", JVM_VM_BLOCKED},
        {"WAITING", JVM_VM_BLOCKED},    {"WAIT", JVM_VM_BLOCKED},          {"TIMED_WAITING", JVM_VM_BLOCKED},
        {"TIMED_WAIT", JVM_VM_BLOCKED}, {"BLOCKING", JVM_MONITOR_ENTER},   {"BLOCKED", JVM_MONITOR_ENTER}};
    for (int state = 0; state < VTHREAD_STATES; state++)
        vthread_layout.activity_of_state[state] = JVM_READY;
    for (size_t i = 0; i < sizeof states / sizeof *states; i++) {
        jfieldID field = (*jni)->GetStaticFieldID(jni, type, states[i].name, "I");
        (*jni)->ExceptionClear(jni);
        if (field)
            vthread_layout
                .activity_of_state[(*jni)->GetStaticIntField(jni, type, field) & (VTHREAD_STATES - 1)] =
                (uint8_t)states[i].activity;
    }
}

static bool learn_fields(JNIEnv *jni, struct error *err)
{
    struct vthread_layout *to = &vthread_layout;
    const struct jni_field fields[] = {
        {&to->serial, "java/lang/Thread", "tid", "J"},
        {&to->running, "java/lang/Thread", "cont", "L" CONTINUATION ";"},
        {&to->state, THREAD, "state", "I"},
        {&to->continuation, THREAD, "cont", "L" CONTINUATION ";"},
        {&to->carrier, THREAD, "carrierThread", "Ljava/lang/Thread;"},
        {&to->target, CONTINUATION, "target", "Ljava/lang/Runnable;"},
        {&to->tail, CONTINUATION, "tail", "L" CHUNK ";"},
        {&to->mounted, CONTINUATION, "mounted", "Z"},
        {&to->done, CONTINUATION, "done", "Z"},
        {&to->runner_thread, THREAD "$VThreadContinuation$1", "val$vthread", "L" THREAD ";"},
        {&to->parent, CHUNK, "parent", "L" CHUNK ";"},
        {&to->sp, CHUNK, "sp", "I"},
        {&to->size, CHUNK, "size", "I"},
        {&to->bytes, "java/lang/String", "value", "[B"},
        {&to->coder, "java/lang/String", "coder", "B"},
        {0}};
    to->bottom = jni_field_id(jni, CHUNK, "bottom", "I");
    to->argument_words = jni_field_id(jni, CHUNK, "argsize", "I"); /* early updates of 21 */
    if (!to->bottom && !to->argument_words)
        return fail(err, "cannot find the field " CHUNK ".bottom");
    return heap_need_fields(jni, fields, err);
}

static bool learn_injected_fields(JNIEnv *jni, struct error *err)
{
    if (lock_layout.owner_id == VM_ABSENT)
        return true; /* monitors belong to carriers */
    uintptr_t chunk = class_named(jni, "jdk.internal.vm.StackChunk", err);
    if (!chunk)
        return false;
    struct vm_needs needs = {.err = err};
    vthread_layout.lock_count_in_chunk = injected_field(&needs, chunk, "lockStackSize");
    vthread_layout.waiter_in_thread = injected_field(&needs, vthread_layout.thread_class, "objectWaiter");
    return !needs.missing;
}

/* Names and the tables of containers are arrays. This reads one that is there already, since the heap may be
 * full. */
static bool check_arrays(JNIEnv *jni, struct error *err)
{
    jobject text = jni_static_object(jni, "java.io.File", "separator", "Ljava/lang/String;");
    jbyteArray bytes = text ? (*jni)->GetObjectField(jni, text, vthread_layout.bytes) : NULL;
    bool reads = bytes && heap_layout_check_array(jni, bytes);
    (*jni)->DeleteLocalRef(jni, bytes);
    (*jni)->DeleteGlobalRef(jni, text);
    return reads || fail(err, "the JVM's arrays are not laid out as expected");
}

static bool learn_classes(JNIEnv *jni, struct error *err)
{
    vthread_layout.continuation_class = class_named(jni, "java.lang.VirtualThread$VThreadContinuation", err);
    vthread_layout.continuation_base = class_named(jni, "jdk.internal.vm.Continuation", err);
    if (!vthread_layout.continuation_class || !vthread_layout.continuation_base)
        return false;
    if (!jni_cache_class(jni, &vthread_layout.thread_mirror, "java.lang.VirtualThread"))
        return fail(err, "cannot load " THREAD);
    learn_states(jni, vthread_layout.thread_mirror);
    return true;
}

bool vthread_layout_init(JNIEnv *jni, struct error *err)
{
    static bool learned;
    if (!learned)
        learned = learn_fields(jni, err) && learn_classes(jni, err) && learn_injected_fields(jni, err) &&
                  check_arrays(jni, err);
    return learned;
}
