/* What each I/O wait is on, however the JVM lays out its frames and objects. */
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "tests/jvm/harness/labels.h"
#include "tests/jvm/suites.h"

#define OPTIONS "filter=^w-,interval=5ms,file=a.pb.gz,file=a.txt"
#define COMPILED                                                                       \
    "-Xcomp -XX:CompileCommand=quiet '-XX:CompileCommand=compileonly,sun/nio/ch/*.*' " \
    "'-XX:CompileCommand=compileonly,java/net/*.*' '-XX:CompileCommand=compileonly,java/io/*.*' "
#define MANY_CARRIERS "-Djdk.virtualThreadScheduler.parallelism=32 "

/* A JDK ignores the flags that it does not have. */
static struct jvm *launch_with(const char *flags)
{
    return jvm_launch((struct launch){
        .flags = text_of("-Xmx256m -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockExperimentalVMOptions "
                         "-XX:-PrintWarnings -Xlog:disable %s",
                         flags)});
}

/* One word of an answer of Peers.java. */
struct wait {
    const char *pool; /* as a label */
    const char *peer; /* "" for none */
    bool accepted;
};

static bool next_wait(char **words, struct wait *wait)
{
    char *peer = strsep(words, " ");
    if (!peer || !*peer)
        return false;
    wait->pool = text_of("thread_pool:[%s]", strsep(&peer, "="));
    wait->accepted = *peer == '+';
    wait->peer = wait->accepted ? peer + 1 : peer;
    return true;
}

static int64_t waiting_ticks(const char *raw, const char *pool)
{
    return ticks_labelled(raw, pool, "thread_state:[io]") +
           ticks_labelled(raw, pool, "thread_state:[pinned]");
}

static const char *record(struct jvm *jvm, const char *options)
{
    attach(jvm, OPTIONS "%s", options);
    let_time_pass(100 * NS_PER_MS);
    attach(jvm, "stop");
    return labels_read("a.pb.gz");
}

/* Records again until every thread has spent a whole recording in its wait. */
static const char *record_when_stuck(struct jvm *jvm, const char *waits, const char *options)
{
    int64_t deadline_ns = monotonic_ns() + 60 * NS_PER_S;
    for (;;) {
        const char *raw = record(jvm, options);
        struct wait wait;
        bool is_stuck = true;
        for (char *words = text_of("%s", waits); is_stuck && next_wait(&words, &wait);) {
            int64_t ticks = ticks_labelled(raw, wait.pool, NULL);
            is_stuck = ticks > 0 && waiting_ticks(raw, wait.pool) == ticks;
        }
        if (is_stuck)
            return raw;
        ck_assert_msg(monotonic_ns() < deadline_ns, "%s does not stay in its wait", wait.pool);
    }
}

static void expect_peers(const char *raw, const char *waits)
{
    struct wait wait;
    for (char *words = text_of("%s", waits); next_wait(&words, &wait);) {
        int64_t ticks = waiting_ticks(raw, wait.pool);
        ck_assert_msg(ticks > 0, "%s has no ticks", wait.pool);
        int64_t right = ticks - ticks_labelled(raw, wait.pool, " peer:[");
        if (*wait.peer)
            right = ticks_labelled(raw, wait.pool, text_of(" peer:[%s]", wait.peer));
        ck_assert_msg(right == ticks, "%s has the peer \"%s\" in %ld of %ld ticks", wait.pool, wait.peer,
                      right, ticks);
        ck_assert_msg(ticks_labelled(raw, wait.pool, "peer_accepted:[true]") == (wait.accepted ? ticks : 0),
                      "%s has the wrong direction", wait.pool);
    }
}

/* qemu-user has no SO_PEERNAME, and shows its own calls in /proc/self/task/TID/syscall. */
static bool is_hidden_by_emulator(const char *method)
{
    return test_env.is_emulated && strstr("connects library open reusedInLibrary", method);
}

/* Starts the waits of those methods of Peers.java. */
static const char *stick(struct jvm *jvm, const char *methods)
{
    const char *waits = "";
    char *rest = text_of("%s", methods);
    for (const char *method; (method = strsep(&rest, " "));)
        if (!is_hidden_by_emulator(method))
            waits = text_of("%s%s", waits, jvm_call(jvm, "Peers.%s", method));
    return waits;
}

static const char *stick_in_jdk(struct jvm *jvm)
{
    const char *unix_sockets = test_env.jdk_version >= 16 ? " unixSockets" : "";
    return stick(jvm, text_of("sockets misleadingPorts connects ipv6 datagrams files%s", unix_sockets));
}

static const char *const layouts[] = {
    "-Xint -XX:+UseG1GC",
    COMPILED
    "-XX:TieredStopAtLevel=1 -XX:+UseParallelGC -XX:-UseCompressedOops -Djava.net.preferIPv4Stack=true",
    "-XX:+UseZGC -XX:+ZGenerational -XX:ZFragmentationLimit=0",
    "-XX:+UseShenandoahGC -XX:+UseCompactObjectHeaders",
};

START_TEST(each_kind_of_wait_has_its_peer_after_objects_have_moved)
{
    struct jvm *jvm = launch_with(layouts[_i]);
    const char *waits = stick_in_jdk(jvm);
    waits = text_of("%s%s", waits, stick(jvm, "library open reusedDescriptor reusedInLibrary"));
    jvm_call(jvm, "States.collect 2");
    expect_peers(record_when_stuck(jvm, waits, ""), waits);
    expect_not_in(read_file("a.txt"), "have no peer");
    if (_i == 0)
        expect_peers(record_when_stuck(jvm, waits, ",native"), waits);
    jvm_finish(jvm);
}
END_TEST

/* On another CPU, the clocks tell this only after some seconds, or minutes. */
START_TEST(a_connection_that_is_newer_than_a_librarys_read_is_not_its_peer)
{
    if (!file_exists("/proc/self/sched")) {
        skip_test("/proc/self/sched");
        return;
    }
    struct jvm *jvm = jvm_launch((struct launch){.wrapper = text_of("taskset -c %d", sched_getcpu())});
    const char *waits = stick(jvm, "library reusedBySilentConnection");
    expect_peers(record_when_stuck(jvm, waits, ""), waits);
    jvm_finish(jvm);
}
END_TEST

/* Such a process may not read its own /proc/self/task/TID/syscall, so only the frames can tell. */
START_TEST(a_process_that_is_not_dumpable_lacks_only_the_peers_of_libraries)
{
    struct jvm *jvm = launch_with(layouts[_i]);
    const char *waits = stick_in_jdk(jvm);
    record_when_stuck(jvm, waits, "");
    if (_i == 0)
        expect_not_in(read_file("a.txt"), "its peer is inferred");
    record_when_stuck(jvm, text_of("%s%s", waits, stick(jvm, "library")), "");
    expect_in(read_file("a.txt"), "its peer is inferred");
    jvm_call(jvm, "States.collect 2");
    attach(jvm, "filter=^hidden-,interval=5ms,file=b.pb.gz,file=b.txt");
    ck_assert_str_eq(jvm_call(jvm, "Peers.hideFor 500"), "true");
    attach(jvm, "stop");
    const char *raw = run("go tool pprof -raw b.pb.gz | sed 's/\\[hidden-/[w-/'");
    expect_peers(raw, text_of("%sw-library= w-library-poll=", waits));
    expect_in(read_file("b.txt"), "note: waits in native libraries have no peer");
    jvm_finish(jvm);
}
END_TEST

/* gVisor has no /proc/self/task/TID/syscall, does not mark accepted sockets, and has coarse CPU clocks. */
START_TEST(sockets_have_their_peers_under_gvisor)
{
    const char *gvisor = "runsc --root runsc --network=none --ignore-cgroups do --force-overlay=false";
    if (strcmp(run("sh -c '%s true && printf yes; true'", gvisor), "yes") != 0) {
        skip_test("root and gVisor's runsc");
        return;
    }
    struct jvm *jvm = jvm_launch((struct launch){
        .agent = OPTIONS, .wrapper = text_of("%s --cwd '%s'", gvisor, get_current_dir_name())});
    const char *waits = stick(jvm, "sockets");
    jvm_call(jvm, "Peers.awaitSockets");
    let_time_pass(500 * NS_PER_MS);
    jvm_finish(jvm);
    expect_not_in(read_file("a.txt"), "have no peer");
    const char *raw = labels_read("a.pb.gz");
    struct wait wait;
    for (char *words = text_of("%s", waits); next_wait(&words, &wait);) {
        int64_t right = ticks_labelled(raw, wait.pool, text_of(" peer:[%s]", wait.peer));
        ck_assert_msg(right > 0, "%s never has its peer", wait.pool);
        ck_assert_int_eq(
            ticks_labelled(raw, wait.pool, " peer:[") - ticks_labelled(raw, wait.pool, " peer:[/"), right);
        ck_assert_int_eq(ticks_labelled(raw, wait.pool, "peer_accepted:"), wait.accepted ? right : 0);
    }
}
END_TEST

static const struct {
    const char *threads;
    const char *flags;
} virtual_cases[] = {
    {"unmounted", "-Xint"},
    {"unmounted", COMPILED "-XX:TieredStopAtLevel=1 -XX:+UseZGC"},
    {"pinned", "-Xint"},
    {"pinned", COMPILED "-XX:TieredStopAtLevel=1"},
};

START_TEST(virtual_threads_have_their_peers)
{
    struct jvm *jvm = launch_with(text_of(MANY_CARRIERS "%s", virtual_cases[_i].flags));
    jvm_call(jvm, "VirtualPeers.%s", virtual_cases[_i].threads);
    const char *waits = stick_in_jdk(jvm);
    waits = text_of("%s%s", waits, stick(jvm, "library"));
    jvm_call(jvm, "States.collect 2");
    expect_peers(record_when_stuck(jvm, waits, ""), waits);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_lock_owner_has_its_peer)
{
    struct jvm *jvm = launch_with("");
    if (_i)
        jvm_call(jvm, "VirtualPeers.unmounted");
    const char *label = text_of("lock_owner_peer:[%s]", jvm_call(jvm, "Peers.holdLock"));
    int64_t deadline_ns = monotonic_ns() + 60 * NS_PER_S;
    while (ticks_labelled(record(jvm, ""), "thread_pool:[w-waiter]", label) == 0)
        ck_assert_msg(monotonic_ns() < deadline_ns, "no tick has %s", label);
    expect_label(record(jvm, ""), "w-waiter", label, 1);
    jvm_finish(jvm);
}
END_TEST

static void expect_only_peer(const char *raw, const char *pool, const char *peer)
{
    pool = text_of("thread_pool:[%s]", pool);
    int64_t right = ticks_labelled(raw, pool, text_of(" peer:[%s]", peer));
    ck_assert_msg(right > 0, "%s never has its peer", pool);
    ck_assert_int_eq(ticks_labelled(raw, pool, " peer:["), right);
}

START_TEST(a_reused_descriptor_never_gives_another_threads_peer)
{
    struct jvm *jvm = launch_with(text_of("-Xmn8m %s", _i % 2 ? "-XX:+UseZGC" : "-XX:+UseG1GC"));
    if (_i >= 2)
        jvm_call(jvm, "VirtualPeers.unmounted");
    const char *addresses = jvm_call(jvm, "TwoPeers.churn 4");
    attach(jvm, "filter=^w-,interval=1ms,file=a.pb.gz");
    let_time_pass(NS_PER_S * test_env.scale);
    attach(jvm, "stop");
    const char *raw = labels_read("a.pb.gz");
    expect_only_peer(raw, "w-first", text_of("127.0.0.1:%ld", next_number(&addresses)));
    expect_only_peer(raw, "w-second", text_of("127.0.0.1:%ld", next_number(&addresses)));
    jvm_finish(jvm);
}
END_TEST

/* The label covers only the time for which a thread is blocked, and its clock also the time until it gets a
 * CPU again. So we compare the peers' shares of the labelled time. */
static void expect_split(struct jvm *jvm, const char *connections)
{
    jvm_call(jvm, "TwoPeers.add 32 %s", connections);
    attach(jvm, WINDOW_OPTIONS ",file=a.pb.gz");
    const struct folded *profile = window_run(jvm, 3000);
    const char *raw = labels_read("a.pb.gz");
    const char *truth = jvm_call(jvm, "TwoPeers.truth");
    double ticks[2];
    double spent_ns[2];
    for (int i = 0; i < 2; i++) {
        ticks[i] = (double)ticks_labelled(raw, text_of(" peer:[127.0.0.1:%ld]", next_number(&truth)), NULL);
        spent_ns[i] = (double)next_number(&truth);
    }
    double error = 100 * (ticks[0] / (ticks[0] + ticks[1]) - spent_ns[0] / (spent_ns[0] + spent_ns[1]));
    const char *io = "thread_state:[io]";
    double labelled =
        100 * (double)ticks_labelled(raw, io, " peer:[") / (double)ticks_labelled(raw, io, NULL);
    printf("  the slow peer's share is off by %+.2f points; %.1f%% of the I/O has a peer\n", error, labelled);
    fflush(stdout);
    expect_share_error(profile, error, 2);
    ck_assert_double_ge(labelled, 98);
    jvm_finish(jvm);
}

START_TEST(one_line_that_reads_from_two_peers_is_split)
{
    expect_split(launch_with("-Xbatch"), _i ? "reconnect" : "keep");
}
END_TEST

START_TEST(the_same_line_is_split_on_virtual_threads)
{
    struct jvm *jvm = launch_with("-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=2000");
    jvm_call(jvm, "VirtualPeers.unmounted");
    expect_split(jvm, "reconnect");
}
END_TEST

Suite *peers_suite(void)
{
    Suite *suite = suite_create("peers");
    add_loop_test(suite, each_kind_of_wait_has_its_peer_after_objects_have_moved, COUNT_OF(layouts));
    add_loop_test(suite, a_process_that_is_not_dumpable_lacks_only_the_peers_of_libraries,
                  test_env.jdk_version >= 17 ? 3 : 2);
    add_test(suite, a_connection_that_is_newer_than_a_librarys_read_is_not_its_peer);
    add_test(suite, sockets_have_their_peers_under_gvisor);
    add_loop_test(suite, a_reused_descriptor_never_gives_another_threads_peer,
                  test_env.jdk_version >= 21 ? 4 : 2);
    add_loop_test(suite, a_lock_owner_has_its_peer, test_env.jdk_version >= 21 ? 2 : 1);
    add_exclusive_test(suite, one_line_that_reads_from_two_peers_is_split, 2);
    if (test_env.jdk_version >= 21) {
        add_loop_test(suite, virtual_threads_have_their_peers, COUNT_OF(virtual_cases));
        add_exclusive_test(suite, the_same_line_is_split_on_virtual_threads, 1);
    }
    return suite;
}
