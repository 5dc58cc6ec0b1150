#include "output/json/json.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

static struct json begin_array(void)
{
    struct json json = {.out = gzopen("out.json", "wT")};
    json_open(&json, '[');
    return json;
}

static void expect_array(struct json *json, const char *expected)
{
    json_close(json, ']');
    ck_assert_int_eq(gzclose(json->out), Z_OK);
    char *text = read_text("out.json");
    ck_assert_str_eq(text, expected);
    free(text);
}

START_TEST(any_bytes_give_strict_utf8)
{
    struct json json = begin_array();
    json_text(&json, "\xc3\xa9\xf0\x9f\x98\x80\"\\\n<\x7f\xc2\x9b\xe2\x80\xa8");
    json_text(&json, "\xff\xc0\x80\xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x80");
    expect_array(&json, "[\"\xc3\xa9\xf0\x9f\x98\x80\\u0022\\u005c\\u000a\\u003c\\u007f\\u009b\\u2028\","
                        "\"\\ufffd\\ufffd\\ufffd \\ufffd\\ufffd\\ufffd\\ufffd \\ufffd\\ufffd\"]");
}
END_TEST

static void expect_numbers(void)
{
    const double numbers[] = {0, -2.5, 1.0 / 3, 1e-9, 1.5e20, NAN, INFINITY};
    struct json json = begin_array();
    for (int i = 0; i < COUNT_OF(numbers); i++)
        json_decimal(&json, numbers[i]);
    expect_array(&json, "[0,-2.5,0.333333333,1e-09,1.5e+20,null,null]");
}

/* The JVM takes its locale from the environment. Afghanistan's decimal point has two bytes. */
START_TEST(numbers_are_the_same_in_every_locale)
{
    expect_numbers();
    free(output_of("printf '<code_set_name> UTF-8\\n<mb_cur_max> 6\\n<mb_cur_min> 1\\n<escape_char> /\\n"
                   "CHARMAP\\n<U0000>..<U007F> /x00\\n<U066B> /xd9/xab\\nEND CHARMAP\\n' >charmap"));
    /* localedef fails for the categories that are missing, but writes this one. */
    free(output_of("printf 'LC_NUMERIC\\ndecimal_point \"<U066B>\"\\nthousands_sep \"\"\\ngrouping -1\\n"
                   "END LC_NUMERIC\\n' | localedef -c -f ./charmap ./arabic >/dev/null 2>&1; true"));
    setenv("LOCPATH", ".", 1);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "arabic"));
    ck_assert_str_eq(localeconv()->decimal_point, "\xd9\xab");
    expect_numbers();
    setlocale(LC_NUMERIC, "C");
    free(output_of("rm -r arabic"));
}
END_TEST

START_TEST(a_failed_allocation_gives_no_file)
{
    struct profile *profile = new_profile(1 << 20);
    profile_set_times(profile, &(struct profile_times){NS_PER_MS, 0, NS_PER_S});
    add_ticks(profile, "web-*", NULL, push_frames(profile, "shop.A.b:1"), 1000);
    bool out_of_memory = true;
    for (long n = 0; out_of_memory; n++) {
        struct error err;
        fail_allocation_after(n);
        bool written = atomic_file_write_profile(profile, "out.json", FORMAT_JSON, NULL, &err);
        out_of_memory = allocation_failed();
        ck_assert(written != out_of_memory);
        ck_assert_int_eq(count_files(), written);
    }
    profile_free(profile);
}
END_TEST

static Suite *json_suite(void)
{
    TCase *tests = tcase_create("json");
    tcase_set_timeout(tests, 60);
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_test(tests, any_bytes_give_strict_utf8);
    tcase_add_test(tests, numbers_are_the_same_in_every_locale);
    tcase_add_test(tests, a_failed_allocation_gives_no_file);
    Suite *suite = suite_create("json");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(json_suite);
}
