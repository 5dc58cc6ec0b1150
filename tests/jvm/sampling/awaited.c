/* Who is awaited: the runner of a future's task, a joined thread, readers, and the holders of connections. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/jvm/harness/labels.h"
#include "tests/jvm/suites.h"

/* A JDK ignores the flags that it does not have. */
static const char *const configurations[] = {
    "-XX:+UseG1GC -XX:-TieredCompilation",
    "-XX:+UseSerialGC -XX:+UseCompactObjectHeaders -XX:HeapBaseMinAddress=40g -XX:TieredStopAtLevel=1",
    "-XX:+UseShenandoahGC -XX:-UseCompressedOops -Xint",
    "-XX:+UseZGC -XX:ZFragmentationLimit=0",
};

enum { MIN_TICKS = 200 };

static struct jvm *launch_with(const char *flags)
{
    return jvm_launch((struct launch){
        .flags = text_of("-Xmx256m -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockExperimentalVMOptions "
                         "-XX:-PrintWarnings -Xlog:disable -XX:CompileCommand=quiet "
                         "-XX:CompileCommand=dontinline,Awaited::stay %s",
                         flags)});
}

static void start_recording(struct jvm *jvm)
{
    attach(jvm, "filter=^w-,interval=1ms,file=a.pb.gz,file=a.txt");
    let_time_pass(250 * NS_PER_MS);
    attach(jvm, "dump");
}

/* The first hops of a waiter's chains in the latest dump, in the form that ticks_labelled reads. Real locks,
 * as in class loading, are left out. */
static const char *hops_of(const char *waiter)
{
    run("%s/wallprof report a.pb.gz --filter '^w-%s$' -o a.json", test_env.build, waiter);
    return run(
        "jq -r '.causes[] | .samples as $all | .waits_for[] | select(.kind != \"lock\" and .pool != null) | "
        "($all * .cause_percent / 100 | round), "
        "\"owner:[\\(.pool)] others:\\(.has_other_pools) \\(.kind) \\(.state) inferred:\\(.inferred) "
        "of:\\(.held_of) in \\(.where)\"' a.json");
}

static const char *later_hops_of(struct jvm *jvm, const char *waiter, int64_t deadline_ns)
{
    ck_assert_msg(monotonic_ns() < deadline_ns, "w-%s waits for %s", waiter, hops_of(waiter));
    let_time_pass(250 * NS_PER_MS);
    attach(jvm, "dump");
    return hops_of(waiter);
}

/* Records until MIN_TICKS of the waiter's hops have that text. */
static const char *await_hops(struct jvm *jvm, const char *waiter, const char *text)
{
    int64_t deadline_ns = monotonic_ns() + 30 * NS_PER_S;
    const char *hops = hops_of(waiter);
    while (ticks_labelled(hops, text, NULL) < MIN_TICKS)
        hops = later_hops_of(jvm, waiter, deadline_ns);
    return hops;
}

/* "w-NAME" must wait for "NAME" alone. */
static void expect_namesake(const char *hops, const char *name)
{
    ck_assert_msg(count_in(hops, text_of("owner:[%s] others:false", name)) == count_in(hops, "owner:"),
                  "w-%s waits for %s", name, hops);
}

/* The owners are drawn at random, so this goes on recording until the share is within 5 points. One draw for
 * each thread, instead of each connection, would give two thirds. */
static void await_three_of_four(struct jvm *jvm, const char *waiter, const char *many, const char *one)
{
    int64_t deadline_ns = monotonic_ns() + 30 * NS_PER_S;
    const char *hops = await_hops(jvm, waiter, "of:4");
    while (true) {
        int64_t of_many = ticks_labelled(hops, text_of("owner:[%s]", many), NULL);
        int64_t all = ticks_labelled(hops, "owner:", NULL);
        expect_not_in(hops, "others:true");
        ck_assert_int_eq(of_many + ticks_labelled(hops, text_of("owner:[%s]", one), NULL), all);
        if (100 * of_many > 70 * all && 100 * of_many < 80 * all)
            return;
        hops = later_hops_of(jvm, waiter, deadline_ns);
    }
}

static const struct {
    const char *name;
    const char *hop;
} standing_waits[] = {
    {"future", "task sleeping inferred:false"},    {"joined", "thread sleeping inferred:false"},
    {"linked", "queued unknown inferred:false"},   {"array", "queued unknown inferred:false"},
    {"stealing", "queued unknown inferred:false"}, {"supply", "task sleeping inferred:true"},
    {"run", "task sleeping inferred:true"},        {"stage", "task sleeping inferred:true"},
    {"source", "task sleeping inferred:true"},     {"forked", "task sleeping inferred:true"},
    {"wrapped", "queued unknown inferred:true"},
};

START_TEST(each_wait_leads_to_its_own_thread_and_to_no_decoy)
{
    struct jvm *jvm = launch_with(text_of("-Xbatch %s", configurations[_i]));
    jvm_call(jvm, "Awaited.warmUp");
    jvm_call(jvm, "Awaited.standStill");
    jvm_call(jvm, "States.collect 2");
    start_recording(jvm);
    await_three_of_four(jvm, "writer", "later", "first");
    for (int i = 0; i < COUNT_OF(standing_waits); i++) {
        const char *name = standing_waits[i].name;
        expect_namesake(await_hops(jvm, name, standing_waits[i].hop), name);
    }
    expect_not_in(hops_of("nobody"), "owner:");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_task_that_runs_java_code_is_found_without_a_signal)
{
    struct jvm *jvm = launch_with("");
    if (_i)
        jvm_call(jvm, "Awaited.warmUp");
    jvm_call(jvm, "Awaited.awaitSpinningTask");
    start_recording(jvm);
    expect_namesake(await_hops(jvm, "spinning", "task running"), "spinning");
    expect_in(attach(jvm, "status"), "signals: 0\n");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_runner_is_never_shown_in_its_next_task)
{
    static const char *const names[] = {"future", "supply", "forked"};
    struct jvm *jvm = launch_with("");
    jvm_call(jvm, "Awaited.alternate");
    start_recording(jvm);
    for (int i = 0; i < COUNT_OF(names); i++) {
        const char *hops = await_hops(jvm, names[i], "task sleeping");
        expect_namesake(hops, names[i]);
        expect_not_in(hops, "waiting");
    }
    jvm_finish(jvm);
}
END_TEST

START_TEST(virtual_threads_await_and_are_awaited)
{
    struct jvm *jvm = launch_with(text_of("--enable-preview -Xbatch %s", configurations[_i]));
    jvm_call(jvm, "Awaited.warmUp");
    jvm_call(jvm, "VirtualAwaited.standStill");
    jvm_call(jvm, "VirtualAwaited.useVirtualThreads");
    jvm_call(jvm, "Borrowers.standStill");
    jvm_call(jvm, "States.collect 2");
    start_recording(jvm);
    await_three_of_four(jvm, "hikari", "hikari-many", "hikari-one");
    expect_namesake(await_hops(jvm, "supply", "task sleeping inferred:true"), "supply");
    expect_namesake(await_hops(jvm, "joined", "thread sleeping inferred:false"), "joined");
    expect_namesake(await_hops(jvm, "future", "task sleeping"), "future");
    expect_namesake(await_hops(jvm, "scope", "task sleeping"), "scope");
    jvm_finish(jvm);
}
END_TEST

START_TEST(the_holders_of_connections_are_found_and_no_decoy)
{
    struct jvm *jvm = launch_with(configurations[_i]);
    jvm_call(jvm, "Borrowers.standStill");
    jvm_call(jvm, "States.collect 2");
    start_recording(jvm);
    await_three_of_four(jvm, "hikari", "hikari-many", "hikari-one");
    await_three_of_four(jvm, "dbcp", "dbcp-many", "dbcp-one");
    expect_not_in(read_file("a.txt"), "not as expected");
    jvm_finish(jvm);
}
END_TEST

START_TEST(holders_are_found_after_escape_analysis)
{
    struct jvm *jvm = launch_with(
        "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=1000 "
        "'-XX:CompileCommand=compileonly,Borrowers::use*' '-XX:CompileCommand=compileonly,com.zaxxer.*::*' "
        "'-XX:CompileCommand=inline,com.zaxxer.*::*Connection' "
        "-XX:CompileCommand=dontinline,Borrowers::stayIf");
    jvm_call(jvm, "Borrowers.standStillInHotCode");
    start_recording(jvm);
    await_three_of_four(jvm, "hot", "hot-many", "hot-one");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_pool_with_other_fields_gets_a_note_and_spoils_no_other)
{
    struct jvm *jvm = launch_with("");
    jvm_call(jvm, "Borrowers.addStrangeHolder");
    jvm_call(jvm, "Borrowers.standStill");
    start_recording(jvm);
    await_hops(jvm, "hikari", "connection sleeping inferred:true");
    int64_t deadline_ns = monotonic_ns() + 30 * NS_PER_S;
    while (!strstr(read_file("a.txt"), "note: some holders of HikariCP's connections are missing"))
        later_hops_of(jvm, "leaked", deadline_ns);
    expect_not_in(hops_of("leaked"), "owner:");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_holder_is_never_shown_after_it_has_closed_its_connection)
{
    struct jvm *jvm = launch_with("");
    jvm_call(jvm, "Borrowers.alternate");
    start_recording(jvm);
    expect_not_in(await_hops(jvm, "hikari", "connection sleeping"), "Threads.parkUntil");
    expect_not_in(await_hops(jvm, "dbcp", "connection sleeping"), "Threads.parkUntil");
    jvm_finish(jvm);
}
END_TEST

struct held {
    double quick_ns, slow_ns, clock_ns;
};

static struct held read_held(struct jvm *jvm)
{
    const char *truth = jvm_call(jvm, "Borrowers.heldNs");
    struct held held = {.quick_ns = (double)next_number(&truth)};
    held.slow_ns = (double)next_number(&truth);
    held.clock_ns = (double)next_number(&truth);
    return held;
}

static double percent_held_by(const char *pool)
{
    return strtod(
        run("jq '.causes[0].waits_for | map(select(.pool == \"%s\") | .cause_percent) | add' a.json", pool),
        NULL);
}

static bool has_share(const char *pool, double true_share)
{
    return fabs(percent_held_by(pool) / 100 - true_share) < 0.04;
}

/* The holders change faster than all threads can be asked. This goes on recording until the shares are right,
 * which a bias towards long holds, or towards the connections that have a holder, would prevent. */
START_TEST(holders_that_change_quickly_have_their_shares_and_a_leak_has_its_own)
{
    struct jvm *jvm = launch_with("-Xss256k");
    jvm_call(jvm, "Borrowers.churn");
    struct held first = read_held(jvm);
    attach(jvm, "filter=^w-,interval=2ms,file=a.json");
    int64_t deadline_ns = monotonic_ns() + 60 * NS_PER_S;
    for (bool is_right = false; !is_right;) {
        let_time_pass(NS_PER_S);
        attach(jvm, "dump");
        struct held now = read_held(jvm);
        double quick_ns = now.quick_ns - first.quick_ns;
        double slow_ns = now.slow_ns - first.slow_ns;
        double all_ns = 4 * (now.clock_ns - first.clock_ns); /* the pool has four connections */
        is_right = has_share("quick", quick_ns / all_ns) && has_share("slow", slow_ns / all_ns);
        ck_assert_msg(is_right || monotonic_ns() < deadline_ns, "quick has %.2f and slow %.2f, but: %s",
                      quick_ns / all_ns, slow_ns / all_ns,
                      run("jq -c '.causes[0].waits_for[] | [.pool, .cause_percent]' a.json"));
    }
    jvm_finish(jvm);
}
END_TEST

Suite *awaited_suite(void)
{
    Suite *suite = suite_create("awaited");
    /* The experimental ZGC of JDK 11 has other forwarding tables. */
    int count = COUNT_OF(configurations) - (test_env.jdk_version == 11);
    add_loop_test(suite, each_wait_leads_to_its_own_thread_and_to_no_decoy, count);
    add_loop_test(suite, a_task_that_runs_java_code_is_found_without_a_signal, 2);
    add_test(suite, a_runner_is_never_shown_in_its_next_task);
    add_loop_test(suite, the_holders_of_connections_are_found_and_no_decoy, count);
    add_test(suite, holders_are_found_after_escape_analysis);
    add_test(suite, a_pool_with_other_fields_gets_a_note_and_spoils_no_other);
    add_test(suite, a_holder_is_never_shown_after_it_has_closed_its_connection);
    add_test(suite, holders_that_change_quickly_have_their_shares_and_a_leak_has_its_own);
    if (test_env.jdk_version >= 21)
        add_loop_test(suite, virtual_threads_await_and_are_awaited, count);
    return suite;
}
