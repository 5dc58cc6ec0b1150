#include "filter/pasted_name.h"

#include <stdio.h>

#include "filter/regex.h"
#include "tests/unit/support/fixtures.h"

static bool matches(const char *pattern, const char *text)
{
    struct error err;
    struct regex *regex = regex_new("filter", pattern, &err);
    ck_assert_msg(regex, "%s", err.message);
    bool is_match = regex_search(regex, text, NULL) == REGEX_MATCH;
    regex_free(regex);
    return is_match;
}

START_TEST(a_dollar_within_a_name_stands_for_itself)
{
    const char *const names[] = {"Orders$1.run", "A$$Lambda.run", "Utils$.tryOrStop", "Queue.$anonfun$put$1",
                                 "Utils$.$anonfun"};
    for (int i = 0; i < COUNT_OF(names); i++)
        ck_assert_msg(matches(names[i], names[i]), "%s", names[i]);
    ck_assert(matches("A\\$B", "A$B"));
    ck_assert(matches("\\QA$B\\E$", "A$B"));
    ck_assert(matches("A[$B]", "A$"));
    ck_assert(!matches("A[$B]", "A\\"));
}
END_TEST

START_TEST(a_dollar_that_can_be_an_anchor_is_one)
{
    const char *const patterns[] = {"web$", "web$|db", "(web$)", "web$.*", "web$$"};
    for (int i = 0; i < COUNT_OF(patterns); i++)
        ck_assert_msg(matches(patterns[i], "web") && !matches(patterns[i], "web$1"), "%s", patterns[i]);
}
END_TEST

static const struct {
    const char *option, *pasted, *regex, *name;
} hints[] = {
    {"filter", "Broker[localhost] Task-*", "Broker\\[localhost\\] Task-", "Broker[localhost] Task-3"},
    {"filter", "pool-*-thread-*", "pool-.*-thread-", "pool-1-thread-2"},
    {"skip", "[web-*]", "web-", "web-1"},
    {"skip", "[main]", "main", "main"},
    {"filter", "[es[search][T#*]]", "es\\[search\\]\\[T#.*\\]", "es[search][T#4]"},
    {"filter", "TCP Connection(*)-*", "TCP Connection\\(.*\\)-", "TCP Connection(2)-10.0.0.1"},
    {"filter", "db:5432 (pool)", "db:5432 \\(pool\\)", "db:5432 (pool)"},
    {"idle", "Stock$1.reserve:55-56", "Stock\\$1.reserve", "shop.Stock$1.reserve"},
};

START_TEST(the_hint_matches_the_name)
{
    char expected[200];
    snprintf(expected, sizeof expected, "to match that name, write '%s'", hints[_i].regex);
    struct name_hint hint = name_hint_of(hints[_i].option, hints[_i].pasted, true);
    ck_assert_str_eq(hint.text, expected);
    ck_assert(matches(hints[_i].regex, hints[_i].name));
}
END_TEST

START_TEST(a_regex_gets_no_hint)
{
    const char *const patterns[] = {"web-*",   "exec", "^(web)",   "(web|db)-", "GC[12]",
                                    "w-[2-5]", "",     "w-[a-z]x", "a.*b(c)d",  "\\[main\\]",
                                    "(ab)+c",  "A$B",  "db:5432"};
    for (int i = 0; i < COUNT_OF(patterns); i++)
        ck_assert_msg(!*name_hint_of("filter", patterns[i], true).text, "%s", patterns[i]);
    ck_assert(!*name_hint_of("group", "(web)-", true).text);
}
END_TEST

START_TEST(a_name_that_does_not_compile_gets_the_hint)
{
    struct error err;
    ck_assert_ptr_null(regex_new("filter", "[web-*]", &err));
    assert_contains(err.message, "; to match that name, write 'web-'");
}
END_TEST

static Suite *pasted_name_suite(void)
{
    TCase *tests = tcase_create("pasted_name");
    tcase_add_test(tests, a_dollar_within_a_name_stands_for_itself);
    tcase_add_test(tests, a_dollar_that_can_be_an_anchor_is_one);
    tcase_add_loop_test(tests, the_hint_matches_the_name, 0, COUNT_OF(hints));
    tcase_add_test(tests, a_regex_gets_no_hint);
    tcase_add_test(tests, a_name_that_does_not_compile_gets_the_hint);
    Suite *suite = suite_create("pasted_name");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(pasted_name_suite);
}
