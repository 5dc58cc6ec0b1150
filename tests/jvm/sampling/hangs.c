/* Deadlocks and stuck threads are named, and waits that only look like them are not. */
#include <string.h>

#include "tests/jvm/suites.h"

#define FROM_START ", already there when the recording began: "

/* Dumps the summary until it has `part` so many times. */
static char *summary_with(struct jvm *jvm, const char *part, int count)
{
    int64_t deadline_ns = monotonic_ns() + 40 * NS_PER_S;
    for (;;) {
        let_time_pass(400 * NS_PER_MS);
        attach(jvm, "dump,file=a.txt,top=20");
        char *summary = read_file("a.txt");
        if (count_in(summary, part) >= count)
            return summary;
        ck_assert_msg(monotonic_ns() < deadline_ns, "%d of \"%s\" are not in\n%.3500s", count, part, summary);
    }
}

static void expect_count(const char *summary, const char *part, int count)
{
    ck_assert_msg(count_in(summary, part) == count, "not %d of \"%s\" in\n%.3500s", count, part, summary);
}

/* The summary must have an indented line with this beginning and end. */
static void expect_row(const char *summary, const char *start, const char *end)
{
    const char *row = strstr(summary, text_of("\n  %s", start));
    ck_assert_msg(row, "\"%s\" is not in\n%.3500s", start, summary);
    expect_in(text_of("%.*s\n", (int)strcspn(row + 1, "\n"), row + 1), text_of("%s\n", end));
}

START_TEST(each_kind_of_deadlock_comes_first)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Hangs.lockCycles");
    jvm_call(jvm, "Hangs.taskCycles");
    jvm_call(jvm, "Hangs.openCycles");
    attach(jvm, "filter=^h-");
    summary_with(jvm, "DEADLOCK", 6);
    const char *summary = summary_with(jvm, "DEADLOCK", 6); /* a false one would be confirmed by now */
    ck_assert_ptr_eq(strstr(summary, "DEADLOCK"), summary);
    expect_count(summary, "DEADLOCK", 6);
    ck_assert_int_ge(count_in(summary, FROM_START), 5); /* the start of the outsiders is only a first sight */
    expect_in(summary, "2 threads, and 2 more behind them\n");
    expect_row(summary, "h-monitor-1 waits in Hangs.transfer:", " on Hangs$Account, held by out-monitor");
    expect_row(summary, "out-monitor (outside the filter) waits in Hangs.transfer:", "held by h-monitor-1");
    expect_row(summary, "out-pair-1 (outside the filter) waits in", "held by out-pair-2");
    expect_row(summary, "h-lock-3 waits in Hangs.lockBoth:", " on ReentrantLock, held by h-lock-1");
    expect_row(summary, "h-joiner waits in Hangs.awaitOther:", "Thread.join, for the end of out-joined");
    expect_row(summary, "h-getter waits in", "FutureTask.get, for a task that is run by out-runner");
    expect_in(summary, "3 threads; every worker of the pool waits for a task in its own queue\n");
    expect_row(summary, "h-pool-", "FutureTask.get, for a task in the queue of h-pool-*");
    expect_not_in(summary, "out-unrelated");
    jvm_finish(jvm);
}
END_TEST

START_TEST(each_kind_of_pool_can_wait_for_its_own_queue)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    bool has_tomcat = test_env.jdk_version >= 11;
    int pools = 2 + has_tomcat;
    jvm_call(jvm, "PoolHangs.forkJoinCycles");
    jvm_call(jvm, "ServerHangs.jetty");
    if (has_tomcat)
        jvm_call(jvm, "ServerHangs.tomcat");
    attach(jvm, "filter=^h-");
    summary_with(jvm, "DEADLOCK", pools);
    const char *summary = summary_with(jvm, "DEADLOCK", pools);
    expect_count(summary, "DEADLOCK", pools);
    expect_count(summary, "3 threads; every worker of the pool waits for a task in its own queue\n", pools);
    expect_row(summary, "h-forked-", "for a task in the queue of h-forked-*");
    expect_row(summary, "h-jetty-", "for a task in the queue of h-jetty-*");
    expect_in(summary, "waits for a task queued in h-jetty-*\n");
    if (has_tomcat)
        expect_row(summary, "h-tomcat-", "for a task in the queue of h-tomcat-*");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_deadlock_has_its_beginning_and_end)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "filter=^h-,keep=60s"});
    let_time_pass(500 * NS_PER_MS);
    jvm_call(jvm, "Hangs.beginCycle");
    const char *summary = summary_with(jvm, "DEADLOCK", 1);
    expect_in(summary, " s, since ");
    expect_in(summary, " UTC): 2 threads\n");
    jvm_call(jvm, "Hangs.endCycle");
    expect_count(summary_with(jvm, " UTC), ended at ", 1), "DEADLOCK", 1);
    jvm_finish(jvm);
}
END_TEST

START_TEST(only_threads_that_do_not_move_are_stuck)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Hangs.contention");
    int64_t port = jvm_number(jvm, "Hangs.stuck");
    attach(jvm, "filter=^h-");
    jvm_call(jvm, "Hangs.stuckAfterIdle");
    summary_with(jvm, "STUCK", 3);
    const char *summary = summary_with(jvm, "STUCK", 3); /* by now each thread has had its turn */
    expect_count(summary, "STUCK", 3);
    expect_not_in(summary, "DEADLOCK");
    expect_in(summary, " and 2 more of h-reader-* wait in Hangs.query:");
    expect_row(summary, "h-reader-", text_of("socket read 127.0.0.1:%d", (int)port));
    expect_in(summary, " and 1 more of h-blocked-* wait in Hangs.audit:");
    expect_row(summary, "h-blocked-", " on Hangs$Account, held by out-holder");
    expect_row(summary, "h-worker waits in", "CompletableFuture.join");
    expect_count(summary, "Long wait", 2);
    expect_in(summary, ": 1 thread; it may be meant to wait for ever\n  h-feed-1 waits in");
    expect_in(summary, ": 1 thread; it may be meant to wait for ever\n  h-lost waits in");
    jvm_finish(jvm);
}
END_TEST

START_TEST(holders_that_want_a_second_connection_are_stuck)
{
    const char *cycle =
        "getConnection; each connection is held by a thread that waits for another (inferred)";
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "ServerHangs.connections");
    attach(jvm, "filter=^h-");
    summary_with(jvm, cycle, 2);
    const char *summary = summary_with(jvm, cycle, 2);
    expect_count(summary, "STUCK", 2);
    expect_not_in(summary, "DEADLOCK");
    expect_row(summary, "h-hikari-", cycle);
    expect_row(summary, "h-dbcp-", cycle);
    expect_in(summary, "(in a cycle)");
    jvm_finish(jvm);
}
END_TEST

/* Only a collection gives a proof for the bare park. */
START_TEST(virtual_threads_can_be_stuck)
{
    bool collects = _i;
    int groups = 6 + collects;
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-Djdk.virtualThreadScheduler.parallelism=4"});
    jvm_call(jvm, "VirtualHangs.stuck %d", collects);
    attach(jvm, "filter=^h-,infer=off"); /* some of the loops that move would be idle */
    summary_with(jvm, "STUCK", groups);
    const char *summary = summary_with(jvm, "STUCK", groups);
    expect_count(summary, "STUCK", groups);
    expect_not_in(summary, "Long wait");
    expect_in(summary, " and 2 more of h-reader-* wait in Hangs.query:");
    expect_in(summary, ": at least 32 threads\n  h-many-");
    expect_in(summary, "\n  h-payer waits in Hangs.query:");
    expect_row(summary, "h-behind waits in", " on ReentrantLock, held by h-payer");
    expect_row(summary, "h-blocked waits in", " on Hangs$Account, held by h-holder");
    expect_count(summary, "\n  h-parked-1 waits in", collects);
    jvm_finish(jvm);
}
END_TEST

START_TEST(virtual_threads_can_be_deadlocked)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-Djdk.virtualThreadScheduler.parallelism=3"});
    jvm_call(jvm, "VirtualHangs.cycles");
    attach(jvm, "filter=^h-");
    const char *summary = summary_with(jvm, "DEADLOCK", 2);
    expect_count(summary, "DEADLOCK", 2);
    expect_row(summary, "h-lock-1 waits in Hangs.lockBoth:", " on ReentrantLock, held by h-lock-2");
    expect_row(summary, "h-monitor-1 waits in Hangs.transfer:", " on Hangs$Account, held by out-monitor");
    expect_row(summary, "out-monitor (outside the filter) waits in", "held by h-monitor-1");
    jvm_finish(jvm);
}
END_TEST

Suite *hangs_suite(void)
{
    Suite *suite = suite_create("hangs");
    add_test(suite, only_threads_that_do_not_move_are_stuck);
    add_test(suite, each_kind_of_deadlock_comes_first);
    add_test(suite, each_kind_of_pool_can_wait_for_its_own_queue);
    add_test(suite, a_deadlock_has_its_beginning_and_end);
    add_test(suite, holders_that_want_a_second_connection_are_stuck);
    if (test_env.jdk_version >= 21) {
        add_test(suite, virtual_threads_can_be_deadlocked);
        add_loop_test(suite, virtual_threads_can_be_stuck, 2);
    }
    return suite;
}
