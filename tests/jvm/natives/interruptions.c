/* The native methods of java-test/support/Natives.java that wait in the system calls which SA_RESTART does
 * not restart. */
#include <errno.h>
#include <jni.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/sample/signal_slot_internal.h"
#include "base/clock.h"

/* What the calls wait on. Nothing ever arrives. */
struct wait {
    int ms;
    struct timespec spec;
    struct timeval val;
    int epoll;
    int sockets[2];
};

/* Each of these waits returns 0 after a timeout, or else errno. */
static int outcome_of(long result)
{
    return result >= 0 || errno == EAGAIN || errno == ETIMEDOUT ? 0 : errno;
}

static int in_poll(struct wait *wait)
{
    return outcome_of(poll(&(struct pollfd){.fd = wait->sockets[0], .events = POLLIN}, 1, wait->ms));
}

static int in_ppoll(struct wait *wait)
{
    return outcome_of(ppoll(NULL, 0, &wait->spec, NULL));
}

static int in_select(struct wait *wait)
{
    return outcome_of(select(0, NULL, NULL, NULL, &wait->val));
}

static int in_epoll_wait(struct wait *wait)
{
    return outcome_of(epoll_wait(wait->epoll, &(struct epoll_event){0}, 1, wait->ms));
}

static int in_nanosleep(struct wait *wait)
{
    return outcome_of(nanosleep(&wait->spec, NULL));
}

static int in_clock_nanosleep(struct wait *wait)
{
    return clock_nanosleep(CLOCK_MONOTONIC, 0, &wait->spec, NULL);
}

static int in_sigtimedwait(struct wait *wait)
{
    sigset_t none;
    sigemptyset(&none);
    return outcome_of(sigtimedwait(&none, NULL, &wait->spec));
}

static int in_sem_timedwait(struct wait *wait)
{
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    struct timespec end = timespec_of(clock_ns(CLOCK_REALTIME) + wait->spec.tv_nsec);
    return outcome_of(sem_timedwait(&semaphore, &end));
}

static int in_recv(struct wait *wait)
{
    return outcome_of(recv(wait->sockets[0], &(char){0}, 1, 0));
}

static int in_read(struct wait *wait)
{
    return outcome_of(read(wait->sockets[0], &(char){0}, 1));
}

static int in_futex_by_syscall(struct wait *wait)
{
    return outcome_of(syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &wait->spec, NULL, 0));
}

/* An optimiser makes this a jump, which leaves no return address in the function that knows the number. */
static __attribute__((noinline)) long poll_by_tail_call(long ms)
{
#ifdef SYS_poll
    return syscall(SYS_poll, NULL, 0L, ms);
#else
    static _Thread_local struct timespec timeout;
    timeout = timespec_of(ms * NS_PER_MS);
    return syscall(SYS_ppoll, NULL, 0L, &timeout, NULL, 0L);
#endif
}

static int in_poll_by_tail_call(struct wait *wait)
{
    return outcome_of(poll_by_tail_call(wait->ms));
}

/* As JNA and downcall handles do it: the code does not tell the number. */
static long (*volatile syscall_pointer)(long number, ...) = syscall;
static volatile long futex_number = SYS_futex;

static int in_futex_by_pointer(struct wait *wait)
{
    return outcome_of(syscall_pointer(futex_number, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &wait->spec, NULL, 0));
}

/* Only the wait lets SIGURG in. */
static int in_ppoll_that_unblocks(struct wait *wait)
{
    sigset_t urgent;
    sigset_t usual;
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    pthread_sigmask(SIG_BLOCK, &urgent, &usual);
    int outcome = outcome_of(ppoll(NULL, 0, &wait->spec, &usual));
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return outcome;
}

static long (*lone_poll)(void *descriptors, long count, long timeout, void *mask);

static void make_lone_poll(void)
{
#ifdef __x86_64__
    static const char CODE[] = "\xb8\x07\0\0\0\x0f\x05\xc3"; /* mov $SYS_poll,%eax; syscall; ret */
#else
    /* mov x0, #0; mov x8, #SYS_ppoll; svc #0; ret */
    static const uint32_t CODE[] = {0xd2800000, 0xd2800928, 0xd4000001, 0xd65f03c0};
#endif
    size_t page_bytes = (size_t)getpagesize();
    char *page =
        (char *)mmap(NULL, 2 * page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page_bytes;
    mprotect(page, page_bytes, PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy(page, CODE, sizeof CODE);
    __builtin___clear_cache(page, page + sizeof CODE);
    *(void **)&lone_poll = page;
}

/* The agent reads the code around an interrupted call. Here those reads fault. */
static int in_poll_beside_unmapped_memory(struct wait *wait)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_lone_poll);
#ifdef __x86_64__
    return (int)-lone_poll(NULL, 0, wait->ms, NULL);
#else
    return (int)-lone_poll(NULL, 0, (long)&wait->spec, NULL);
#endif
}

static const struct kind {
    const char *name;
    int (*call)(struct wait *wait);
} KINDS[] = {
    {"poll beside unmapped memory", in_poll_beside_unmapped_memory},
    {"futex by a pointer to syscall", in_futex_by_pointer},
    {"ppoll that unblocks SIGURG", in_ppoll_that_unblocks},
    {"poll", in_poll},
    {"ppoll", in_ppoll},
    {"select", in_select},
    {"epoll_wait", in_epoll_wait},
    {"nanosleep", in_nanosleep},
    {"clock_nanosleep", in_clock_nanosleep},
    {"sigtimedwait", in_sigtimedwait},
    {"sem_timedwait", in_sem_timedwait},
    {"recv", in_recv},
    {"read", in_read},
    {"futex by syscall", in_futex_by_syscall},
    {"poll by a tail call", in_poll_by_tail_call},
};

/* Waits for less than a second. A thread's descriptors are opened once, and stay open. */
static struct wait wait_of(int micros)
{
    static _Thread_local struct wait wait;
    struct timeval timeout = {.tv_usec = micros};
    if (!wait.epoll) {
        wait.epoll = epoll_create1(0);
        socketpair(AF_UNIX, SOCK_DGRAM, 0, wait.sockets);
    }
    if (wait.val.tv_usec != micros)
        setsockopt(wait.sockets[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    wait.ms = (micros + 999) / 1000;
    wait.spec = timespec_of(micros * NS_PER_US);
    wait.val = timeout;
    return wait;
}

JNIEXPORT jint JNICALL Java_Natives_waitKinds(JNIEnv *env, jclass natives)
{
    (void)env, (void)natives;
    return sizeof KINDS / sizeof *KINDS;
}

JNIEXPORT jint JNICALL Java_Natives_hashOfSyscallCode(JNIEnv *env, jclass natives)
{
    (void)env, (void)natives;
    const uint8_t *code = (const uint8_t *)(uintptr_t)syscall_pointer;
    uint32_t hash = 0;
    for (int i = 0; i < 48; i++)
        hash = hash * 31 + code[i];
    return (jint)(hash >> 1);
}

JNIEXPORT jboolean JNICALL Java_Natives_waitIn(JNIEnv *env, jclass natives, jint kind, jint micros)
{
    (void)env, (void)natives;
    struct wait wait = wait_of(micros);
    return KINDS[kind].call(&wait) == 0;
}

struct sender {
    pid_t tid;
    int sampling_signal;
    int other_signal;
    _Atomic bool may_send;
    _Atomic bool wait_is_over;
    bool was_in_time;
};

static bool is_asleep(pid_t tid)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", tid);
    FILE *file = fopen(text, "r");
    bool asleep = file && fgets(text, sizeof text, file) && strstr(text, ") S ");
    if (file)
        fclose(file);
    return asleep;
}

/* Pins this thread, and the threads that it starts, to one CPU, where a woken thread preempts no other. Two
 * signals that are sent in a row are then both pending when the waiter runs. This is never undone. */
static void share_one_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

static void *send_when_asleep(void *argument)
{
    struct sender *sender = argument;
    while (!sender->wait_is_over && !(sender->may_send && is_asleep(sender->tid)))
        sched_yield();
    siginfo_t info = {.si_signo = sender->sampling_signal, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = (void *)(uintptr_t)COOKIE_MARK;
    bool was_waiting = !sender->wait_is_over;
    if (sender->other_signal)
        syscall(SYS_tgkill, getpid(), sender->tid, sender->other_signal);
    syscall(SYS_rt_tgsigqueueinfo, getpid(), sender->tid, sender->sampling_signal, &info);
    sender->was_in_time = was_waiting && (sender->other_signal || !sender->wait_is_over);
    return NULL;
}

JNIEXPORT jstring JNICALL Java_Natives_waitAndGetSignals(JNIEnv *env, jclass natives, jint kind,
                                                         jint sampling_signal, jint other_signal)
{
    (void)natives;
    const int micros = other_signal ? 999000 : 30000;
    const char *result = NULL;
    if (other_signal)
        share_one_cpu();
    while (!result) {
        struct sender sender = {.tid = (pid_t)syscall(SYS_gettid),
                                .sampling_signal = sampling_signal,
                                .other_signal = other_signal};
        struct wait wait = wait_of(micros);
        pthread_t thread;
        pthread_create(&thread, NULL, send_when_asleep, &sender);
        int64_t start_ns = monotonic_ns();
        sender.may_send = true;
        int outcome = KINDS[kind].call(&wait);
        sender.wait_is_over = true;
        bool was_short = monotonic_ns() - start_ns < micros * NS_PER_US / 2;
        pthread_join(thread, NULL);
        if (outcome != 0)
            result = outcome == EINTR ? "interrupted" : strerror(outcome);
        else if (sender.was_in_time)
            result = was_short ? "ended early" : "timed out";
    }
    char text[128];
    snprintf(text, sizeof text, "%s: %s", KINDS[kind].name, result);
    return (*env)->NewStringUTF(env, text);
}

JNIEXPORT jstring JNICALL Java_Natives_waitWithFaultsBlocked(JNIEnv *env, jclass natives, jint kind,
                                                             jint sampling_signal)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &faults, NULL);
    jstring result = Java_Natives_waitAndGetSignals(env, natives, kind, sampling_signal, 0);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    return result;
}
