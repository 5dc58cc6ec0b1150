/* A thread is recorded while its name matches, under the name that it had then. */
#include "tests/jvm/suites.h"

static const char OPTIONS[] = "filter=^in-,threads,interval=1ms,file=a.collapsed";

/* From JDK 21 on, nothing reports a rename by another thread, and the agent promises to see it this soon. */
static int64_t delay_of_rename_by_other_ns(void)
{
    return test_env.jdk_version >= 21 ? 100 * NS_PER_MS : 0;
}

/* Round 0 loads the agent at launch, round 1 by attach. */
static struct jvm *start_recording(int round)
{
    struct jvm *jvm =
        jvm_launch((struct launch){.agent = round == 0 ? OPTIONS : NULL, .flags = "-Xcheck:jni"});
    jvm_call(jvm, "Names.start out-self");
    jvm_call(jvm, "Names.start out-other");
    if (round == 1)
        attach(jvm, "%s", OPTIONS);
    return jvm;
}

START_TEST(renames_into_within_and_out_of_the_filter)
{
    static const char *const names[] = {"out", "in-a", "in-b", "out"};
    struct moment by_self[COUNT_OF(names)];
    struct moment by_other[COUNT_OF(names)];
    struct jvm *jvm = start_recording(_i);
    for (int i = 1; i < COUNT_OF(names); i++) {
        jvm_call(jvm, "Names.renameBySelf %s-self %s-self", names[i - 1], names[i]);
        by_self[i] = jvm->last;
        jvm_call(jvm, "Names.renameByOther %s-other %s-other", names[i - 1], names[i]);
        by_other[i] = jvm->last;
        by_other[i].after_ns += delay_of_rename_by_other_ns();
        let_time_pass(250 * NS_PER_MS);
    }
    jvm_finish(jvm);

    struct folded *profile = folded_read("a.collapsed", 1);
    expect_owners(profile, "[in-a-other] [in-a-self] [in-b-other] [in-b-self]");
    expect_time(profile, "in-a-self", 1, time_between(by_self[1], by_self[2]));
    expect_time(profile, "in-b-self", 1, time_between(by_self[2], by_self[3]));
    expect_time(profile, "in-a-other", 1, time_between(by_other[1], by_other[2]));
    expect_time(profile, "in-b-other", 1, time_between(by_other[2], by_other[3]));
}
END_TEST

/* Whether each of the threads "in-new-1" to "in-new-COUNT" has more ticks in late than in early. */
static bool all_are_sampled(const struct folded *early, const struct folded *late, int count)
{
    for (int i = 1; i <= count; i++) {
        const char *name = text_of("in-new-%d", i);
        if (ticks_of(late, name, NULL) <= ticks_of(early, name, NULL))
            return false;
    }
    return true;
}

START_TEST(a_rename_just_after_start_wins)
{
    struct jvm *jvm = start_recording(0);
    jvm_call(jvm, "Names.renameAfterStart out in-new 200");
    jvm_call(jvm, "Names.renameAfterStart in-old out 200");
    attach(jvm, "dump,file=early.collapsed");
    struct folded *early = folded_read("early.collapsed", 1);

    /* Once 200 threads match and all of the new ones are sampled, none of the old ones can still match. */
    int64_t deadline_ns = monotonic_ns() + 30 * NS_PER_S;
    for (;;) {
        attach(jvm, "dump");
        bool sampled = all_are_sampled(early, folded_read("a.collapsed", 1), 200);
        int64_t matching = number_after(attach(jvm, "status"), "threads: ");
        if (sampled && matching == 200)
            break;
        ck_assert_msg(monotonic_ns() < deadline_ns, "%d threads match, and %s of the new ones are sampled",
                      (int)matching, sampled ? "all" : "not all");
        let_time_pass(10 * NS_PER_MS);
    }
    jvm_finish(jvm);
}
END_TEST

Suite *renames_suite(void)
{
    Suite *suite = suite_create("renames");
    add_loop_test(suite, renames_into_within_and_out_of_the_filter, 2);
    add_test(suite, a_rename_just_after_start_wins);
    return suite;
}
