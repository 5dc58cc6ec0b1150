#include "jvmti/attach_gate.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/thread_list.h"
#include "jvmti/hotspot/vm_structs.h"

/* The gate works by replacing the JavaVM's function table. A thread may still use our table long after the
 * gate has opened, so neither variable changes once it is set. */
static const struct JNIInvokeInterface_ *original_table;
static struct JNIInvokeInterface_ gated_table;

/* The gate opens by itself if the thread that closed it stops making progress. A JVM that exits stops that
 * thread for good and then runs the destructors of libraries, which may attach. */
static _Atomic int64_t closed_until_ns;

/* Closes the gate for the next 3 s. False if it was open until now. */
static bool keep_closed(void)
{
    int64_t earlier_ns = atomic_exchange(&closed_until_ns, monotonic_ns() + 3 * NS_PER_S);
    return monotonic_ns() < earlier_ns;
}

static void sleep_briefly(void)
{
    const struct timespec time = timespec_of(NS_PER_MS);
    nanosleep(&time, NULL);
}

/* Threads that are attached already also call AttachCurrentThread, to get their JNIEnv. They must not wait,
 * because the collector may be waiting for them. */
static void wait_at_gate(JavaVM *vm)
{
    void *jni = NULL;
    if (original_table->GetEnv(vm, &jni, JNI_VERSION_1_6) == JNI_OK)
        return;
    while (monotonic_ns() < closed_until_ns)
        sleep_briefly();
}

static jint JNICALL attach(JavaVM *vm, void **jni, void *args)
{
    wait_at_gate(vm);
    return original_table->AttachCurrentThread(vm, jni, args);
}

static jint JNICALL attach_as_daemon(JavaVM *vm, void **jni, void *args)
{
    wait_at_gate(vm);
    return original_table->AttachCurrentThreadAsDaemon(vm, jni, args);
}

/* Does nothing if another agent has installed its own table meanwhile. That table may forward to ours. */
static void exchange_table(JavaVM *vm, const struct JNIInvokeInterface_ *from,
                           const struct JNIInvokeInterface_ *to)
{
    __atomic_compare_exchange_n(vm, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static bool is_thread(uintptr_t id, const void *other_id)
{
    return id == *(const uintptr_t *)other_id;
}

/* Whether a thread has no Thread object. The second search rules out a thread that has just ended. */
static bool lacks_object(uintptr_t id, const void *object_offset)
{
    return !safe_read_word(id + *(const uintptr_t *)object_offset) && thread_list_find(is_thread, &id);
}

/* Waits until no thread is attaching. A thread that passed just before the gate closed does not appear in the
 * JVM's thread list at once, least of all during a pause. So the list must be clear for several checks in a
 * row, with no pause under way. */
static bool await_quiescence(JNIEnv *jni)
{
    enum { QUIET_CHECKS = 10 };
    int64_t deadline_ns = monotonic_ns() + 3 * NS_PER_S;
    uintptr_t object_offset = vm_field("JavaThread", "_threadObj");
    struct error unused;
    bool can_check = object_offset != VM_ABSENT && thread_list_init(&unused);
    int quiet_checks = 0;
    while (quiet_checks < QUIET_CHECKS) {
        sleep_briefly();
        (*jni)->ExceptionCheck(jni); /* like any JNI call, this waits for the end of a pause */
        if (!keep_closed())
            return false;
        if (!can_check || !thread_list_find(lacks_object, &object_offset)) {
            quiet_checks++;
            continue;
        }
        if (monotonic_ns() > deadline_ns)
            return false;
        quiet_checks = 0;
    }
    return true;
}

bool attach_gate_close(JavaVM *vm, JNIEnv *jni, struct error *err)
{
    if (!original_table) {
        original_table = *vm;
        gated_table = *original_table;
        gated_table.AttachCurrentThread = attach;
        gated_table.AttachCurrentThreadAsDaemon = attach_as_daemon;
    }
    keep_closed();
    exchange_table(vm, original_table, &gated_table);
    if (await_quiescence(jni))
        return true;
    return fail(err, "the JVM has been in a pause, or attaching a native thread, for "
                     "seconds, and connecting now could crash it; try again");
}

void attach_gate_open(JavaVM *vm)
{
    exchange_table(vm, &gated_table, original_table);
    closed_until_ns = 0;
}
