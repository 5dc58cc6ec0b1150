/* Other users of the agent's signal keep working, and change no count. */
#include <signal.h>

#include "tests/jvm/suites.h"

static int signal_in_use(struct jvm *jvm)
{
    return (int)number_after(attach(jvm, "status"), "signal: ");
}

static void expect_their_handler_works(struct jvm *jvm, int signal)
{
    ck_assert_int_eq(jvm_number(jvm, text_of("Natives.raiseSignal %d 100", signal)), 100);
}

START_TEST(a_handler_that_came_first)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS});
    int first_choice = signal_in_use(jvm);
    jvm_finish(jvm);

    jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Natives.handleSignal %d", first_choice);
    attach(jvm, WINDOW_OPTIONS);
    ck_assert_int_ne(signal_in_use(jvm), first_choice);
    expect_their_handler_works(jvm, first_choice);
    attach(jvm, "stop");

    /* Told to use the same signal, the agent shares it. */
    attach(jvm, WINDOW_OPTIONS ",signal=%d", first_choice);
    ck_assert_int_eq(signal_in_use(jvm), first_choice);
    expect_their_handler_works(jvm, first_choice);
    jvm_call(jvm, "Work.spin t-theirs-first 1");
    struct folded *profile = window_run(jvm, 500);
    expect_exact(profile, truth_of(jvm, "t-theirs-first"));
    expect_their_handler_works(jvm, first_choice);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_handler_that_replaces_ours)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS});
    int signal = signal_in_use(jvm);
    jvm_call(jvm, "Work.spin t-theirs-later 1");
    window_begin(jvm);
    let_time_pass(100 * NS_PER_MS);
    jvm_call(jvm, "Natives.handleSignal %d", signal);
    let_time_pass(400 * NS_PER_MS);
    expect_their_handler_works(jvm, signal);
    struct folded *profile = window_end(jvm);
    expect_exact(profile, truth_of(jvm, "t-theirs-later"));

    jvm_call(jvm, "Pools.spin busy 1");
    attach(jvm, "filter=^busy-,interval=1ms,file=a.collapsed");
    let_time_pass(200 * NS_PER_MS);
    expect_their_handler_works(jvm, signal);
    jvm_finish(jvm);
    ck_assert_int_gt(ticks_of(folded_read("a.collapsed", 1), "busy-*", ";Pools.spinForever;"), 0);
}
END_TEST

/* Small values look like the agent's own slot numbers. */
static void send_strays(struct jvm *jvm, int signal, int count)
{
    for (int i = 0; i < count; i++) {
        jvm_signal(jvm, signal);
        union sigval value = {.sival_int = i % 2 == 0 ? i / 2 % 32 : -i};
        ck_assert_int_eq(sigqueue(jvm->child.pid, signal, value), 0);
        let_time_pass(NS_PER_MS);
    }
    jvm_call(jvm, "Natives.raiseSignal %d 100", signal);
}

START_TEST(stray_signals)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS});
    int signal = signal_in_use(jvm);
    jvm_call(jvm, "Work.spin t-strays 1");
    window_begin(jvm);
    send_strays(jvm, signal, 500);
    struct folded *profile = window_end(jvm);
    expect_owners(profile, "[t-strays-*]");
    expect_exact(profile, truth_of(jvm, "t-strays"));

    send_strays(jvm, signal, 10);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_signal_that_java_blocks_is_avoided)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS});
    int first_choice = signal_in_use(jvm);
    jvm_finish(jvm);

    jvm = jvm_launch(
        (struct launch){.agent = WINDOW_OPTIONS, .wrapper = text_of("env --block-signal=%d", first_choice)});
    ck_assert_int_ne(signal_in_use(jvm), first_choice);
    jvm_finish(jvm);
}
END_TEST

/* With this flag each read is a system call, so one walk takes several intervals. */
START_TEST(time_adds_up_while_slow_walks_are_rationed)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-Xcheck:jni -Xint"});
    jvm_call(jvm, "Pools.spinDeep deep 1500");
    attach(jvm, "filter=^deep,interval=1ms,file=a.collapsed");
    struct moment start = jvm->last;
    struct folded *profile = NULL;
    do { /* the walk that is under way has no stack yet, and may be long */
        let_time_pass(300 * NS_PER_MS);
        attach(jvm, "dump");
        profile = folded_read("a.collapsed", 1);
        expect_time(profile, "deep-*", 1, time_between(start, jvm->last));
    } while (ticks_of(profile, "deep-*", ";Pools.spinForever;") < ticks_of(profile, NULL, NULL) * 9 / 10);
    jvm_finish(jvm);
}
END_TEST

enum { WAIT_THAT_MAKES_READS_FAULT = 0 }; /* see natives/interruptions.c */

START_TEST(nothing_is_read_while_faults_are_blocked)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS});
    int signal = signal_in_use(jvm);
    expect_in(jvm_call(jvm, "Natives.waitWithFaultsBlocked %d %d", WAIT_THAT_MAKES_READS_FAULT, signal),
              "unmapped memory");
    jvm_finish(jvm);
}
END_TEST

/* Installs a handler with that method of Natives, and waits until the agent's is in front again. */
static void install_fault_handler(struct jvm *jvm, const char *method)
{
    jvm_call(jvm, "Natives.%s", method);
    while (strcmp(jvm_call(jvm, "Natives.faultHandlerIsInFront"), "true") == 0)
        let_time_pass(10 * NS_PER_MS);
}

/* A fault of the agent's and one of the JVM's must each reach their own handler. */
static void expect_faults_are_handled(struct jvm *jvm)
{
    expect_in(
        jvm_call(jvm, "Natives.waitAndGetSignals %d %d 0", WAIT_THAT_MAKES_READS_FAULT, signal_in_use(jvm)),
        "unmapped memory: timed out");
    ck_assert_str_eq(jvm_call(jvm, "Natives.dereferenceNull"), "caught");
}

START_TEST(a_fault_handler_that_replaces_ours)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS});
    jvm_call(jvm, "Work.spin t-faults 1");
    /* The second chained handler passes faults to a handler of the agent's, which passes them back. */
    const char *const methods[] = {"chainFaultHandler", "chainFaultHandler", "replaceFaultHandler"};
    for (int i = 0; i < 3; i++) {
        install_fault_handler(jvm, methods[i]);
        expect_faults_are_handled(jvm);
    }
    expect_not_in(jvm_stderr(), "system calls");

    jvm_call(jvm, "Natives.replaceFaultHandler");
    while (count_in(jvm_stderr(), "is now read with system calls") == 0)
        let_time_pass(10 * NS_PER_MS);
    expect_faults_are_handled(jvm);
    struct folded *profile = window_run(jvm, 500);
    expect_exact(profile, truth_of(jvm, "t-faults"));
    jvm_finish(jvm);
}
END_TEST

Suite *signals_suite(void)
{
    Suite *suite = suite_create("signals");
    add_test(suite, a_handler_that_came_first);
    add_test(suite, a_handler_that_replaces_ours);
    add_test(suite, stray_signals);
    add_test(suite, nothing_is_read_while_faults_are_blocked);
    add_test(suite, a_fault_handler_that_replaces_ours);
    add_test(suite, time_adds_up_while_slow_walks_are_rationed);
    add_test(suite, a_signal_that_java_blocks_is_avoided);
    return suite;
}
