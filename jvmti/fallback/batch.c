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

static bool has_handshakes; /* so one thread's stack can be had without stopping the others */
static bool has_fine_clocks;
static bool may_have_virtual_threads;
static jclass virtual_thread_class;

/* A clock that counts in steps, as gVisor's does, can stand still although its thread has moved. */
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

/* While JVMTI takes any thread's stack, no virtual thread can be mounted or unmounted. */
static bool each_call_stops_the_application(void)
{
    if (!has_handshakes)
        return true;
    return may_have_virtual_threads &&
           (!virtual_thread_class || jni_class_is_initialised(virtual_thread_class));
}

/* 0 if it is not known. The kernel's id of a thread is missing if the JVM does not export it. */
static int64_t cpu_ns_of(const struct jvm_thread *thread)
{
    if (!has_fine_clocks)
        return 0;
    if (thread->tid)
        return proc_task_cpu_ns(thread->tid);
    struct thread_entry *entry = threads_pin(thread);
    if (!entry)
        return 0;
    jlong cpu_ns = 0;
    jvmtiError code = (*jvm_env.jvmti)->GetThreadCpuTime(jvm_env.jvmti, threads_object(entry), &cpu_ns);
    threads_unpin(current_jni(), entry);
    return code == JVMTI_ERROR_NONE ? cpu_ns : 0;
}

static bool wants_a_cpu(const struct jvm_thread *thread)
{
    int64_t before_ns = cpu_ns_of(thread);
    return cpu_ns_of(thread) != before_ns || proc_task_is_runnable(thread->tid);
}

/* has_run tells whether the thread has used the CPU since the look before. */
static enum jvm_activity activity_of(const jvmtiStackInfo *info, const struct jvm_thread *thread,
                                     bool has_run)
{
    if (info->state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER)
        return JVM_MONITOR_ENTER;
    if (info->state & JVMTI_THREAD_STATE_SLEEPING)
        return JVM_SLEEPING;
    if (info->state & (JVMTI_THREAD_STATE_PARKED | JVMTI_THREAD_STATE_IN_OBJECT_WAIT))
        return JVM_WAITING;
    /* JVMTI calls all else runnable, but for a carrier, which it calls waiting while a virtual thread runs. A
     * thread in a Java method is not put to the kernel, which may still see it stopped for this stack. */
    bool in_java_method = info->frame_count > 0 && info->frame_buffer[0].location >= 0;
    if ((in_java_method && has_run) || wants_a_cpu(thread))
        return JVM_RUNNABLE;
    if (info->frame_count == 0)
        return JVM_NO_JAVA_FRAMES;
    return info->state & JVMTI_THREAD_STATE_IN_NATIVE ? JVM_IN_NATIVE : JVM_VM_BLOCKED;
}

/* NULL if memory is short. The state is left to the caller. */
static struct snapshot *name_frames(JNIEnv *jni, const jvmtiStackInfo *info, uint32_t max_frames)
{
    bool truncated = (uint32_t)info->frame_count > max_frames;
    uint32_t count = truncated ? max_frames : (uint32_t)info->frame_count;
    struct snapshot *snapshot = oom_check(malloc(sizeof *snapshot + count * sizeof *snapshot->frames));
    if (!snapshot)
        return NULL;
    *snapshot = (struct snapshot){
        .outcome = count > 0 ? JVM_STACK : JVM_NO_FRAMES, .truncated = truncated, .count = count};
    for (uint32_t i = 0; i < count && snapshot->outcome == JVM_STACK; i++)
        snapshot->outcome = method_cache_add(jni, &info->frame_buffer[i], &snapshot->frames[i]);
    return snapshot;
}

/* A target whose stack is to be taken. */
struct request {
    struct target *target;
    struct thread_entry *entry;
    int64_t cpu_ns;
};

static void answer(JNIEnv *jni, const struct request *request, const jvmtiStackInfo *info, int64_t time_ns)
{
    struct target *target = request->target;
    if (!(info->state & JVMTI_THREAD_STATE_ALIVE))
        return;
    bool has_run = !request->cpu_ns || request->cpu_ns != target->cpu_ns;
    enum jvm_activity activity = activity_of(info, &target->thread, has_run);
    struct snapshot *snapshot = name_frames(jni, info, target->max_frames);
    if (!snapshot)
        return;
    snapshot->time_ns = time_ns;
    snapshot->activity = activity;
    snapshot->in_native = info->state & JVMTI_THREAD_STATE_IN_NATIVE;
    bool is_whole = snapshot->outcome == JVM_STACK || snapshot->outcome == JVM_NO_FRAMES;
    target->cpu_ns = is_whole ? request->cpu_ns : 0;
    target->was_busy = activity == JVM_RUNNABLE;
    target->fresh = snapshot;
}

/* Gets all the stacks by one call, each with the state of the same moment. Returns the call's length, without
 * the collector's pauses that it waited for. */
static int64_t take_together(JNIEnv *jni, const struct request *requests, unsigned count)
{
    jthread threads[MAX_BATCH];
    uint32_t max_frames = 0;
    for (unsigned i = 0; i < count; i++) {
        threads[i] = threads_object(requests[i].entry);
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
            answer(jni, &requests[i], &infos[i], end_ns);
        jvmti_deallocate(infos);
    }
    return end_ns - start_ns > paused_ns ? end_ns - start_ns - paused_ns : 0;
}

/* A thread that was busy and has not run since is waiting for a CPU, or else it has blocked inside the JVM,
 * as for a class that another thread initialises. */
static bool may_have_changed(const struct target *target, int64_t cpu_ns)
{
    if (!cpu_ns || cpu_ns != target->cpu_ns)
        return true;
    return target->was_busy && target->thread.tid && !proc_task_is_runnable(target->thread.tid);
}

static int64_t take_if_changed(JNIEnv *jni, struct target *const *targets, unsigned count)
{
    struct request requests[MAX_BATCH];
    unsigned wanted = 0;
    for (unsigned i = 0; i < count; i++) {
        int64_t cpu_ns = cpu_ns_of(&targets[i]->thread);
        struct thread_entry *entry =
            may_have_changed(targets[i], cpu_ns) ? threads_pin(&targets[i]->thread) : NULL;
        if (entry)
            requests[wanted++] = (struct request){targets[i], entry, cpu_ns};
    }
    int64_t length_ns = wanted > 0 ? take_together(jni, requests, wanted) : 0;
    for (unsigned i = 0; i < wanted; i++)
        threads_unpin(jni, requests[i].entry);
    return length_ns;
}

int64_t batch_take(JNIEnv *jni, struct target *const *targets, unsigned count, const _Atomic bool *quit)
{
    if (each_call_stops_the_application())
        return take_if_changed(jni, targets, count);
    /* Each clock is read just before its stack is taken. With a delay between the two, a thread in a short
     * wait would get the time to leave it, and long waits would get too much. */
    for (unsigned i = 0; i < count && !*quit; i++)
        take_if_changed(jni, &targets[i], 1);
    return 0;
}
