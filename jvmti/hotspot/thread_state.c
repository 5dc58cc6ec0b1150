#include "jvmti/hotspot/thread_state.h"

#include "base/clock.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/os/kernel.h"
#include "jvmti/os/proc_task.h"

enum { LEAVES = 1024 }; /* the size of the tables by leaf method */

/* The activity by the JavaThreadState alone. All native code gives JVM_IN_NATIVE, blocked or not. */
static enum jvm_activity activity_by_jvm_state(uintptr_t id)
{
    if (!jvm_is_java_thread(id))
        return JVM_IN_NATIVE;
    uint32_t state = safe_read_u32(id + layout.thread.state);
    if (state == layout.thread.blocked)
        return safe_read_word(id + layout.thread.pending_monitor) ? JVM_MONITOR_ENTER : JVM_VM_BLOCKED;
    return state == layout.thread.in_native ? JVM_IN_NATIVE : JVM_RUNNABLE;
}

/* Gives JVM_NO_JAVA_FRAMES for a blocked thread that has no Java frames, and otherwise activity. */
static enum jvm_activity unless_without_frames(uintptr_t id, enum jvm_activity activity)
{
    if (activity != JVM_RUNNABLE && !java_thread_anchor(id).sp)
        return JVM_NO_JAVA_FRAMES;
    return activity;
}

enum jvm_activity activity_when_blocked(uintptr_t id)
{
    return unless_without_frames(id, activity_by_jvm_state(id));
}

void note_blocked_thread(const struct jvm_thread *thread)
{
    enum { LOOKS_PER_LEAF = 8 };
    static _Atomic uint8_t looks[LEAVES];
    _Atomic uint8_t *count = &looks[thread->leaf % LEAVES];
    if (*count >= LOOKS_PER_LEAF)
        return;
    ++*count;
    struct unwind_regs at;
    if (proc_task_blocked_at(thread->tid, &at) == JVM_STACK)
        arch_prepare_restart(at.pc, at.sp);
}

/* Whether a thread that is off the CPU was preempted, rather than blocked. Asking the kernel takes ten times
 * as long as the rest of a sample, so we count for each leaf method how often in a row it was found blocked.
 * For example, after epoll_wait was found blocked 33 times, threads that are in it and have hardly run are
 * taken to be blocked, and only 1 in 16 is still checked. */
static bool is_preempted(const struct jvm_thread *thread, int64_t used_ns)
{
    enum { TRUSTED_STREAK = 32, SKIPS = 15 };
    static _Atomic uint8_t streaks[LEAVES]; /* a lost update does no harm */
    _Atomic uint8_t *streak = &streaks[thread->leaf % LEAVES];
    if (*streak > TRUSTED_STREAK && !thread->ran && used_ns < NS_PER_MS / 2) {
        --*streak;
        return false;
    }
    bool runnable = proc_task_is_runnable(thread->tid);
    if (runnable)
        *streak = 0;
    else if (*streak < TRUSTED_STREAK)
        *streak = (uint8_t)(*streak + 1);
    else
        *streak = TRUSTED_STREAK + SKIPS;
    if (!runnable)
        note_blocked_thread(thread);
    return runnable;
}

/* Whether a thread in native code is runnable. If its CPU clock has not moved since the last sample, nothing
 * has changed. If the clock moves between two reads, the thread is on a CPU. */
static bool runs_native_code(struct jvm_thread *thread)
{
    int64_t cpu_ns = proc_task_cpu_ns(thread->tid);
    bool may_have_blocked = thread->ran && kernel_is_imitation(); /* without moving a coarse clock */
    if (cpu_ns == thread->cpu_ns && !may_have_blocked)
        return thread->ran;
    int64_t used_ns = thread->cpu_ns ? cpu_ns - thread->cpu_ns : 0;
    thread->cpu_ns = proc_task_cpu_ns(thread->tid);
    thread->ran = thread->cpu_ns != cpu_ns || is_preempted(thread, used_ns);
    return thread->ran;
}

enum jvm_activity jvm_activity(struct jvm_thread *thread)
{
    enum jvm_activity activity = activity_by_jvm_state(thread->id);
    if (activity == JVM_IN_NATIVE && runs_native_code(thread))
        return JVM_RUNNABLE;
    return unless_without_frames(thread->id, activity);
}
