/* Implements jvmti/jvm/peers.h. The descriptor comes from the thread's Java frames where the JDK itself does
 * the I/O, which is cheap and works everywhere. For other native code it comes from the kernel. */
#include "base/clock.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/zgc_forwarding.h"
#include "jvmti/os/blocked_call.h"
#include "jvmti/os/descriptor.h"
#include "jvmti/os/kernel.h"
#include "jvmti/os/proc_task.h"
#include "jvmti/unwind/frames.h"
#include "jvmti/unwind/native_call.h"

/* The thread's CPU time when it was last found blocked. */
static int64_t blocked_cpu_ns(const struct jvm_thread *thread, const struct jvm_fingerprint *fingerprint)
{
    return fingerprint->cpu_ns ? fingerprint->cpu_ns : thread->cpu_ns;
}

uint64_t jvm_peer_stamp(const struct jvm_thread *thread, const struct jvm_fingerprint *fingerprint)
{
    uint64_t stamp = (uint64_t)blocked_cpu_ns(thread, fingerprint);
    if (!kernel_is_imitation())
        return stamp;
    uintptr_t slot = native_call_at(&fingerprint->anchor).slot;
    return slot ? hash_word(stamp, safe_read_word(slot)) : stamp;
}

/* The result counts only if the thread has not run since it was found blocked. */
static enum jvm_peer_result ask_kernel(const struct jvm_thread *thread,
                                       const struct jvm_fingerprint *fingerprint, enum descriptor_doubt doubt,
                                       struct cpu_budget *budget, struct jvm_peer *peer)
{
    const int64_t max_cost_ns = 100 * NS_PER_US; /* anything longer is time for which we were preempted */
    int64_t start_ns = monotonic_ns();
    if (budget) {
        cpu_budget_refill(budget, start_ns);
        if (cpu_budget_left_ns(budget) < 0)
            return JVM_PEER_OVER_BUDGET;
    }
    enum jvm_peer_result result = blocked_call_peer(thread->tid, doubt, peer);
    bool has_answer = result == JVM_PEER_FOUND || result == JVM_PEER_NONE;
    if (has_answer && proc_task_cpu_ns(thread->tid) != blocked_cpu_ns(thread, fingerprint))
        result = JVM_PEER_LATER;
    if (budget)
        cpu_budget_spend(budget, earlier_of(monotonic_ns() - start_ns, max_cost_ns));
    return result;
}

/* A call's FileDescriptor, at one moment. */
struct argument {
    uintptr_t object; /* 0 if it could not be read */
    int fd;
    uint32_t gc_count;
};

static struct argument read_argument(const struct native_call *call)
{
    struct argument argument = {.gc_count = gc_count()};
    if (!no_gc_since(argument.gc_count))
        return argument;
    uintptr_t object = native_call_descriptor(call);
    argument.fd = object ? file_descriptor_number(object) : -1;
    argument.object = no_gc_since(argument.gc_count) ? object : 0;
    return argument;
}

/* Whether the descriptor has been open since the argument was read. A stream sets its number to -1 before it
 * closes. A socket or channel keeps the number, but is not closed while a thread is in a call on it. */
static bool is_still_open(const struct jvm_thread *thread, const struct jvm_fingerprint *fingerprint,
                          const struct native_call *call, const struct argument *earlier)
{
    if (!jvm_fingerprint_unchanged(thread, fingerprint))
        return false;
    struct argument now = read_argument(call);
    return now.object == earlier->object && now.fd == earlier->fd && now.gc_count == earlier->gc_count;
}

static enum jvm_peer_result find_peer(const struct jvm_thread *thread,
                                      const struct jvm_fingerprint *fingerprint, bool has_just_run,
                                      struct cpu_budget *budget, struct jvm_peer *peer)
{
    struct native_call call = native_call_at(&fingerprint->anchor);
    if (call.has_no_peer)
        return JVM_PEER_NONE;
    enum descriptor_doubt doubt = has_just_run ? DESCRIPTOR_OF_NEW_WAIT : DESCRIPTOR_OF_OLD_WAIT;
    if (!call.slot) {
        enum jvm_peer_result result = ask_kernel(thread, fingerprint, doubt, budget, peer);
        /* Few of the JDK's other waits have a peer, so the recording needs no note for them. */
        return result == JVM_PEER_HIDDEN && !call.is_library ? JVM_PEER_NONE : result;
    }
    struct argument argument = read_argument(&call);
    if (!jvm_anchor_unchanged(thread->id, &fingerprint->anchor))
        return JVM_PEER_LATER;
    /* Another thread has closed the file. The kernel would give the number, which may be another file's. */
    if (argument.object && argument.fd < 0)
        return JVM_PEER_NONE;
    if (!argument.object && call.field && !no_gc_since(argument.gc_count))
        return JVM_PEER_LATER;
    if (!call.field) /* only streams close under a reader */
        doubt = DESCRIPTOR_IS_OPEN;
    bool may_be_stale = heap.zgc_bad_mask_at && !zgc_forwarding.is_known && !has_just_run;
    if (!argument.object || may_be_stale) {
        enum jvm_peer_result result = ask_kernel(thread, fingerprint, doubt, budget, peer);
        if (result != JVM_PEER_HIDDEN)
            return result;
    }
    if (!argument.object)
        return no_gc_since(argument.gc_count) && !has_just_run ? JVM_PEER_HIDDEN : JVM_PEER_LATER;
    enum jvm_peer_result result = descriptor_describe(argument.fd, peer);
    return is_still_open(thread, fingerprint, &call, &argument) ? result : JVM_PEER_LATER;
}

/* In the frames of a thread that has moved on, any call can look like a library's, or seem to have no
 * descriptor. */
enum jvm_peer_result jvm_peer_of_call(const struct jvm_thread *thread,
                                      const struct jvm_fingerprint *fingerprint, bool has_just_run,
                                      struct cpu_budget *budget, struct jvm_peer *peer)
{
    enum jvm_peer_result result = find_peer(thread, fingerprint, has_just_run, budget, peer);
    return result == JVM_PEER_HIDDEN && !jvm_fingerprint_unchanged(thread, fingerprint) ? JVM_PEER_LATER
                                                                                        : result;
}

/* The JDK does not close a socket while a thread is in a poll for it. */
static bool still_polls(struct jvm_thread thread, int fd)
{
    struct jvm_frame frames[MAX_PLACES];
    int32_t words[MAX_PLACES * JVM_FINGERPRINT_WORDS_PER_FRAME];
    struct jvm_stack stack = {.frames = frames, .capacity = MAX_PLACES};
    if (jvm_walk_remote(&thread, NULL, &stack, &(struct jvm_fingerprint){.words = words}) != JVM_STACK)
        return false;
    return stack.is_polling && stack.polled_fd == fd;
}

enum jvm_peer_result jvm_peer_of_walk(const struct jvm_thread *thread, const struct jvm_stack *stack,
                                      const struct jvm_fingerprint *fingerprint, struct jvm_peer *peer)
{
    if (!stack->is_polling)
        return jvm_peer_of_call(thread, fingerprint, false, NULL, peer);
    enum jvm_peer_result result = descriptor_describe(stack->polled_fd, peer);
    if (result == JVM_PEER_FOUND && !still_polls(*thread, stack->polled_fd))
        return JVM_PEER_LATER;
    return result;
}
