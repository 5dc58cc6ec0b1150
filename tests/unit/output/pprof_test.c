/* Reads our pprof files back with Go's pprof. */
#include <stdlib.h>

#include "base/clock.h"
#include "tests/unit/support/fixtures.h"

#define PPROF "TZ=UTC go tool pprof "

static struct error err;

static struct profile *timed_profile(void)
{
    struct profile *profile = new_profile(64 << 20);
    profile_set_times(profile, &(struct profile_times){10 * NS_PER_MS, 1700000000 * NS_PER_S, 30 * NS_PER_S});
    return profile;
}

/* Writes a snapshot, as the agent does, and frees profile. */
static void write_out(struct profile *profile)
{
    struct profile *copy = profile_copy(profile, &err);
    profile_free(profile);
    ck_assert_msg(atomic_file_write_profile(copy, "out.pb.gz", FORMAT_PPROF, NULL, &err), "%s", err.message);
    profile_free(copy);
}

static void assert_output_has(const char *command, const char *part)
{
    char *text = output_of(command);
    assert_contains(text, part);
    free(text);
}

START_TEST(every_field_is_read_back)
{
    struct profile *profile = timed_profile();
    ck_assert(profile_comment(profile, "jvm: 17", &err));
    push_frames(profile, "without.ticks");
    add_ticks(profile, "web-*", NULL, push_frames(profile, "a.Main.run:3 a.Main.serve:10"), 5);
    add_ticks(profile, "web-*", "web-1", push_frames(profile, "a.Main.run:4 a.Main.serve:10"), 7);
    add_ticks(profile, "web-*", NULL, push_frames(profile, "a.Main.run:3 a.Main.serve:10"), 1);
    add_ticks(profile, "db-*", NULL, STACK_OVERFLOW, 2);
    write_out(profile);
    /* Newer versions print a column after each line number. */
    char *text = output_of(PPROF "-raw out.pb.gz 2>&1 | sed -E 's/(:[0-9]+):0 s=/\\1 s=/'");
    ck_assert_str_eq(text, "Comment: wallprof format 3\n"
                           "Comment: jvm: 17\n"
                           "PeriodType: wall nanoseconds\n"
                           "Period: 10000000\n"
                           "Time: 2023-11-14 22:13:20 +0000 UTC\n"
                           "Duration: 30s\n"
                           "Samples:\n"
                           "samples/count wall/nanoseconds[dflt]\n"
                           "          6   60000000: 1 2 \n"
                           "                thread_pool:[web-*]\n"
                           "          7   70000000: 1 3 \n"
                           "                thread_name:[web-1] thread_pool:[web-*]\n"
                           "          2   20000000: 4 \n"
                           "                thread_pool:[db-*]\n"
                           "Locations\n"
                           "     1: 0x0 M=1 a.Main.serve Main.java:10 s=0()\n"
                           "     2: 0x0 M=1 a.Main.run Main.java:3 s=0()\n"
                           "     3: 0x0 M=1 a.Main.run Main.java:4 s=0()\n"
                           "     4: 0x0 M=1 [overflow] :0 s=0()\n"
                           "Mappings\n"
                           "1: 0x0/0x0/0x0 java  [FN][FL][LN][IN]\n");
    free(text);
    assert_output_has("gzip -dc out.pb.gz | grep -ac without.ticks || true", "0");
}
END_TEST

START_TEST(an_empty_profile_is_valid)
{
    write_out(timed_profile());
    assert_output_has("gzip -t out.pb.gz && " PPROF "-raw out.pb.gz", "[dflt]\nLocations\nMappings\n");
}
END_TEST

START_TEST(hostile_names_are_kept_as_they_are)
{
    struct profile *profile = timed_profile();
    char *huge = repeated("n", 1000000, "");
    add_ticks(profile, "a;b\n<i>", "\xf0\x9f\x98\x80", push_function(profile, STACK_ROOT, "A.<init>(x)"), 1);
    add_ticks(profile, "", "", push_function(profile, STACK_ROOT, huge), 2);
    write_out(profile);
    char *text = output_of(PPROF "-raw out.pb.gz");
    assert_contains(text, "thread_name:[\xf0\x9f\x98\x80] thread_pool:[a;b\n<i>]");
    assert_contains(text, " A.<init>(x) ");
    assert_contains(text, " 2   20000000: 2 \n");
    assert_contains(text, huge);
    free(text);
    free(huge);
}
END_TEST

START_TEST(the_deepest_stack_is_whole)
{
    struct profile *profile = timed_profile();
    uint32_t stack = push_function(profile, STACK_ROOT, "root");
    for (int i = 0; i < 65536; i++)
        stack = push_function(profile, stack, "f");
    add_ticks(profile, "p", NULL, stack, 1);
    write_out(profile);
    char *locations = repeated(" 1", 65536, " 2 \n");
    assert_output_has(PPROF "-raw out.pb.gz", locations);
    free(locations);
}
END_TEST

static Suite *pprof_suite(void)
{
    TCase *tests = tcase_create("pprof");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, every_field_is_read_back);
    tcase_add_test(tests, an_empty_profile_is_valid);
    tcase_add_test(tests, hostile_names_are_kept_as_they_are);
    tcase_add_test(tests, the_deepest_stack_is_whole);
    Suite *suite = suite_create("pprof");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(pprof_suite);
}
