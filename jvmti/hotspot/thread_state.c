#include "jvmti/hotspot/thread_state.h"

#include "base/clock.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/os/proc_task.h"

/* JVM_IN_NATIVE for all native code, whether it is blocked or not. */
static enum jvm_activity as_the_jvm_sees_it(uintptr_t id)
{
    uint32_t state =
        jvm_is_java_thread(id) ? safe_read_u32(id + layout.thread.state) : layout.thread.in_native;
    if (state == layout.thread.blocked)
        return safe_read_word(id + layout.thread.pending_monitor) ? JVM_MONITOR_ENTER : JVM_VM_BLOCKED;
    return state == layout.thread.in_native ? JVM_IN_NATIVE : JVM_RUNNABLE;
}

static enum jvm_activity or_dormant(uintptr_t id, enum jvm_activity activity)
{
    return activity == JVM_RUNNABLE || java_thread_anchor(id).sp ? activity : JVM_NO_JAVA_FRAMES;
}

enum jvm_activity activity_when_blocked(uintptr_t id)
{
    return or_dormant(id, as_the_jvm_sees_it(id));
}

/* A thread that is off the CPU is blocked or preempted. Asking the kernel which takes ten times as long as
 * all the rest, so that is mostly skipped for a thread that hardly runs, in a method that has always been
 * found blocked of late. */
static bool is_preempted(const struct jvm_thread *thread, int64_t used_ns)
{
    enum { LEAVES = 1024, TRUSTED_STREAK = 32, SKIPS = 15 };
    static _Atomic uint8_t streaks[LEAVES]; /* a lost update does no harm */
    _Atomic uint8_t *streak = &streaks[thread->leaf % LEAVES];
    if (*streak > TRUSTED_STREAK && !thread->ran && used_ns < NS_PER_MS / 2) {
        --*streak;
        return false;
    }
    bool runnable = proc_task_is_runnable(thread->tid);
    *streak = runnable ? 0 : *streak < TRUSTED_STREAK ? (uint8_t)(*streak + 1) : TRUSTED_STREAK + SKIPS;
    return runnable;
}

/* A clock that has not moved proves that nothing has changed; one that moves between two reads, that the
 * thread is on a CPU. */
static bool runs_native_code(struct jvm_thread *thread)
{
    int64_t cpu_ns = proc_task_cpu_ns(thread->tid);
    if (cpu_ns == thread->cpu_ns)
        return thread->ran;
    int64_t used_ns = thread->cpu_ns ? cpu_ns - thread->cpu_ns : 0;
    thread->cpu_ns = proc_task_cpu_ns(thread->tid);
    thread->ran = thread->cpu_ns != cpu_ns || is_preempted(thread, used_ns);
    return thread->ran;
}

enum jvm_activity jvm_activity(struct jvm_thread *thread)
{
    enum jvm_activity activity = as_the_jvm_sees_it(thread->id);
    return activity == JVM_IN_NATIVE && runs_native_code(thread) ? JVM_RUNNABLE
                                                                 : or_dormant(thread->id, activity);
}
