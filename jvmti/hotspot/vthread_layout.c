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

/* The address of VirtualThread's InstanceKlass::_init_state. Its store pairs with jvm_virtual_in_use:
 * publishes fully_initialized, which is a value of that field. */
static _Atomic uintptr_t init_state_at;
static uintptr_t fully_initialized;

/* The Klass of a java.lang.Class, or 0 if a collection disturbs every attempt. */
static uintptr_t class_of_mirror(JNIEnv *jni, jclass mirror)
{
    enum { ATTEMPTS = 100 };
    for (int i = 0; mirror && i < ATTEMPTS; i++) {
        uint32_t gcs = gc_count();
        jobject fresh = (*jni)->NewLocalRef(jni, mirror); /* waits for a GC pause to end */
        uintptr_t type = safe_read_word(heap_local(fresh) + heap.class_in_mirror);
        (*jni)->DeleteLocalRef(jni, fresh);
        if (type && no_gc_since(gcs))
            return type;
    }
    return 0;
}

/* The Klass of a class with a dotted name. 0, with err set, if it cannot be read. */
static uintptr_t class_named(JNIEnv *jni, const char *name, struct error *err)
{
    jclass mirror = jni_find_class(jni, name);
    uintptr_t type = class_of_mirror(jni, mirror);
    (*jni)->DeleteLocalRef(jni, mirror);
    if (!type)
        fail(err, "cannot read the class %s", name);
    return type;
}

/* The class must not be initialised here: that would fix the scheduler's settings before the application has
 * set them. */
bool vthread_class_init(JNIEnv *jni, struct error *err)
{
    struct vm_needs needs = {.err = err};
    uintptr_t offset = vm_need_field(&needs, "InstanceKlass", "_init_state");
    fully_initialized = vm_need_constant(&needs, "InstanceKlass::fully_initialized");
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
    return init_state_at && safe_read_u8(init_state_at) == fully_initialized;
}

/* The numbers of the states change even between updates, so we look them up by name. A state that is not
 * listed counts as ready. */
static void init_states(JNIEnv *jni, jclass type)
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
        if (!field)
            continue;
        jint state = (*jni)->GetStaticIntField(jni, type, field);
        vthread_layout.activity_of_state[state & (VTHREAD_STATES - 1)] = (uint8_t)states[i].activity;
    }
}

static bool init_fields(JNIEnv *jni, struct error *err)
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

static bool init_injected_fields(JNIEnv *jni, struct error *err)
{
    uintptr_t chunk = class_named(jni, "jdk.internal.vm.StackChunk", err);
    if (!chunk)
        return false;
    struct error ignored;
    vthread_layout.flags_in_chunk = injected_field(&(struct vm_needs){.err = &ignored}, chunk, "flags");
    if (lock_layout.owner_id == VM_ABSENT)
        return true; /* before JDK 24, monitors belong to carriers */
    struct vm_needs needs = {.err = err};
    vthread_layout.lock_count_in_chunk = injected_field(&needs, chunk, "lockStackSize");
    vthread_layout.waiter_in_thread = injected_field(&needs, vthread_layout.thread_class, "objectWaiter");
    return !needs.missing;
}

/* Checks that we can read arrays, as we must for names and for the tables of thread containers. Uses an array
 * that exists already, because the heap may be full. */
static bool check_arrays(JNIEnv *jni, struct error *err)
{
    jobject text = jni_static_object(jni, "java.io.File", "separator", "Ljava/lang/String;");
    jbyteArray bytes = text ? (*jni)->GetObjectField(jni, text, vthread_layout.bytes) : NULL;
    bool reads = bytes && heap_layout_check_array(jni, bytes);
    (*jni)->DeleteLocalRef(jni, bytes);
    (*jni)->DeleteGlobalRef(jni, text);
    if (!reads)
        return fail(err, "the JVM's arrays are not laid out as expected");
    return true;
}

static bool init_classes(JNIEnv *jni, struct error *err)
{
    vthread_layout.continuation_class = class_named(jni, "java.lang.VirtualThread$VThreadContinuation", err);
    vthread_layout.continuation_base = class_named(jni, "jdk.internal.vm.Continuation", err);
    if (!vthread_layout.continuation_class || !vthread_layout.continuation_base)
        return false;
    if (!jni_cache_class(jni, &vthread_layout.thread_mirror, "java.lang.VirtualThread"))
        return fail(err, "cannot load " THREAD);
    init_states(jni, vthread_layout.thread_mirror);
    return true;
}

bool vthread_layout_init(JNIEnv *jni, struct error *err)
{
    static bool done;
    if (done)
        return true;
    if (!init_fields(jni, err) || !init_classes(jni, err) || !init_injected_fields(jni, err) ||
        !check_arrays(jni, err))
        return false;
    done = true;
    return true;
}
