#include "base/class_name.h"

#include <stdio.h>

#include "tests/unit/support/fixtures.h"

static const struct {
    const char *in_jvm;  /* as the agent reads the class */
    const char *in_file; /* as another profiler writes it, once the slashes are dots */
    const char *stable;
} classes[] = {
    {"App", "App", "App"},
    {"App$1", "App$1", "App$1"},
    {"Base64", "Base64", "Base64"},
    {"App$$Lambda$12/1831932724", "App$$Lambda$12.1831932724", "App$$Lambda"},
    {"App$$Lambda$12/0x0000000800060840", "App$$Lambda$12.0x0000000800060840", "App$$Lambda"},
    {"App$$Lambda$12+0x00007f01a4000a00", "App$$Lambda$12.0x00007f01a4000a00", "App$$Lambda"},
    {"App$$Lambda.0x00007f01a4000a00", "App$$Lambda.0x00007f01a4000a00", "App$$Lambda"},
    {"LambdaForm$MH+0x00007f01a4000c00", "LambdaForm$MH.0x00007f01a4000c00", "LambdaForm$MH"},
};

START_TEST(the_agent_and_the_reader_agree_on_generated_classes)
{
    ck_assert_uint_eq(class_name_stable_length(classes[_i].in_jvm), strlen(classes[_i].stable));

    char frame[100];
    char expected[100];
    snprintf(frame, sizeof frame, "%s.run", classes[_i].in_file);
    snprintf(expected, sizeof expected, "%s.run", classes[_i].stable);
    class_name_stabilize_frame(frame);
    ck_assert_str_eq(frame, expected);
}
END_TEST

static Suite *class_name_suite(void)
{
    TCase *tests = tcase_create("class_name");
    tcase_add_loop_test(tests, the_agent_and_the_reader_agree_on_generated_classes, 0, COUNT_OF(classes));
    Suite *suite = suite_create("class_name");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(class_name_suite);
}
