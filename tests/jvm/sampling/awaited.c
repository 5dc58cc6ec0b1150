/* Who is awaited: the runner of a future's task, a joined thread, readers, and the holders of connections. */
#include "tests/jvm/harness/labels.h"
#include "tests/jvm/suites.h"

/* A JDK ignores the flags that it does not have. */
static const char *const configurations[] = {
    "-XX:+UseG1GC -XX:-TieredCompilation",
    "-XX:+UseSerialGC -XX:+UseCompactObjectHeaders -XX:HeapBaseMinAddress=40g -XX:TieredStopAtLevel=1",
    "-XX:+UseShenandoahGC -XX:-UseCompressedOops -Xint",
    "-XX:+UseZGC",
};

enum { ZGC = 3, MIN_TICKS = 200 };

static struct jvm *launch_with(const char *flags)
{
    return jvm_launch((struct launch){
        .flags = text_of("-Xmx256m -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockExperimentalVMOptions "
                         "-XX:-PrintWarnings -Xlog:disable -XX:CompileCommand=quiet "
                         "-XX:CompileCommand=dontinline,Awaited::stay %s",
                         flags)});
}

static int64_t ticks_with(const char *raw, const char *waiter, const char *label)
{
    return ticks_labelled(raw, text_of("thread_pool:[%s]", waiter), label);
}

static int64_t ticks_owned_by(const char *raw, const char *waiter, const char *owner)
{
    return ticks_with(raw, waiter, text_of("lock_owner_pool:[%s]", owner));
}

static void start_recording(struct jvm *jvm)
{
    attach(jvm, "filter=^w-,interval=1ms,file=a.pb.gz,file=a.txt");
}

static const char *dump_before(struct jvm *jvm, int64_t deadline_ns, const char *waiter)
{
    ck_assert_msg(monotonic_ns() < deadline_ns, "%s never had the owners that it should", waiter);
    let_time_pass(250 * NS_PER_MS);
    attach(jvm, "dump");
    return labels_read("a.pb.gz");
}

/* Records until each of the waiters has had MIN_TICKS with that label. The list ends with NULL. */
static const char *record_until(struct jvm *jvm, const char *const *waiters, const char *label)
{
    int64_t deadline_ns = monotonic_ns() + 30 * NS_PER_S;
    start_recording(jvm);
    const char *raw = "";
    for (; *waiters; waiters++)
        while (ticks_with(raw, *waiters, label) < MIN_TICKS)
            raw = dump_before(jvm, deadline_ns, *waiters);
    return raw;
}

/* The owners are drawn at random, so this goes on recording until the share is within 5 points. One draw for
 * each thread, instead of each connection, would give two thirds. */
static void await_three_of_four(struct jvm *jvm, const char *raw, const char *waiter, const char *many,
                                const char *one)
{
    int64_t deadline_ns = monotonic_ns() + 30 * NS_PER_S;
    while (true) {
        int64_t of_many = ticks_owned_by(raw, waiter, many);
        int64_t all = ticks_with(raw, waiter, "lock_owner_pool:");
        ck_assert_int_eq(of_many + ticks_owned_by(raw, waiter, one), all);
        if (100 * of_many > 70 * all && 100 * of_many < 80 * all)
            return;
        raw = dump_before(jvm, deadline_ns, waiter);
    }
}

/* "w-NAME" must wait for "NAME" alone. */
static void expect_namesake(const char *raw, const char *waiter)
{
    ck_assert_msg(ticks_owned_by(raw, waiter, waiter + 2) == ticks_with(raw, waiter, "lock_owner_pool:"),
                  "%s waits for another thread", waiter);
}

START_TEST(each_wait_leads_to_its_own_thread_and_to_no_decoy)
{
    /* The first six are reached through stacks or stages. After ZGC has moved the objects, they cannot be
     * read. */
    enum { INFERRED = 6 };
    static const char *const waiters[] = {"w-supply", "w-run",      "w-stage",  "w-source",
                                          "w-forked", "w-stealing", "w-future", "w-joined",
                                          "w-linked", "w-array",    "w-writer", NULL};
    struct jvm *jvm = launch_with(text_of("-Xbatch %s", configurations[_i]));
    jvm_call(jvm, "Awaited.warmUp");
    jvm_call(jvm, "Awaited.standStill");
    jvm_call(jvm, "States.collect 2");
    const char *raw = record_until(jvm, _i == ZGC ? waiters + INFERRED : waiters, "lock_owner_pool:");
    for (int i = 0; waiters[i + 1]; i++)
        expect_namesake(raw, waiters[i]);
    await_three_of_four(jvm, raw, "w-writer", "later", "first");
    ck_assert_int_gt(ticks_with(raw, "w-nobody", "lock_class:[java.util.concurrent.CompletableFuture]"), 0);
    ck_assert_int_eq(ticks_with(raw, "w-nobody", "lock_owner_pool:"), 0);
    /* What keeps the executor busy is not the awaited task. */
    ck_assert_int_eq(ticks_with(raw, "w-linked", "lock_owner_state:[sleeping]"), 0);
    ck_assert_int_ge(ticks_with(raw, "w-future", "lock_owner_state:[sleeping]"), MIN_TICKS);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_task_that_runs_java_code_is_found_without_a_signal)
{
    struct jvm *jvm = launch_with("");
    if (_i)
        jvm_call(jvm, "Awaited.warmUp");
    jvm_call(jvm, "Awaited.awaitSpinningTask");
    expect_namesake(record_until(jvm, (const char *[]){"w-spinning", NULL}, "lock_owner_pool:"),
                    "w-spinning");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_runner_is_never_shown_in_its_next_task)
{
    static const char *const waiters[] = {"w-future", "w-supply", "w-forked", NULL};
    struct jvm *jvm = launch_with("");
    jvm_call(jvm, "Awaited.alternate");
    const char *raw = record_until(jvm, waiters, "lock_owner_state:[sleeping]");
    for (int i = 0; waiters[i]; i++) {
        expect_namesake(raw, waiters[i]);
        ck_assert_int_eq(ticks_with(raw, waiters[i], "lock_owner_state:[waiting]"), 0);
    }
    jvm_finish(jvm);
}
END_TEST

START_TEST(virtual_threads_await_futures_and_scopes)
{
    static const char *const waiters[] = {"w-future", "w-scope", NULL};
    struct jvm *jvm = launch_with("--enable-preview");
    jvm_call(jvm, "VirtualAwaited.standStill");
    const char *raw = record_until(jvm, waiters, "lock_owner_state:[sleeping]");
    for (int i = 0; waiters[i]; i++)
        expect_namesake(raw, waiters[i]);
    jvm_finish(jvm);
}
END_TEST

static const char *const borrowers[] = {"w-hikari", "w-dbcp", NULL};

START_TEST(the_holders_of_connections_are_found_and_no_decoy)
{
    struct jvm *jvm = launch_with(configurations[_i]);
    jvm_call(jvm, "Borrowers.standStill");
    if (_i != ZGC)
        jvm_call(jvm, "States.collect 2");
    const char *raw = record_until(jvm, borrowers, "lock_owner_state:[sleeping]");
    await_three_of_four(jvm, raw, "w-hikari", "hikari-many", "hikari-one");
    await_three_of_four(jvm, raw, "w-dbcp", "dbcp-many", "dbcp-one");
    expect_not_in(read_file("a.txt"), "not as expected");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_pool_with_other_fields_gets_a_note_and_spoils_no_other)
{
    struct jvm *jvm = launch_with("");
    jvm_call(jvm, "Borrowers.addStrangeHolder");
    jvm_call(jvm, "Borrowers.standStill");
    record_until(jvm, borrowers, "lock_owner_state:[sleeping]");
    expect_in(read_file("a.txt"), "note: some holders of HikariCP's connections are missing");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_holder_is_never_shown_after_it_has_closed_its_connection)
{
    struct jvm *jvm = launch_with("");
    jvm_call(jvm, "Borrowers.alternate");
    const char *raw = record_until(jvm, borrowers, "lock_owner_state:[sleeping]");
    for (int i = 0; borrowers[i]; i++)
        ck_assert_int_eq(ticks_with(raw, borrowers[i], "lock_owner_state:[waiting]"), 0);
    jvm_finish(jvm);
}
END_TEST

Suite *awaited_suite(void)
{
    Suite *suite = suite_create("awaited");
    add_loop_test(suite, each_wait_leads_to_its_own_thread_and_to_no_decoy, COUNT_OF(configurations));
    add_loop_test(suite, a_task_that_runs_java_code_is_found_without_a_signal, 2);
    add_test(suite, a_runner_is_never_shown_in_its_next_task);
    add_loop_test(suite, the_holders_of_connections_are_found_and_no_decoy, COUNT_OF(configurations));
    add_test(suite, a_pool_with_other_fields_gets_a_note_and_spoils_no_other);
    add_test(suite, a_holder_is_never_shown_after_it_has_closed_its_connection);
    if (test_env.jdk_version >= 21)
        add_test(suite, virtual_threads_await_futures_and_scopes);
    return suite;
}
