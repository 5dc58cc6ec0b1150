/* What a thread was doing, and what the summary says of its pool. */
#include <stdlib.h>
#include <string.h>

#include "tests/jvm/harness/labels.h"
#include "tests/jvm/suites.h"

static void record_for(struct jvm *jvm, const char *options, int length_ms)
{
    attach(jvm, "%s,interval=2ms,file=a.pb.gz,file=a.txt", options);
    let_time_pass(length_ms * NS_PER_MS);
    attach(jvm, "stop");
}

START_TEST(each_thread_has_its_state)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "States.start");
    record_for(jvm, _i ? "filter=^s-|^Signal,native" : "filter=^s-|^Signal", 700);
    const char *raw = labels_read("a.pb.gz");
    expect_label(raw, "s-sleeping", "thread_state:[sleeping]", 1);
    /* HotSpot wakes this thread now and then to try again. `native` shows that, with the wait for a CPU. */
    expect_label(raw, "s-blocked", "thread_state:[blocked]", _i ? 0.8 : 1);
    expect_label(raw, "s-parked", "thread_state:[waiting]", 1);
    expect_label(raw, "s-waiting", "thread_state:[waiting]", 1);
    expect_label(raw, "s-reading", "thread_state:[io]", 1);
    expect_label(raw, "Signal Dispatcher",
                 "idle:[true] thread_pool:[Signal Dispatcher] thread_state:[waiting]", 0.9);
    /* These three also wait for a CPU or for a safepoint, more so on a busy machine. */
    expect_label(raw, "s-trickle", "thread_state:[io]", 0.5);
    expect_label(raw, "s-deflating", "thread_state:[running]", 0.8);
    expect_label(raw, "s-spinning-*", "thread_state:[running]", 0.8);
    /* Only the thread that parks in an endless loop is idle. */
    ck_assert_int_eq(ticks_labelled(raw, "thread_pool:[s-", "idle:"),
                     ticks_labelled(raw, "thread_pool:[s-parked]", NULL));
    ck_assert_int_eq(ticks_labelled(raw, "thread_pool:[", "thread_state:["),
                     ticks_labelled(raw, "thread_pool:[", NULL));
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_collection_pauses_only_those_who_run)
{
    enum { COLLECTIONS = 8 };
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-XX:+UseSerialGC"});
    jvm_call(jvm, "States.fillHeap");
    jvm_call(jvm, "States.spin s-spinning 1");
    jvm_call(jvm, "Pools.park s-parked 1");
    jvm_call(jvm, "States.collect 1");
    attach(jvm, "filter=^s-,interval=1ms,file=a.pb.gz");
    int64_t paused_ms = jvm_number(jvm, text_of("States.collect %d", COLLECTIONS));
    attach(jvm, "stop");
    const char *raw = labels_read("a.pb.gz");
    expect_label(raw, "s-parked-*", "thread_state:[waiting]", 1);
    /* A safepoint is somewhat longer than its collection, and a late tick keeps the state before it. */
    int64_t seen_ms = ticks_labelled(raw, "thread_pool:[s-spinning-*]", "thread_state:[paused]");
    printf("paused: %lld ms seen, %lld ms of collections\n", (long long)seen_ms, (long long)paused_ms);
    ck_assert_int_gt(seen_ms, paused_ms * 7 / 10);
    ck_assert_int_gt(ticks_labelled(raw, "thread_pool:[s-spinning-*]", "thread_state:[running]"), 0);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_starved_pool_is_called_so)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "States.spin s-spinning %d", 4 * core_count());
    record_for(jvm, "filter=^s-", 1000);
    /* Three quarters of the threads are without a CPU, or more if the machine has other work. */
    ck_assert_int_ge(number_after(read_file("a.txt"), "starved: "), 65);
    jvm_finish(jvm);
}
END_TEST

START_TEST(workers_named_after_their_tasks_stay_one_pool)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "States.renameWhileBusy s-worker 4 %s", _i ? "outside-" : "s-task-");
    record_for(jvm, "filter=^s-", 2000);
    const char *summary = read_file("a.txt");
    const char *row = strstr(summary, "\ns-worker-*");
    ck_assert_msg(row, "%s", summary);
    /* These workers are never idle and have no executor, so nothing shows that they are busy outside. */
    const char *count = _i ? strstr(row, "idle time, ") : row;
    ck_assert_msg(count, "%s", summary);
    char *rest = NULL;
    double size = strtod(count + strlen(_i ? "idle time, " : "\ns-worker-*"), &rest);
    /* A thread that is outside the filter at the start is not known until its task ends. */
    ck_assert_msg(size >= 3.8 && size <= 4 && (_i || strtod(rest, NULL) == size), "%s", summary);
    expect_in(summary, _i ? "more left the filter" : "States.lambda$renameWhileBusy");
    const char *task_name = strstr(summary, "s-task-");
    const char *slowest = strstr(summary, "\nSLOWEST REQUESTS"); /* each of those names its thread */
    ck_assert_msg(!task_name || (slowest && task_name > slowest), "%s", summary);
    if (!_i)
        ck_assert_int_gt(
            ticks_labelled(labels_read("a.pb.gz"), "thread_pool:[s-task-", "thread_home:[s-worker-*]"), 0);
    jvm_finish(jvm);
}
END_TEST

Suite *states_suite(void)
{
    Suite *suite = suite_create("states");
    add_exclusive_test(suite, each_thread_has_its_state, 2);
    add_exclusive_test(suite, a_collection_pauses_only_those_who_run, 1);
    add_test(suite, a_starved_pool_is_called_so);
    add_loop_test(suite, workers_named_after_their_tasks_stay_one_pool, 2);
    return suite;
}
