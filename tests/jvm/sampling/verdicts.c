/* Which pools are called saturated, by what the agent reads of their executors. */
#include <string.h>

#include "tests/jvm/suites.h"

static char *row_of(const char *summary, const char *pool)
{
    const char *row = strstr(summary, text_of("\n%s ", pool));
    ck_assert_msg(row, "%s is not in\n%s", pool, summary);
    return text_of("%.*s", (int)strcspn(row + 1, "\n"), row + 1);
}

static char *summary_after(struct jvm *jvm, const char *filter)
{
    attach(jvm, "filter=%s,interval=2ms,file=a.txt", filter);
    let_time_pass(1200 * NS_PER_MS);
    attach(jvm, "stop");
    return read_file("a.txt");
}

START_TEST(only_pools_that_lack_threads_are_saturated)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-Xcheck:jni"});
    jvm_call(jvm, "BusyPools.start");
    const char *summary = summary_after(jvm, "^v-");
    expect_in(row_of(summary, "v-queued-*"), "100%  saturated");
    expect_in(row_of(summary, "v-bounded-*"), "100%  saturated");
    expect_in(row_of(summary, "v-stuck-*"), "100%  saturated");
    expect_in(row_of(summary, "v-endless-*"), "100%");
    expect_in(row_of(summary, "v-cached-*"), "100%");
    ck_assert_msg(count_in(summary, "saturated") == 3, "%s", summary);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_filter_on_a_tasks_name_makes_no_pool_saturated)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "BusyPools.renameInTasks 0");
    const char *summary = summary_after(jvm, "^job-");
    expect_in(row_of(summary, "job-*"), "the filter may hide idle time");
    expect_not_in(summary, "saturated");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_flooded_pool_is_saturated_whichever_name_the_filter_matches)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "BusyPools.renameInTasks 1");
    expect_in(summary_after(jvm, _i ? "^job-" : "^v-|^job-"), "saturated");
    jvm_finish(jvm);
}
END_TEST

Suite *verdicts_suite(void)
{
    Suite *suite = suite_create("verdicts");
    add_test(suite, only_pools_that_lack_threads_are_saturated);
    add_test(suite, a_filter_on_a_tasks_name_makes_no_pool_saturated);
    add_loop_test(suite, a_flooded_pool_is_saturated_whichever_name_the_filter_matches, 2);
    return suite;
}
