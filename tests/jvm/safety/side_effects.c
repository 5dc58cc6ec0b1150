/* What a thread does in libc goes on as if it were not sampled. */
#include <signal.h>
#include <string.h>

#include "tests/jvm/suites.h"

enum { ENOUGH_SIGNALS = 100, LIBRARIES = 20 };

static bool has_been_signalled_enough(struct jvm *jvm)
{
    return number_after(attach(jvm, "status"), "\nsignals: ") >= (int64_t)ENOUGH_SIGNALS * test_env.scale;
}

/* After a library with thread-local storage is loaded, a thread's next use of any such storage may call
 * malloc. In a handler that has interrupted malloc, that would hang. */
START_TEST(malloc_while_libraries_come_and_go)
{
    run("sh -c 'for i in $(seq %d); do cp \"$0\" tls-$i.so; done' '%s/test-jvm/libnatives.so'", LIBRARIES,
        test_env.build);
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "HardStacks.allocateNatively malloc 4");
    attach(jvm, "filter=^malloc-|^main$,interval=1ms,native,file=a.collapsed");
    struct moment start = jvm->last;
    do {
        for (int i = 0; i < 20; i++)
            jvm_call(jvm, "Natives.loadLibraries %d", LIBRARIES);
    } while (!has_been_signalled_enough(jvm) ||
             (attach(jvm, "dump") &&
              ticks_of(folded_read("a.collapsed", 1), "malloc-*", ";Natives.mallocAndFree;") == 0));
    jvm_finish(jvm);
    expect_time(folded_read("a.collapsed", 1), "malloc-*", 4, time_between(start, jvm->last));
}
END_TEST

/* The application's own handler, which gets the signals that the agent did not send, does change errno. */
START_TEST(errno_is_kept)
{
    int signal = SIGRTMIN + 9;
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Natives.handleSignal %d", signal);
    const char *watch = text_of("Natives.watchErrno %d", signal);
    ck_assert_int_gt(jvm_number(jvm, watch), 0);
    attach(jvm, "filter=^main$,interval=1ms,signal=%d,native,file=a.collapsed", signal);
    do
        ck_assert_int_eq(jvm_number(jvm, watch), 0);
    while (!has_been_signalled_enough(jvm));
    jvm_finish(jvm);
}
END_TEST

/* A wait that is interrupted at each tick ends early or never. The JDK rounds its own deadlines. */
START_TEST(timeouts_expire)
{
    static const char *const WAITS[] = {"accept", "connect", "select", "epollWait"};
    enum { TIMEOUT_MS = 100, ROUNDING_MS = 2 };
    struct jvm *jvm =
        jvm_launch((struct launch){.agent = "filter=^main$,interval=1ms,native,file=a.collapsed"});
    for (int i = 0; i < COUNT_OF(WAITS); i++)
        ck_assert_int_ge(jvm_number(jvm, text_of("Timeouts.%s %d", WAITS[i], TIMEOUT_MS)),
                         TIMEOUT_MS - ROUNDING_MS);
    jvm_finish(jvm);
    ck_assert_int_gt(ticks_of(folded_read("a.collapsed", 1), "main", ";Timeouts.untilTimeout;"), 0);
}
END_TEST

/* The JVM counts a thread in a critical downcall as running Java code, so every tick wants to signal it. */
START_TEST(a_wait_in_a_critical_downcall_ends)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "filter=^main$,interval=1ms,file=a.collapsed",
                                                 .flags = "--enable-native-access=ALL-UNNAMED"});
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(jvm_number(jvm, "CriticalDowncalls.sleep 200"), 0);
    jvm_finish(jvm);
}
END_TEST

/* See natives/interruptions.c. */
enum { WAIT_BY_POINTER = 1, WAIT_THAT_UNBLOCKS_SIGURG = 2, WAIT_IN_POLL = 3, LAST_WAITS_BY_SYSCALL = 2 };

static bool is_aarch64(struct jvm *jvm)
{
    return strcmp(jvm_call(jvm, "java.lang.System.getProperty os.arch"), "aarch64") == 0;
}

static const char *wait_and_get_signals(struct jvm *jvm, int kind, int other_signal)
{
    int signal = (int)number_after(attach(jvm, "status"), "signal: ");
    return jvm_call(jvm, "Natives.waitAndGetSignals %d %d %d", kind, signal, other_signal);
}

/* If the sampler has seen no such wait yet, the first that a signal meets fails: a known fault. On aarch64
 * with glibc 2.41 or later, the same goes for the first wait in any function such as poll. */
static void meet_a_wait_by_pointer(struct jvm *jvm)
{
    wait_and_get_signals(jvm, WAIT_BY_POINTER, 0);
    if (is_aarch64(jvm))
        wait_and_get_signals(jvm, WAIT_IN_POLL, 0);
}

START_TEST(a_wait_by_pointer_is_restarted_once_the_sampler_has_seen_one)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    int64_t original = jvm_number(jvm, "Natives.hashOfSyscallCode");
    attach(jvm, "filter=^main$,interval=1ms,native=%s,file=a.collapsed", _i == 0 ? "off" : "on");
    for (int i = 0; i < 20 && jvm_number(jvm, "Natives.hashOfSyscallCode") == original; i++)
        jvm_call(jvm, "Natives.waitIn %d 100000", WAIT_BY_POINTER);
    expect_in(wait_and_get_signals(jvm, WAIT_BY_POINTER, 0), ": timed out");
    jvm_finish(jvm);
}
END_TEST

START_TEST(libc_is_not_changed_for_any_other_wait)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    int64_t original = jvm_number(jvm, "Natives.hashOfSyscallCode");
    attach(jvm, "filter=^main$,interval=1ms,file=a.collapsed");
    /* Backwards, since the agent looks at only the first waits of a method, and the last kinds use syscall.
     */
    int kinds = (int)jvm_number(jvm, "Natives.waitKinds");
    if (is_aarch64(jvm)) { /* where syscall keeps no first argument, however it is called */
        kinds -= LAST_WAITS_BY_SYSCALL;
        wait_and_get_signals(jvm, WAIT_IN_POLL, 0);
    }
    for (int kind = kinds - 1; kind > WAIT_BY_POINTER; kind--)
        expect_in(wait_and_get_signals(jvm, kind, 0), ": timed out");
    ck_assert_int_eq(jvm_number(jvm, "Natives.hashOfSyscallCode"), original);
    jvm_finish(jvm);
}
END_TEST

/* SIGURG is delivered first, and its handler ends before the agent's begins. */
START_TEST(a_wait_for_a_signal_whose_handler_blocks_ours_ends)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "filter=^none$,file=a.collapsed"});
    jvm_call(jvm, "Natives.handleSignalWithAllBlocked %d", SIGURG);
    expect_in(wait_and_get_signals(jvm, WAIT_THAT_UNBLOCKS_SIGURG, SIGURG), ": interrupted");
    jvm_finish(jvm);
}
END_TEST

/* The JDK wakes blocked I/O with SIGRTMAX - 2. The kernel delivers the lower of two signals first. */
START_TEST(only_other_signals_interrupt_a_wait)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "filter=^none$,file=a.collapsed"});
    int signal = (int)number_after(attach(jvm, "status"), "signal: ");
    jvm_call(jvm, "Natives.handleSignal %d", signal - 1);
    jvm_call(jvm, "Natives.handleSignal %d", signal + 1);
    meet_a_wait_by_pointer(jvm);
    int kinds = (int)jvm_number(jvm, "Natives.waitKinds");
    for (int kind = 0; kind < kinds; kind++) {
        const char *call = text_of("Natives.waitAndGetSignals %d %d", kind, signal);
        expect_in(jvm_call(jvm, "%s 0", call), ": timed out");
        /* musl itself repeats sigtimedwait and sem_timedwait after the other signal alone. */
        if (strstr(jvm_call(jvm, "Natives.waitAndGetSignals %d %d 0", kind, signal - 1),
                   "timedwait: timed out"))
            continue;
        expect_in(jvm_call(jvm, "%s %d", call, signal - 1), ": interrupted");
        expect_in(jvm_call(jvm, "%s %d", call, signal + 1), ": interrupted");
    }
    jvm_finish(jvm);
}
END_TEST

START_TEST(waits_that_follow_work_are_not_interrupted)
{
    struct jvm *jvm = jvm_launch((struct launch){
        .agent = text_of("filter=^waiter-,interval=1ms,native=%s,file=a.collapsed", _i == 0 ? "off" : "on")});
    meet_a_wait_by_pointer(jvm);
    do
        ck_assert_int_eq(jvm_number(jvm, text_of("Interruptions.count waiter 8 %d", 1000 * test_env.scale)),
                         0);
    while (!has_been_signalled_enough(jvm));
    jvm_finish(jvm);
}
END_TEST

/* SocketImpl reads the property when it is initialised, and the agent needs one of its fields. */
START_TEST(main_can_still_choose_the_kind_of_sockets)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "file=a.collapsed"});
    ck_assert_str_eq(jvm_call(jvm, "LateProperties.usePlainSockets"), "java.net.PlainSocketImpl");
    jvm_finish(jvm);
}
END_TEST

Suite *side_effects_suite(void)
{
    Suite *suite = suite_create("side_effects");
    add_test(suite, malloc_while_libraries_come_and_go);
    add_test(suite, errno_is_kept);
    add_test(suite, timeouts_expire);
    if (test_env.jdk_version >= 22)
        add_test(suite, a_wait_in_a_critical_downcall_ends);
    add_test(suite, only_other_signals_interrupt_a_wait);
    add_loop_test(suite, waits_that_follow_work_are_not_interrupted, 2);
    add_loop_test(suite, a_wait_by_pointer_is_restarted_once_the_sampler_has_seen_one, 2);
    add_test(suite, libc_is_not_changed_for_any_other_wait);
    add_test(suite, a_wait_for_a_signal_whose_handler_blocks_ours_ends);
    if (test_env.jdk_version >= 13 && test_env.jdk_version <= 17)
        add_test(suite, main_can_still_choose_the_kind_of_sockets);
    return suite;
}
