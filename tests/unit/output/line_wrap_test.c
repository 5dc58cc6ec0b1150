#include <stdlib.h>

#include "base/hash.h"
#include "output/text/text_out.h"
#include "tests/unit/support/fixtures.h"

#define FIGURES " 50.0%     10.0  waiting   "
#define SITE "Orders.load:45 > HikariPool.getConnection"
#define LONG_SITE "OrderRepository.loadAll:45 > HikariDataSource.getConnection"
#define INDENT "                             "

/* The caller frees the text. */
static char *cause_row(struct terminal terminal, const char *site, const char *pool)
{
    struct text_out out = {.terminal = terminal};
    struct text_line line = {0};
    line_add(&line, FIGURES);
    text_out_put_cause(&out, &line, site, pool_tag(pool).text, 0);
    ck_assert_uint_eq(out.lines, 1);
    return text_out_close(&out);
}

static const struct {
    size_t columns;
    const char *site, *pool, *expected;
} cases[] = {
    {0, SITE, "a-long-name-for-a-pool-*", FIGURES SITE "  [a-long-name-for-a-pool-*]\n"},
    {80, SITE, "webapp-*", FIGURES SITE "  [webapp-*]\n"},
    {80, SITE, "webapps-*", FIGURES SITE "\n" INDENT "[webapps-*]\n"},
    {80, LONG_SITE, "web-*",
     FIGURES "OrderRepository.loadAll:45\n" INDENT "> HikariDataSource.getConnection  [web-*]\n"},
    /* A pool's name stays whole although it has spaces, and the indent gives way to a long name. */
    {80, SITE, "Broker Transport", FIGURES SITE "\n" INDENT "[Broker Transport]\n"},
    {80, "A.b", "Broker Transport Server Thread Handler: tcp://localhost:*",
     FIGURES "A.b\n                     [Broker Transport Server Thread Handler: tcp://localhost:*]\n"},
};

START_TEST(a_row_is_broken_between_its_parts)
{
    char *text = cause_row((struct terminal){.columns = cases[_i].columns}, cases[_i].site, cases[_i].pool);
    ck_assert_str_eq(text, cases[_i].expected);
    free(text);
}
END_TEST

START_TEST(each_row_ends_its_colour)
{
    char *text = cause_row((struct terminal){.columns = 80, .has_colour = true}, LONG_SITE, "web-*");
    ck_assert_str_eq(text,
                     FIGURES "\033[0;1mOrderRepository.loadAll:45\033[0m\n" INDENT
                             "\033[0;1m> HikariDataSource.getConnection\033[0m\033[0;36m  [web-*]\033[0m\n");
    free(text);
}
END_TEST

static char *without_spaces(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++)
        if (*in != ' ' && *in != '\n')
            *out++ = *in;
    *out = '\0';
    return text;
}

static void make_name(char name[400], uint64_t seed)
{
    static const char *const pieces[] = {"a",        "Method", "LongClassNameOfSomeLibrary",
                                         " ",        "  ",     " > ",
                                         ", ",       " (",     "\xe6\xb1\xa0",
                                         "\xc3\xa9", "\033",   "\xf0\x9f\x98\x80"};
    *name = '\0';
    for (uint64_t i = random_at(seed, 0) % 15; i > 0; i--)
        name = stpcpy(name, pieces[random_at(seed, i) % COUNT_OF(pieces)]);
}

START_TEST(any_row_fits_any_width_and_loses_nothing)
{
    for (uint64_t seed = 1; seed <= 1000; seed++) {
        char site[400];
        char pool[400];
        make_name(site, random_at(seed, 1));
        make_name(pool, random_at(seed, 2));
        size_t columns = MIN_TERMINAL_COLUMNS + seed % 100;
        char *whole = cause_row(NO_TERMINAL, site, pool);
        char *wrapped = cause_row((struct terminal){.columns = columns}, site, pool);
        for (const char *row = wrapped; *row; row = strchr(row, '\n') + 1) {
            ck_assert_msg(columns_of_bytes(row, strcspn(row, "\n")) <= columns, "%zu: %s", columns, wrapped);
            ck_assert((row[strspn(row, " ")] & 0xc0) != 0x80);
        }
        ck_assert_str_eq(without_spaces(wrapped), without_spaces(whole));
        free(whole);
        free(wrapped);
    }
}
END_TEST

START_TEST(only_our_own_escapes_stay)
{
    char text[] = "\033[0;1ma\xc2\x9b\033[2J\n\033\033[0m\033[0;1";
    ck_assert_str_eq(text_printable_styled(text), "\033[0;1ma__[2J\n_\033[0m_[0;1");
}
END_TEST

static Suite *line_wrap_suite(void)
{
    TCase *tests = tcase_create("line_wrap");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, a_row_is_broken_between_its_parts, 0, COUNT_OF(cases));
    tcase_add_test(tests, each_row_ends_its_colour);
    tcase_add_test(tests, any_row_fits_any_width_and_loses_nothing);
    tcase_add_test(tests, only_our_own_escapes_stay);
    Suite *suite = suite_create("line_wrap");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(line_wrap_suite);
}
