/* Time in inlined methods, in code that was compiled with and without debug data between safepoints. */
#include "tests/jvm/suites.h"

#define OPTIONS "filter=^hot$,interval=2ms,file=a.collapsed,file=a.txt,file=a.html"

/* batch is then compiled at a known point, and only once. */
#define COMPILER_FLAGS "-Xbatch -XX:-TieredCompilation -XX:-UseOnStackReplacement -XX:CompileThreshold=1000"

static struct folded *sample_and_stop(struct jvm *jvm, char **answer)
{
    let_time_pass(400 * NS_PER_MS);
    *answer = attach(jvm, "stop");
    jvm_finish(jvm);
    return folded_read("a.collapsed", 2);
}

START_TEST(code_compiled_before_an_attach_blames_no_inlined_method)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = COMPILER_FLAGS});
    jvm_call(jvm, "Inlined.start hot");
    attach(jvm, OPTIONS);
    expect_in(attach(jvm, "status"), "inlined frames: approximate");
    char *answer = NULL;
    struct folded *profile = sample_and_stop(jvm, &answer);
    int64_t all = ticks_of(profile, "hot", NULL);
    ck_assert_int_lt(ticks_of(profile, "hot", ";Inlined.cheap;"), all / 5);
    ck_assert_int_gt(ticks_of(profile, "hot", ";[no debug data];"), all / 2);
    expect_in(answer, "-XX:+DebugNonSafepoints");
    expect_in(read_file("a.txt"), "% of busy time ends in [no debug data]");
    expect_in(read_file("a.txt"), "% [no debug data])");
    expect_in(read_file("a.txt"), "-XX:+DebugNonSafepoints");
    expect_in(read_file("a.html"), "% of busy time ends in [no debug data]");
}
END_TEST

START_TEST(code_compiled_later_shows_the_inlined_method)
{
    bool at_launch = _i == 0;
    struct jvm *jvm =
        jvm_launch((struct launch){.agent = at_launch ? OPTIONS : NULL, .flags = COMPILER_FLAGS});
    if (!at_launch)
        attach(jvm, OPTIONS);
    jvm_call(jvm, "Inlined.start hot");
    expect_in(attach(jvm, "status"), at_launch ? "inlined frames: exact" : "inlined frames: approximate");
    char *answer = NULL;
    struct folded *profile = sample_and_stop(jvm, &answer);
    int64_t all = ticks_of(profile, "hot", NULL);
    ck_assert_int_gt(ticks_of(profile, "hot", ";Inlined.batch;Inlined.hot;"), all / 2);
    ck_assert_int_eq(ticks_of(profile, "hot", ";Inlined.batch;[no debug data];"), 0);
    expect_not_in(answer, "DebugNonSafepoints");
}
END_TEST

Suite *inlining_suite(void)
{
    Suite *suite = suite_create("inlining");
    add_test(suite, code_compiled_before_an_attach_blames_no_inlined_method);
    add_loop_test(suite, code_compiled_later_shows_the_inlined_method, 2);
    return suite;
}
