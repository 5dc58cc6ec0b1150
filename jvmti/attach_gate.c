#include "jvmti/attach_gate.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "jvmti/hotspot/thread_list.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/os/safe_read.h"

/* A caller may be in our table at any later time, so both stay as they are once they are set. */
static const struct JNIInvokeInterface_ *their_table;
static struct JNIInvokeInterface_ our_table;

/* It opens by itself if whoever closed it stands still. A JVM that exits stops that thread for good, and then
 * runs the destructors of libraries, which may attach. */
static _Atomic int64_t closed_until_ns;

/* False if it was open. */
static bool keep_closed(void)
{
    int64_t earlier_ns = atomic_exchange(&closed_until_ns, monotonic_ns() + 3 * NS_PER_S);
    return monotonic_ns() < earlier_ns;
}

static void nap(void)
{
    const struct timespec time = timespec_of(NS_PER_MS);
    nanosleep(&time, NULL);
}

/* Threads that are attached call too, as a way to get their JNIEnv. The collector may be waiting for those.
 */
static void pass(JavaVM *vm)
{
    void *jni = NULL;
    if (their_table->GetEnv(vm, &jni, JNI_VERSION_1_6) == JNI_OK)
        return;
    while (monotonic_ns() < closed_until_ns)
        nap();
}

static jint JNICALL attach(JavaVM *vm, void **jni, void *args)
{
    pass(vm);
    return their_table->AttachCurrentThread(vm, jni, args);
}

static jint JNICALL attach_as_daemon(JavaVM *vm, void **jni, void *args)
{
    pass(vm);
    return their_table->AttachCurrentThreadAsDaemon(vm, jni, args);
}

/* Leaves alone a table that somebody else has put there meanwhile, which may lead to ours. */
static void exchange_table(JavaVM *vm, const struct JNIInvokeInterface_ *from,
                           const struct JNIInvokeInterface_ *to)
{
    __atomic_compare_exchange_n(vm, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static bool is_thread(uintptr_t id, const void *other_id)
{
    return id == *(const uintptr_t *)other_id;
}

static bool lacks_object(uintptr_t id, const void *object_offset)
{
    return !safe_read_word(id + *(const uintptr_t *)object_offset) && thread_list_find(is_thread, &id);
}

/* A thread that came just before the turnstile is not in the JVM's list at once, least of all during a pause.
 * So the list must stay clear for a while after any pause. */
static bool await_calm(JNIEnv *jni)
{
    enum { CALM_LOOKS = 10 };
    int64_t deadline_ns = monotonic_ns() + 3 * NS_PER_S;
    uintptr_t object_offset = vm_field("JavaThread", "_threadObj");
    struct error unused;
    bool can_look = object_offset != VM_ABSENT && thread_list_learn(&unused);
    for (int calm = 0; calm < CALM_LOOKS; calm++) {
        nap();
        (*jni)->ExceptionCheck(jni); /* as any call, it returns only after a pause */
        if (!keep_closed())
            return false;
        if (!can_look || !thread_list_find(lacks_object, &object_offset))
            continue;
        if (monotonic_ns() > deadline_ns)
            return false;
        calm = -1;
    }
    return true;
}

bool attach_gate_close(JavaVM *vm, JNIEnv *jni, struct error *err)
{
    if (!their_table) {
        their_table = *vm;
        our_table = *their_table;
        our_table.AttachCurrentThread = attach;
        our_table.AttachCurrentThreadAsDaemon = attach_as_daemon;
    }
    keep_closed();
    exchange_table(vm, their_table, &our_table);
    return await_calm(jni) || fail(err, "the JVM has been in a pause, or attaching a native thread, for "
                                        "seconds, and connecting now could crash it; try again");
}

void attach_gate_open(JavaVM *vm)
{
    exchange_table(vm, &our_table, their_table);
    closed_until_ns = 0;
}
