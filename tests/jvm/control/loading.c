/* The ways to start, ask and end a recording. */
#include <glob.h>
#include <string.h>

#include "tests/jvm/suites.h"

static void expect_one_file_like(const char *pattern)
{
    glob_t found;
    ck_assert_msg(glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1, "no one file like %s", pattern);
    globfree(&found);
}

START_TEST(launch_writes_every_file_at_exit)
{
    struct jvm *jvm = jvm_launch((struct launch){
        .agent = "filter=^web-,interval=2ms,file=a.collapsed,file=b-%p.folded,file=c.pb.gz",
        .flags = "-Xcheck:jni",
    });
    jvm_call(jvm, "Pools.park web 3");
    struct moment start = jvm->last;
    let_time_pass(200 * NS_PER_MS);
    jvm_finish(jvm);

    struct folded *profile = folded_read("a.collapsed", 2);
    expect_owners(profile, "[web-*]");
    expect_time(profile, "web-*", 3, time_between(start, jvm->last));
    ck_assert_str_eq(read_file("a.collapsed"), read_file(text_of("b-%d.folded", jvm->child.pid)));
    expect_in(run("go tool pprof -traces c.pb.gz"), "Threads.parkForever");
    expect_in(jvm_stderr(), "wallprof: recording 0 of ");
    ck_assert_int_eq(count_in(jvm_stderr(), "wrote "), 3);
    ck_assert_int_eq(count_in(jvm_stderr(), "\n"), 4);
}
END_TEST

START_TEST(no_options_profile_every_thread)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = ""});
    let_time_pass(100 * NS_PER_MS);
    jvm_finish(jvm);

    expect_one_file_like(text_of("wallprof-%d-2*-*.pb.gz", jvm->child.pid));
    char *pools = run("go tool pprof -tags wallprof-*.pb.gz");
    expect_in(pools, ": main\n");
    expect_in(pools, ": Reference Handler\n"); /* these three have no usable start event */
    expect_in(pools, ": Finalizer\n");
    expect_in(pools, ": Signal Dispatcher\n");
    expect_not_in(pools, "wallprof");
}
END_TEST

static char *attach_by_jattach(struct jvm *jvm, const char *options)
{
    return attach(jvm, "%s", options);
}

static void record_twice(char *(*request)(struct jvm *jvm, const char *options))
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-Xcheck:jni"});
    jvm_call(jvm, "Pools.park web 3");
    jvm_call(jvm, "Pools.park db 2");
    jvm_call(jvm, "Pools.park other 60"); /* more than -Xcheck:jni allows as local references unasked */

    char *answer = request(jvm, "start,filter=^web-,file=web.collapsed");
    struct moment start = jvm->last;
    expect_in(answer, "recording 3 of ");
    expect_in(answer, " threads every 10 ms");
    answer = request(jvm, "status");
    expect_in(answer, "state: recording\n");
    expect_in(answer, "filter=^web-");
    expect_in(answer, "threads: 3 matching of ");
    let_time_pass(200 * NS_PER_MS);

    expect_in(request(jvm, "dump,file=early.out,format=collapsed"), "early.out");
    expect_time(folded_read("early.out", 10), "web-*", 3, time_between(start, jvm->last));
    ck_assert(!file_exists("web.collapsed"));
    let_time_pass(200 * NS_PER_MS);
    expect_in(request(jvm, "stop"), "wrote ");
    expect_owners(folded_read("web.collapsed", 10), "[web-*]");
    expect_time(folded_read("web.collapsed", 10), "web-*", 3, time_between(start, jvm->last));

    expect_in(request(jvm, "filter=^db-\\d{1,3}$,interval=2ms,file=db.collapsed"), "recording 2 of ");
    start = jvm->last;
    let_time_pass(100 * NS_PER_MS);
    jvm_finish(jvm);
    expect_owners(folded_read("db.collapsed", 2), "[db-*]");
    expect_time(folded_read("db.collapsed", 2), "db-*", 2, time_between(start, jvm->last));
}

START_TEST(jattach_records_twice)
{
    record_twice(attach_by_jattach);
}
END_TEST

START_TEST(jcmd_records_twice)
{
    record_twice(attach_by_jcmd);
}
END_TEST

START_TEST(duration_ends_the_recording)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "filter=^main$,duration=300ms,file=launch.folded"});
    await_file("launch.folded");
    struct range length = {300 * NS_PER_MS, 300 * NS_PER_MS};
    expect_time(folded_read("launch.folded", 10), "main", 1, length);
    expect_in(attach(jvm, "status"), "state: idle");

    attach(jvm, "filter=^main$,interval=1ms,duration=300ms,file=attach.folded");
    await_file("attach.folded");
    expect_time(folded_read("attach.folded", 1), "main", 1, length);
    run("rm launch.folded attach.folded");
    jvm_finish(jvm);
    ck_assert(!file_exists("launch.folded") && !file_exists("attach.folded"));
}
END_TEST

START_TEST(answers_go_to_the_log_without_reply)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "file=a.collapsed,log=messages"});
    ck_assert_int_eq(attach_without_reply(jvm, "status"), 0);
    expect_in(read_file("messages"), "wallprof: state: recording");
    ck_assert_int_ne(attach_without_reply(jvm, "stpo"), 0);
    expect_in(read_file("messages"), "wallprof: error: ");
    jvm_finish(jvm);
    expect_in(read_file("messages"), "wallprof: wrote ");
    ck_assert_str_eq(jvm_stderr(), "");
}
END_TEST

START_TEST(a_copy_of_the_library_controls_the_same_recording)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "filter=^main$,file=a.collapsed"});
    struct moment start = jvm->last;
    run("cp '%s' copy.so", test_env.library);
    jvm->library = text_of("/proc/%d/cwd/copy.so", jvm->child.pid);

    expect_in(attach(jvm, "status"), "state: recording");
    attach_refused(jvm, "start");
    let_time_pass(100 * NS_PER_MS);
    attach(jvm, "stop");
    expect_time(folded_read("a.collapsed", 10), "main", 1, time_between(start, jvm->last));
    jvm->library = test_env.library;
    expect_in(attach(jvm, "status"), "state: idle");
    jvm_finish(jvm);
}
END_TEST

START_TEST(the_library_stands_alone)
{
    ck_assert_str_eq(run("nm -D --defined-only -j '%s' | grep -v ^Agent_On | wc -l", test_env.library),
                     "0\n");
    char *symbols = run("nm -D --defined-only -j '%s'", test_env.library);
    expect_in(symbols, "Agent_OnLoad\n");
    expect_in(symbols, "Agent_OnAttach\n");

    /* Before glibc 2.34, libdl and libpthread are libc's own separate files. */
    char *needed = run("objdump -p '%s' | grep NEEDED", test_env.library);
    ck_assert_msg(count_in(needed, "NEEDED") == count_in(needed, " libc.so") + count_in(needed, " ld-linux") +
                                                    count_in(needed, " libdl.so") +
                                                    count_in(needed, " libpthread.so"),
                  "the library needs more than libc:\n%s", needed);
}
END_TEST

/* An exiting JVM would wait for the agent's thread. */
START_TEST(our_thread_leaves_after_a_stop)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "file=a.collapsed"});
    ck_assert_str_eq(jvm_call(jvm, "Nuisances.hasThread wallprof"), "true");
    attach(jvm, "stop");
    while (*jvm_call(jvm, "Nuisances.hasThread wallprof") == 't')
        let_time_pass(NS_PER_MS);
    jvm_finish(jvm);
}
END_TEST

static char *agent_flag(const char *options)
{
    return text_of("-agentpath:%s=%s", test_env.library, options);
}

START_TEST(the_agent_is_given_several_times)
{
    const char *web = "filter=^web-,interval=2ms,file=a.collapsed";
    struct jvm *jvm = jvm_launch((struct launch){
        .agent = web,
        .flags = text_of("%s %s %s", agent_flag(web), agent_flag("filter=^db-,file=a.collapsed,log=log"),
                         agent_flag("filter=^other-,file=a.collapsed,log=unused"))});
    jvm_call(jvm, "Pools.park web 1");
    jvm_call(jvm, "Pools.park db 1");
    jvm_call(jvm, "Pools.park other 1");
    expect_in(attach(jvm, "status"), "other recordings: default-2, default-3\n");
    let_time_pass(100 * NS_PER_MS);
    jvm_finish(jvm);
    expect_owners(folded_read("a.collapsed", 2), "[web-*]");
    expect_owners(folded_read(text_of("a-%d.collapsed", jvm->child.pid), 10), "[db-*]");
    expect_owners(folded_read(text_of("a-%d-2.collapsed", jvm->child.pid), 10), "[other-*]");
    ck_assert_int_eq(count_in(read_file("log"), "wrote "), 3);
}
END_TEST

START_TEST(other_jvms_with_the_same_options_keep_a_profile)
{
    const char *options = agent_flag("filter=^main$,interval=1ms,duration=50ms,file=out/a.collapsed");
    const char *environment = text_of("env JAVA_TOOL_OPTIONS=%s", options);
    const char *java = text_of("%s/bin/java", test_env.jdk);
    run("mkdir out elsewhere");
    struct jvm *jvm = jvm_launch((struct launch){.wrapper = environment});
    await_file("out/a.collapsed");
    run("sh -c 'echo parent >out/a.collapsed'");

    ck_assert_int_eq(jvm_number(jvm, text_of("Children.run %s .", java)), 0);
    expect_one_file_like("out/a-*.collapsed");
    ck_assert_int_eq(jvm_number(jvm, text_of("Children.run %s elsewhere", java)), 0);
    expect_in(jvm_stderr(), "inherited the agent from its parent, and is not recorded: cannot write out/");
    expect_in(run("%s '%s' -version", environment, java), "wrote out/a-"); /* as jcmd in the same container */
    ck_assert_str_eq(read_file("out/a.collapsed"), "parent\n");

    jvm_finish(jvm);
    expect_in(run("%s '%s' -version", environment, java), "wrote out/a.collapsed"); /* a restart */
}
END_TEST

Suite *loading_suite(void)
{
    Suite *suite = suite_create("loading");
    add_test(suite, launch_writes_every_file_at_exit);
    add_test(suite, no_options_profile_every_thread);
    add_test(suite, the_agent_is_given_several_times);
    add_test(suite, other_jvms_with_the_same_options_keep_a_profile);
    add_test(suite, jattach_records_twice);
    if (test_env.jdk_version >= 11)
        add_test(suite, jcmd_records_twice);
    add_test(suite, duration_ends_the_recording);
    add_test(suite, answers_go_to_the_log_without_reply);
    add_test(suite, a_copy_of_the_library_controls_the_same_recording);
    add_test(suite, the_library_stands_alone);
    add_test(suite, our_thread_leaves_after_a_stop);
    return suite;
}
