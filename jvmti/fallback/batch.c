#include "jvmti/fallback/batch.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/oom.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/fallback/gc_pauses.h"
#include "jvmti/fallback/method_cache.h"
#include "jvmti/os/proc_task.h"
#include "jvmti/threads/thread_events.h"

static bool has_handshakes; /* if so, one thread's stack can be taken without stopping the others */
static bool has_fine_clocks;
static bool may_have_virtual_threads;
static jclass virtual_thread_class;

/* Whether a thread's CPU clock advances between any two readings. A clock that counts in steps, as gVisor's
 * does, can stand still although its thread has moved. */
static bool clocks_are_fine(void)
{
    for (int i = 0; i < 3; i++) {
        int64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        if (clock_ns(CLOCK_THREAD_CPUTIME_ID) == before_ns)
            return false;
    }
    return true;
}

void batch_prepare(int jdk_version)
{
    jvmtiCapabilities wanted = {.can_get_thread_cpu_time = 1};
    (*jvm_env.jvmti)->AddCapabilities(jvm_env.jvmti, &wanted);
    method_cache_prepare();
    has_handshakes = jdk_version >= 17;
    has_fine_clocks = clocks_are_fine();
    may_have_virtual_threads = jdk_version >= 19;
    if (may_have_virtual_threads)
        jni_cache_class(current_jni(), &virtual_thread_class, "java.lang.VirtualThread");
}

/* Without handshakes, each call needs a safepoint. With virtual threads, none of them can be mounted or
 * unmounted while JVMTI takes any stack. */
static bool each_call_stops_the_application(void)
{
    if (!has_handshakes)
        return true;
    return may_have_virtual_threads &&
           (!virtual_thread_class || jni_class_is_initialised(virtual_thread_class));
}

/* The thread's CPU time, or 0 if it is not known. Asks JVMTI if there is no tid, which happens if the JVM
 * does not export tids. */
static int64_t cpu_ns_of(const struct jvm_thread *thread)
{
    if (!has_fine_clocks)
        return 0;
    if (thread->tid)
        return proc_task_cpu_ns(thread->tid);
    struct thread_entry *entry = thread_entry_pin(thread);
    if (!entry)
        return 0;
    jlong cpu_ns = 0;
    jvmtiError code = (*jvm_env.jvmti)->GetThreadCpuTime(jvm_env.jvmti, thread_entry_object(entry), &cpu_ns);
    thread_entry_unpin(current_jni(), entry);
    return code == JVMTI_ERROR_NONE ? cpu_ns : 0;
}

static bool is_runnable(const struct jvm_thread *thread)
{
    int64_t before_ns = cpu_ns_of(thread);
    return cpu_ns_of(thread) != before_ns || proc_task_is_runnable(thread->tid);
}

/* has_run tells whether the thread has used the CPU since the previous snapshot. */
static enum jvm_activity activity_of(const jvmtiStackInfo *info, const struct jvm_thread *thread,
                                     bool has_run)
{
    if (info->state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER)
        return JVM_MONITOR_ENTER;
    if (info->state & JVMTI_THREAD_STATE_SLEEPING)
        return JVM_SLEEPING;
    if (info->state & (JVMTI_THREAD_STATE_PARKED | JVMTI_THREAD_STATE_IN_OBJECT_WAIT))
        return JVM_WAITING;
    /* JVMTI reports all other threads as runnable, except a carrier, which it reports as waiting while a
     * virtual thread runs on it. We do not ask the kernel about a thread that is running a Java method,
     * because the kernel may still see it stopped for this very stack. */
    bool in_java_method = info->frame_count > 0 && info->frame_buffer[0].location >= 0;
    if ((in_java_method && has_run) || is_runnable(thread))
        return JVM_RUNNABLE;
    if (info->frame_count == 0)
        return JVM_NO_JAVA_FRAMES;
    return info->state & JVMTI_THREAD_STATE_IN_NATIVE ? JVM_IN_NATIVE : JVM_VM_BLOCKED;
}

/* Makes a snapshot with the frames of info. The caller fills in the time and the state. NULL if memory is
 * short. */
static struct stack_snapshot *name_frames(JNIEnv *jni, const jvmtiStackInfo *info, uint32_t max_frames)
{
    bool truncated = (uint32_t)info->frame_count > max_frames;
    uint32_t count = truncated ? max_frames : (uint32_t)info->frame_count;
    struct stack_snapshot *snapshot = oom_check(malloc(sizeof *snapshot + count * sizeof *snapshot->frames));
    if (!snapshot)
        return NULL;
    *snapshot = (struct stack_snapshot){
        .result = count > 0 ? JVM_STACK : JVM_NO_FRAMES, .truncated = truncated, .count = count};
    for (uint32_t i = 0; i < count && snapshot->result == JVM_STACK; i++)
        snapshot->result = method_cache_add(jni, &info->frame_buffer[i], &snapshot->frames[i]);
    return snapshot;
}

/* A target whose stack is to be taken. */
struct stack_request {
    struct batch_target *target;
    struct thread_entry *entry;
    int64_t cpu_ns;
};

static void store_snapshot(JNIEnv *jni, const struct stack_request *request, const jvmtiStackInfo *info,
                           int64_t time_ns)
{
    struct batch_target *target = request->target;
    if (!(info->state & JVMTI_THREAD_STATE_ALIVE))
        return;
    bool has_run = !request->cpu_ns || request->cpu_ns != target->cpu_ns;
    enum jvm_activity activity = activity_of(info, &target->thread, has_run);
    struct stack_snapshot *snapshot = name_frames(jni, info, target->max_frames);
    if (!snapshot)
        return;
    snapshot->time_ns = time_ns;
    snapshot->activity = activity;
    snapshot->in_native = info->state & JVMTI_THREAD_STATE_IN_NATIVE;
    bool succeeded = snapshot->result == JVM_STACK || snapshot->result == JVM_NO_FRAMES;
    target->cpu_ns = succeeded ? request->cpu_ns : 0;
    target->was_runnable = activity == JVM_RUNNABLE;
    target->new_snapshot = snapshot;
}

/* Takes all the stacks in one JVMTI call, each with the thread's state at the same moment. Returns the call's
 * duration, minus the GC pauses that it waited for. */
static int64_t take_together(JNIEnv *jni, const struct stack_request *requests, unsigned count)
{
    jthread threads[MAX_BATCH];
    uint32_t max_frames = 0;
    for (unsigned i = 0; i < count; i++) {
        threads[i] = thread_entry_object(requests[i].entry);
        if (requests[i].target->max_frames > max_frames)
            max_frames = requests[i].target->max_frames;
    }
    jvmtiStackInfo *infos = NULL;
    int64_t paused_ns = gc_pauses_total_ns();
    int64_t start_ns = monotonic_ns();
    jvmtiError code =
        (*jvm_env.jvmti)
            ->GetThreadListStackTraces(jvm_env.jvmti, (jint)count, threads, (jint)max_frames + 1, &infos);
    int64_t end_ns = monotonic_ns();
    paused_ns = gc_pauses_total_ns() - paused_ns;
    /* For a single thread that is exiting, HotSpot can report success and return nothing. */
    if (code == JVMTI_ERROR_NONE && infos) {
        for (unsigned i = 0; i < count; i++)
            store_snapshot(jni, &requests[i], &infos[i], end_ns);
        jvmti_deallocate(infos);
    }
    return end_ns - start_ns > paused_ns ? end_ns - start_ns - paused_ns : 0;
}

/* A thread that has used no CPU has not moved. But if it was runnable, it is either still waiting for a CPU
 * or it has blocked inside the JVM, for example on a class that another thread initialises. */
static bool may_have_changed(const struct batch_target *target, int64_t cpu_ns)
{
    if (!cpu_ns || cpu_ns != target->cpu_ns)
        return true;
    return target->was_runnable && target->thread.tid && !proc_task_is_runnable(target->thread.tid);
}

static int64_t take_if_changed(JNIEnv *jni, struct batch_target *const *targets, unsigned count)
{
    struct stack_request requests[MAX_BATCH];
    unsigned wanted = 0;
    for (unsigned i = 0; i < count; i++) {
        int64_t cpu_ns = cpu_ns_of(&targets[i]->thread);
        if (!may_have_changed(targets[i], cpu_ns))
            continue;
        struct thread_entry *entry = thread_entry_pin(&targets[i]->thread);
        if (entry)
            requests[wanted++] =
                (struct stack_request){.target = targets[i], .entry = entry, .cpu_ns = cpu_ns};
    }
    int64_t length_ns = wanted > 0 ? take_together(jni, requests, wanted) : 0;
    for (unsigned i = 0; i < wanted; i++)
        thread_entry_unpin(jni, requests[i].entry);
    return length_ns;
}

int64_t batch_take(JNIEnv *jni, struct batch_target *const *targets, unsigned count, const _Atomic bool *quit)
{
    if (each_call_stops_the_application())
        return take_if_changed(jni, targets, count);
    /* Read each thread's clock just before taking its stack. A delay between the two would let a thread leave
     * a short wait, so long waits would be overcounted. */
    for (unsigned i = 0; i < count && !*quit; i++)
        take_if_changed(jni, &targets[i], 1);
    return 0;
}
