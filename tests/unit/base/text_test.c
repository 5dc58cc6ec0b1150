#include "base/text.h"

#include <stdlib.h>

#include "tests/unit/support/fixtures.h"

static const struct {
    const char *java;
    const char *strict;
} conversions[] = {
    {"", ""},
    {"plain \xc3\xa9 \xe2\x82\xac", "plain \xc3\xa9 \xe2\x82\xac"},
    {"\xed\xa0\xbd\xed\xb8\x80", "\xf0\x9f\x98\x80"}, /* a surrogate pair */
    {"\xed\xaf\xbf\xed\xbf\xbf", "\xf4\x8f\xbf\xbf"}, /* the last one */
    {"\xf0\x9f\x98\x80", "\xf0\x9f\x98\x80"},
    {"x\xc0\x80y", "x" REPLACEMENT "y"},
    {"\xed\xa0\xbdx", REPLACEMENT "x"},
    {"\xed\xb8\x80\xed\xa0\xbd", REPLACEMENT REPLACEMENT}, /* a pair the wrong way round */
    {"\xed\xa0\xbd\xed\xb8", REPLACEMENT REPLACEMENT REPLACEMENT},
    {"\xc1\xbf", REPLACEMENT REPLACEMENT}, /* overlong */
    {"\xf4\x90\x80\x80", REPLACEMENT REPLACEMENT REPLACEMENT REPLACEMENT},
    {"\x80x\xff", REPLACEMENT "x" REPLACEMENT},
};

START_TEST(java_text_becomes_strict_utf8)
{
    char *text = text_from_java(conversions[_i].java, strlen(conversions[_i].java));
    ck_assert_str_eq(text, conversions[_i].strict);
    free(text);
}
END_TEST

START_TEST(only_the_length_ends_java_text)
{
    char *text = text_from_java("x\0\xc3\xa9", 3);
    ck_assert_str_eq(text, "x" REPLACEMENT REPLACEMENT);
    free(text);
}
END_TEST

START_TEST(control_characters_are_replaced)
{
    char text[] = "\t\n\x1b[m\x7f \xc2\x9b \xc2\xa0\xc3\x9b";
    ck_assert_str_eq(text_printable_lines(text), "_\n_[m_ _ \xc2\xa0\xc3\x9b");
    ck_assert_str_eq(text_printable(text), "___[m_ _ \xc2\xa0\xc3\x9b");
}
END_TEST

START_TEST(characters_that_reorder_or_break_a_line_are_replaced)
{
    /* U+202E, U+202C, U+2066, U+2069, U+200F, U+061C and U+2028. Hebrew, U+202F and U+200D are text. */
    char text[] = "a\xe2\x80\xae\xe2\x80\xac\xe2\x81\xa6\xe2\x81\xa9\xe2\x80\x8f\xd8\x9c\xe2\x80\xa8"
                  "\xd7\x90\xe2\x80\xaf\xe2\x80\x8d";
    ck_assert_str_eq(text_printable_lines(text), "a_______\xd7\x90\xe2\x80\xaf\xe2\x80\x8d");
}
END_TEST

static Suite *text_suite(void)
{
    TCase *tests = tcase_create("text");
    tcase_add_loop_test(tests, java_text_becomes_strict_utf8, 0, COUNT_OF(conversions));
    tcase_add_test(tests, only_the_length_ends_java_text);
    tcase_add_test(tests, control_characters_are_replaced);
    tcase_add_test(tests, characters_that_reorder_or_break_a_line_are_replaced);
    Suite *suite = suite_create("text");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(text_suite);
}
