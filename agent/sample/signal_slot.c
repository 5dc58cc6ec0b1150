#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/sample/signal_slot_internal.h"
#include "base/clock.h"
#include "base/log.h"

static const char NO_FREE_SIGNAL[] = "no real-time signal is free; name one to share with signal=N";

struct signal_change {
    int from;
    int to; /* 0 if none is free */
};

static _Atomic struct signal_change unlogged_change;
static int signal_in_use;
static bool was_ours[_NSIG];     /* we have installed our handler for this signal at some time */
static sigset_t blocked_in_java; /* the signal mask of the thread that started the recording */
static pid_t process;
static size_t first_free; /* all slots before it are in use; taking the lowest touches few pages */
static uint32_t generation;

static bool has_handler(int number, void (*handler)(int))
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == handler;
}

static bool is_ours(int number)
{
    return has_handler(number, (void (*)(int))(void (*)(void))signal_slot_on_signal);
}

static bool install(int number, struct error *err)
{
    if (is_ours(number))
        return true;
    /* The application's handler may pass signals on to ours, which would pass them back for ever. */
    if (was_ours[number] && !has_handler(number, SIG_DFL))
        return fail(err, "the application has taken over signal %d; leave out signal= to use a free one",
                    number);
    struct sigaction *earlier = &earlier_actions[number];
    sigaction(number, NULL, earlier);
    /* SA_ONSTACK is for native code that runs on tiny stacks, as Go's does. */
    struct sigaction ours = {.sa_sigaction = signal_slot_on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    /* An earlier handler that we pass signals on to keeps its own choice of SA_RESTART. */
    if (earlier->sa_handler != SIG_DFL && earlier->sa_handler != SIG_IGN)
        ours.sa_flags = SA_SIGINFO | SA_ONSTACK | (earlier->sa_flags & SA_RESTART);
    /* Other signals stay pending during the handler, where jvm_restart_system_call can see them. Faults must
     * be delivered: a walk survives its own, and the JVM reports a crash. */
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigfillset(&ours.sa_mask);
    for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++)
        sigdelset(&ours.sa_mask, FAULTS[i]);
    was_ours[number] = true;
    if (sigaction(number, &ours, NULL) != 0)
        return fail_errno(err, "cannot handle signal %d", number);
    return true;
}

/* Libraries take real-time signals from both ends of the range, and the JDK takes SIGRTMAX - 2 late. */
static int find_free_signal(void)
{
    for (int number = SIGRTMIN + 9; number <= SIGRTMAX - 5; number++)
        if (!sigismember(&blocked_in_java, number) && (is_ours(number) || has_handler(number, SIG_DFL)))
            return number;
    return 0;
}

static bool use_signal(int signal, struct error *err)
{
    int number = signal ? signal : find_free_signal();
    if (!number)
        return fail(err, "%s", NO_FREE_SIGNAL);
    if (!install(number, err))
        return false;
    signal_in_use = number;
    return true;
}

bool signal_slots_open(int signal, struct error *err)
{
    process = getpid();
    pthread_sigmask(SIG_BLOCK, NULL, &blocked_in_java);
    return use_signal(signal, err);
}

int signal_slots_check_signal(void)
{
    int taken = signal_in_use;
    if (!taken || is_ours(taken))
        return taken;
    signal_in_use = 0;
    use_signal(0, &(struct error){0});
    unlogged_change = (struct signal_change){.from = taken, .to = signal_in_use};
    return signal_in_use;
}

void signal_slots_log_change(void)
{
    struct signal_change change = atomic_exchange(&unlogged_change, (struct signal_change){0});
    if (change.to)
        log_message("the application has taken over signal %d; going on with %d", change.from, change.to);
    else if (change.from)
        log_message("the application has taken over signal %d, and %s", change.from, NO_FREE_SIGNAL);
}

static bool is_free(struct signal_slot *slot)
{
    /* Acquire, pairs with the handler: the handler has finished with the buffer. */
    return !slot->in_use &&
           (atomic_load_explicit(&slot->state, memory_order_acquire) & SLOT_PHASE_MASK) == SLOT_IDLE;
}

static bool resize(struct jvm_stack *stack, uint32_t capacity)
{
    if (stack->capacity != capacity) {
        free(stack->frames);
        stack->frames = capacity ? malloc(capacity * sizeof *stack->frames) : NULL;
        stack->capacity = stack->frames ? capacity : 0;
    }
    return stack->capacity == capacity;
}

static bool copy_witnesses(struct signal_slot *slot, const struct jvm_request_witnesses *witnesses)
{
    bool has_any = witnesses && witnesses->count > 0;
    if (has_any && !slot->witnesses)
        slot->witnesses = malloc(sizeof *slot->witnesses);
    if (!slot->witnesses)
        return !has_any;
    if (has_any)
        *slot->witnesses = *witnesses;
    else
        slot->witnesses->count = 0;
    return true;
}

void signal_slots_close(void)
{
    for (struct signal_slot *slot = signal_slots; slot < signal_slots + SIGNAL_SLOT_COUNT; slot++) {
        if (is_free(slot) && (slot->result.stack.frames || slot->witnesses)) {
            resize(&slot->result.stack, 0);
            free(slot->witnesses);
            slot->witnesses = NULL;
        }
    }
    first_free = 0;
}

/* A restarted wait begins its timeout anew, so a wait that got a signal at each tick would never end. */
static bool is_waiting_in_java(const struct jvm_thread *thread)
{
    return waits_in_java[thread->tid % WAIT_MARK_COUNT] && !jvm_is_runnable(thread);
}

/* SIGNAL_SLOT_COUNT if there is none. */
static size_t find_free_slot(void)
{
    while (first_free < SIGNAL_SLOT_COUNT && signal_slots[first_free].in_use)
        first_free++;
    size_t index = first_free;
    while (index < SIGNAL_SLOT_COUNT && !is_free(&signal_slots[index]))
        index++;
    return index;
}

struct signal_slot *signal_request(const struct jvm_thread *thread, const struct jvm_stack *like,
                                   const struct jvm_lock *lock, const struct jvm_request_witnesses *witnesses)
{
    if (is_waiting_in_java(thread) || !signal_in_use)
        return NULL;
    /* A thread that blocks the signal may be about to wait for any signal with sigwait. */
    if (thread->blocked_signals >> (signal_in_use - 1) & 1)
        return NULL;
    size_t index = find_free_slot();
    if (index == SIGNAL_SLOT_COUNT || !resize(&signal_slots[index].result.stack, like->capacity) ||
        !copy_witnesses(&signal_slots[index], witnesses))
        return NULL;

    struct signal_slot *slot = &signal_slots[index];
    uint64_t cookie =
        COOKIE_MARK | (uint64_t)++generation << COOKIE_GENERATION_SHIFT | index << COOKIE_INDEX_SHIFT;
    slot->in_use = true;
    slot->signal = signal_in_use;
    slot->sent_ns = monotonic_ns();
    slot->result.stack.native = like->native;
    slot->result.stack.carriers = like->carriers;
    slot->result.stack.monitor = like->monitor;
    slot->thread = *thread;
    slot->lock = lock ? *lock : (struct jvm_lock){0};
    /* Release, pairs with the handler: publishes the thread's id and the buffers. */
    atomic_store_explicit(&slot->state, cookie | SLOT_SENT, memory_order_release);
    siginfo_t info = {.si_signo = signal_in_use, .si_code = SI_QUEUE};
    info.si_pid = process;
    info.si_value.sival_ptr = (void *)(uintptr_t)cookie;
    if (syscall(SYS_rt_tgsigqueueinfo, process, thread->tid, signal_in_use, &info) == 0)
        return slot;
    signal_slot_release(slot);
    return NULL;
}

bool signal_slot_has_arrived(struct signal_slot *slot)
{
    return (atomic_load_explicit(&slot->state, memory_order_relaxed) & SLOT_PHASE_MASK) != SLOT_SENT;
}

const struct signal_result *signal_slot_result(struct signal_slot *slot)
{
    /* Acquire, pairs with the handler: the result is complete. */
    if ((atomic_load_explicit(&slot->state, memory_order_acquire) & SLOT_PHASE_MASK) != SLOT_DONE)
        return NULL;
    return &slot->result;
}

bool signal_slot_is_lost(const struct signal_slot *slot)
{
    if (slot->signal != signal_in_use)
        return true;
    /* Real-time signals queue up. Any other is dropped if one with its number is already pending. */
    return slot->signal < SIGRTMIN && monotonic_ns() - slot->sent_ns > NS_PER_S;
}

void signal_slot_release(struct signal_slot *slot)
{
    if (!slot)
        return;
    uint64_t state = atomic_load(&slot->state);
    while (!atomic_compare_exchange_weak(
        &slot->state, &state, (state & SLOT_PHASE_MASK) == SLOT_WRITING ? SLOT_ABANDONED : SLOT_IDLE))
        continue;
    slot->in_use = false;
    size_t index = (size_t)(slot - signal_slots);
    if (index < first_free)
        first_free = index;
}
