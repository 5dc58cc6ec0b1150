#include <errno.h>
#include <ucontext.h>

#include "agent/sample/signal_slot_internal.h"
#include "base/clock.h"

struct signal_slot signal_slots[SIGNAL_SLOT_COUNT];
struct sigaction earlier_actions[_NSIG];
atomic_bool waits_in_java[WAIT_MARK_COUNT];

/* The kernel ends a process in which a read faults while the fault's signal is blocked. */
static bool faults_are_blocked(const ucontext_t *context)
{
    return sigismember(&context->uc_sigmask, SIGSEGV) || sigismember(&context->uc_sigmask, SIGBUS);
}

static void walk_own_stack(struct signal_slot *slot, void *ucontext)
{
    slot->result.has_left_request = slot->witnesses && !jvm_request_witnesses_hold(slot->witnesses);
    slot->result.outcome = jvm_walk_in_handler(&slot->thread, ucontext, &slot->result.stack);
    slot->result.held_lock = slot->lock.address && jvm_lock_is_held_by(&slot->lock, &slot->thread);
}

static void report_unwalkable(struct signal_result *result)
{
    result->outcome = JVM_UNWALKABLE;
    result->stack = (struct jvm_stack){.frames = result->stack.frames, .capacity = result->stack.capacity};
    result->held_lock = false;
    result->has_left_request = false;
}

/* Does nothing if the slot has been released since the signal was sent. Returns the tid if the thread was
 * found running Java code, and otherwise 0. */
static pid_t fill_slot(uint64_t cookie, void *ucontext, bool may_read)
{
    struct signal_slot *slot = &signal_slots[(cookie >> COOKIE_INDEX_SHIFT) % SIGNAL_SLOT_COUNT];
    uint64_t state = cookie | SLOT_SENT;
    /* Acquire, pairs with signal_request: the thread's id and the buffer are ready. */
    if (!atomic_compare_exchange_strong_explicit(&slot->state, &state, cookie | SLOT_WRITING,
                                                 memory_order_acquire, memory_order_relaxed))
        return 0;
    int64_t start_ns = monotonic_ns();
    if (may_read)
        walk_own_stack(slot, ucontext);
    else
        report_unwalkable(&slot->result);
    slot->result.time_ns = monotonic_ns();
    slot->result.walk_ns = slot->result.time_ns - start_ns;
    pid_t tid_in_java = slot->result.stack.in_java ? slot->thread.tid : 0;
    state = cookie | SLOT_WRITING;
    /* Release, pairs with signal_slot_result and is_free: publishes the result, or gives the buffer back. */
    if (!atomic_compare_exchange_strong_explicit(&slot->state, &state, cookie | SLOT_DONE,
                                                 memory_order_release, memory_order_relaxed))
        atomic_store_explicit(&slot->state, cookie | SLOT_IDLE, memory_order_release);
    return tid_in_java;
}

/* Our handler blocks nearly all signals. The earlier handler gets the mask that the kernel would have given
 * it.
 */
static void set_mask_for(const struct sigaction *earlier, int number, const ucontext_t *context)
{
    sigset_t mask = earlier->sa_mask;
    for (int other = 1; other < _NSIG; other++)
        if (sigismember(&context->uc_sigmask, other) == 1)
            sigaddset(&mask, other);
    if (!(earlier->sa_flags & SA_NODEFER))
        sigaddset(&mask, number);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void pass_on(int number, siginfo_t *info, void *ucontext)
{
    const struct sigaction *earlier = &earlier_actions[number];
    if (earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN)
        return;
    if (ucontext) /* a handler that chains to ours may give none */
        set_mask_for(earlier, number, ucontext);
    if (earlier->sa_flags & SA_SIGINFO)
        earlier->sa_sigaction(number, info, ucontext);
    else
        earlier->sa_handler(number);
}

void signal_slot_on_signal(int number, siginfo_t *info, void *ucontext)
{
    int saved_errno = errno;
    uint64_t cookie = info && info->si_code == SI_QUEUE ? (uintptr_t)info->si_value.sival_ptr : 0;
    if ((cookie & COOKIE_MARK_MASK) == COOKIE_MARK) {
        bool may_read = ucontext && !faults_are_blocked(ucontext);
        pid_t tid_in_java = fill_slot(cookie, ucontext, may_read);
        bool restarted = may_read && jvm_restart_system_call(ucontext, number);
        if (restarted && tid_in_java)
            waits_in_java[tid_in_java % WAIT_MARK_COUNT] = true;
    } else {
        pass_on(number, info, ucontext);
    }
    errno = saved_errno;
}
