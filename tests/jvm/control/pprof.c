/* What Go's pprof reads in the files of a real JVM. */
#include <inttypes.h>

#include "tests/jvm/suites.h"

static int64_t line_of(const char *file, const char *code)
{
    const char *found = run("grep -nF '%s' '%s/../java-test/%s'", code, test_env.build, file);
    return next_number(&found);
}

START_TEST(pprof_reads_labels_lines_and_comments)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.park web 2");
    attach(jvm, "filter=^web-,threads,interval=2ms,file=a.pb.gz,file=a.collapsed");
    let_time_pass(200 * NS_PER_MS);
    jvm_finish(jvm);

    char *raw = run("go tool pprof -raw a.pb.gz");
    expect_in(raw, "PeriodType: wall nanoseconds\nPeriod: 2000000\nTime: 2");
    expect_in(raw, "Duration: ");
    expect_in(raw, "samples/count wall/nanoseconds");
    expect_in(raw, "thread_name:[web-1] thread_pool:[web-*]");
    expect_in(raw, "thread_name:[web-2] thread_pool:[web-*]");
    expect_in(raw, " java.lang.Thread.run Thread.java:");
    expect_in(raw, text_of(" Threads.parkForever Threads.java:%" PRId64,
                           line_of("support/Threads.java", "LockSupport.park();")));

    char *comments = run("go tool pprof -comments a.pb.gz");
    expect_in(comments, "filter=^web-,threads,interval=2ms");
    expect_in(comments, test_env.jdk_version == 8 ? "25." : text_of("%d", test_env.jdk_version));

    char *top = run("go tool pprof -top -unit=ms -tagfocus=thread_name=web-2 a.pb.gz");
    expect_in(top, "Type: wall");
    ck_assert_int_eq(number_after(top, "accounting for "),
                     2 * ticks_of(folded_read("a.collapsed", 2), "web-2", NULL));
}
END_TEST

START_TEST(hostile_names_break_no_format)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    int count = (int)jvm_number(jvm, "Names.startHostile");
    attach(jvm, "filter=^odd|^$,threads,interval=2ms,file=a.pb.gz,file=a.collapsed");
    struct moment start = jvm->last;
    let_time_pass(100 * NS_PER_MS);
    attach(jvm, "stop");

    struct folded *profile = folded_read("a.collapsed", 2);
    ck_assert_int_eq(owner_count(profile), count);
    for (size_t i = 0; i < profile->count; i++)
        expect_time(profile, profile->lines[i].owner, 1, time_between(start, jvm->last));
    expect_always_in(profile, "odd \U0001F600 caf\u00e9", ";Threads.parkForever;");
    ck_assert_str_eq(run("tr -dc '\\000-\\011\\013-\\037' <a.collapsed"), "");

    /* iconv fails on anything but strict UTF-8, so on the JVM's own forms of NUL and of surrogates. */
    run("go tool pprof -raw -output=raw a.pb.gz");
    run("iconv -f UTF-8 -t UTF-16 -o converted a.collapsed raw");
    ck_assert_str_eq(run("grep -ac 'thread_name:.odd semi;colon' raw"), "1\n");

    char *pools = attach(jvm, "filter=nothing,file=b.collapsed");
    expect_in(pools, "odd %s%n");
    expect_not_in(pools, "\033");
    jvm_finish(jvm);
}
END_TEST

Suite *pprof_suite(void)
{
    Suite *suite = suite_create("pprof");
    add_test(suite, pprof_reads_labels_lines_and_comments);
    add_test(suite, hostile_names_break_no_format);
    return suite;
}
