#include "jvmti/fallback/batch.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/oom.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/fallback/method_cache.h"
#include "jvmti/fallback/thread_dump.h"
#include "jvmti/os/kernel.h"
#include "jvmti/os/proc_task.h"
#include "jvmti/pauses/gc_pauses.h"
#include "jvmti/threads/thread_events.h"

static jclass virtual_thread_class;

bool batch_prepare(struct error *err)
{
    jvmtiCapabilities wanted = {.can_get_thread_cpu_time = 1};
    (*jvm_env.jvmti)->AddCapabilities(jvm_env.jvmti, &wanted);
    if (thread_dump_is_needed())
        return thread_dump_prepare(current_jni(), err);
    method_cache_prepare();
    jni_cache_class(current_jni(), &virtual_thread_class, "java.lang.VirtualThread");
    return true;
}

/* A thread dump needs a safepoint. JVMTI stops only the one thread that it is asked about, but no virtual
 * thread can be mounted or unmounted meanwhile. */
static bool each_call_stops_the_application(void)
{
    return thread_dump_is_needed() || !virtual_thread_class || jni_class_is_initialised(virtual_thread_class);
}

/* The thread's CPU time, or 0 if it is not known. Asks JVMTI if there is no tid, which happens if the JVM
 * does not export tids. */
static int64_t cpu_ns_of(const struct jvm_thread *thread)
{
    if (kernel_is_imitation()) /* its clock can stand still although the thread has moved */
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

/* A thread's stack and state as the JVM gave them. */
struct taken_stack {
    int64_t time_ns;
    jint state; /* as in JVMTI */
    bool in_java_method;
    uint32_t frame_count;
    /* One of these has the frames. Both are NULL if the Java heap had no room for them. */
    const jvmtiFrameInfo *frames;
    jobjectArray trace;
};

/* has_run tells whether the thread has used the CPU since the previous snapshot. */
static enum jvm_activity activity_of(const struct taken_stack *taken, const struct jvm_thread *thread,
                                     bool has_run)
{
    if (taken->state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER)
        return JVM_MONITOR_ENTER;
    if (taken->state & JVMTI_THREAD_STATE_SLEEPING)
        return JVM_SLEEPING;
    if (taken->state & (JVMTI_THREAD_STATE_PARKED | JVMTI_THREAD_STATE_IN_OBJECT_WAIT))
        return JVM_WAITING;
    /* JVMTI reports all other threads as runnable, except a carrier, which it reports as waiting while a
     * virtual thread runs on it. We do not ask the kernel about a thread that is running a Java method,
     * because the kernel may still see it stopped for this very stack. */
    if ((taken->in_java_method && has_run) || is_runnable(thread))
        return JVM_RUNNABLE;
    if (taken->frame_count == 0)
        return JVM_NO_JAVA_FRAMES;
    return taken->state & JVMTI_THREAD_STATE_IN_NATIVE ? JVM_IN_NATIVE : JVM_VM_BLOCKED;
}

static enum jvm_walk_result name_frame(JNIEnv *jni, const struct taken_stack *taken, uint32_t index,
                                       struct jvm_frame *frame)
{
    if (taken->frames)
        return method_cache_add(jni, &taken->frames[index], frame);
    if (taken->trace)
        return thread_dump_name_frame(jni, taken->trace, (jsize)index, frame);
    return JVM_NO_MEMORY;
}

/* Makes a snapshot with the frames. The caller fills in the time and the state. NULL if memory is short. */
static struct stack_snapshot *name_frames(JNIEnv *jni, const struct taken_stack *taken, uint32_t max_frames)
{
    bool truncated = taken->frame_count > max_frames;
    uint32_t count = truncated ? max_frames : taken->frame_count;
    struct stack_snapshot *snapshot = oom_check(malloc(sizeof *snapshot + count * sizeof *snapshot->frames));
    if (!snapshot)
        return NULL;
    *snapshot = (struct stack_snapshot){
        .result = count > 0 ? JVM_STACK : JVM_NO_FRAMES, .truncated = truncated, .count = count};
    for (uint32_t i = 0; i < count && snapshot->result == JVM_STACK; i++)
        snapshot->result = name_frame(jni, taken, i, &snapshot->frames[i]);
    return snapshot;
}

/* A target whose stack is to be taken. */
struct stack_request {
    struct batch_target *target;
    struct thread_entry *entry;
    int64_t cpu_ns;
};

static void store_snapshot(JNIEnv *jni, const struct stack_request *request, const struct taken_stack *taken)
{
    struct batch_target *target = request->target;
    bool has_run = !request->cpu_ns || request->cpu_ns != target->cpu_ns;
    enum jvm_activity activity = activity_of(taken, &target->thread, has_run);
    struct stack_snapshot *snapshot = name_frames(jni, taken, target->max_frames);
    if (!snapshot)
        return;
    snapshot->time_ns = taken->time_ns;
    snapshot->activity = activity;
    snapshot->in_native = taken->state & JVMTI_THREAD_STATE_IN_NATIVE;
    bool succeeded = snapshot->result == JVM_STACK || snapshot->result == JVM_NO_FRAMES;
    target->cpu_ns = succeeded ? request->cpu_ns : 0;
    target->was_runnable = activity == JVM_RUNNABLE;
    target->new_snapshot = snapshot;
}

/* A clock that stands still during GC pauses. */
static int64_t time_outside_gc_ns(void)
{
    return monotonic_ns() - gc_pauses_total_ns();
}

/* This and take_with_dump get all the stacks in one call. They return the call's duration, minus the GC
 * pauses that it waited for. */
static int64_t take_with_jvmti(JNIEnv *jni, const struct stack_request *requests, const jthread *threads,
                               unsigned count)
{
    uint32_t max_frames = 0;
    for (unsigned i = 0; i < count; i++)
        if (requests[i].target->max_frames > max_frames)
            max_frames = requests[i].target->max_frames;
    jvmtiStackInfo *infos = NULL;
    int64_t start_ns = time_outside_gc_ns();
    jvmtiError code =
        (*jvm_env.jvmti)
            ->GetThreadListStackTraces(jvm_env.jvmti, (jint)count, threads, (jint)max_frames + 1, &infos);
    int64_t length_ns = time_outside_gc_ns() - start_ns;
    int64_t time_ns = monotonic_ns();
    /* For a single thread that is exiting, HotSpot can report success and return nothing. */
    if (code != JVMTI_ERROR_NONE || !infos)
        return length_ns;
    for (unsigned i = 0; i < count; i++) {
        const jvmtiStackInfo *info = &infos[i];
        struct taken_stack taken = {.time_ns = time_ns,
                                    .state = info->state,
                                    .in_java_method =
                                        info->frame_count > 0 && info->frame_buffer[0].location >= 0,
                                    .frame_count = (uint32_t)info->frame_count,
                                    .frames = info->frame_buffer};
        if (info->state & JVMTI_THREAD_STATE_ALIVE)
            store_snapshot(jni, &requests[i], &taken);
    }
    jvmti_deallocate(infos);
    return length_ns;
}

static void read_states(const jthread *threads, unsigned count, jint *states)
{
    for (unsigned i = 0; i < count; i++)
        if ((*jvm_env.jvmti)->GetThreadState(jvm_env.jvmti, threads[i], &states[i]) != JVMTI_ERROR_NONE)
            states[i] = 0;
}

static int64_t take_with_dump(JNIEnv *jni, const struct stack_request *requests, const jthread *threads,
                              unsigned count)
{
    jint before[MAX_BATCH];
    jint after[MAX_BATCH];
    read_states(threads, count, before);
    int64_t start_ns = time_outside_gc_ns();
    jobjectArray traces = thread_dump_take(jni, threads, count);
    int64_t length_ns = time_outside_gc_ns() - start_ns;
    int64_t time_ns = monotonic_ns();
    read_states(threads, count, after);
    for (unsigned i = 0; i < count; i++) {
        if (!(after[i] & JVMTI_THREAD_STATE_ALIVE))
            continue;
        struct taken_stack taken = {.time_ns = time_ns, .state = after[i], .frame_count = 1};
        if (traces) {
            taken.trace = (*jni)->GetObjectArrayElement(jni, traces, (jsize)i);
            if (jni_threw(jni) || !taken.trace)
                continue;
            taken.frame_count = (uint32_t)(*jni)->GetArrayLength(jni, taken.trace);
            if (taken.frame_count > 0)
                taken.state = thread_dump_state(jni, taken.trace, before[i], after[i], &taken.in_java_method);
        }
        store_snapshot(jni, &requests[i], &taken);
        (*jni)->DeleteLocalRef(jni, taken.trace);
    }
    return length_ns;
}

static int64_t take_together(JNIEnv *jni, const struct stack_request *requests, unsigned count)
{
    jthread threads[MAX_BATCH];
    for (unsigned i = 0; i < count; i++)
        threads[i] = thread_entry_object(requests[i].entry);
    int64_t length_ns = thread_dump_is_needed() ? take_with_dump(jni, requests, threads, count)
                                                : take_with_jvmti(jni, requests, threads, count);
    return length_ns > 0 ? length_ns : 0; /* a pause counts once it has ended, and may have begun earlier */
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
