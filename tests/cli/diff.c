/* diff, on recordings of java-test/timed/Checkout.java before and after its fix. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/cli/command.h"

enum { BEFORE_REQUESTS = 60, AFTER_REQUESTS = 200 };

struct row {
    double before, after;
};

/* The figures in the first line that holds part. */
static struct row row_with(const char *text, const char *part)
{
    expect_in(text, part);
    const char *line = strstr(text, part);
    while (line > text && line[-1] != '\n')
        line--;
    char *rest = NULL;
    double before = strtod(line, &rest);
    return (struct row){before, strtod(rest, NULL)};
}

static void expect_near(double seen, double due, const char *text)
{
    ck_assert_msg(fabs(seen - due) <= 0.15 * due, "%g where %g was due, in\n%s", seen, due, text);
}

/* Returns the ms that a request spent in Checkout.charge, by the workload's own clock. */
static double record_requests(struct jvm *jvm, int requests, const char *interval, const char *path)
{
    wallprof(0, "start %d --filter '^checkout-' -i %s", jvm->child.pid, interval);
    int64_t us = jvm_number(jvm, text_of("Checkout.serve %d", requests));
    wallprof(0, "stop %d -o %s", jvm->child.pid, path);
    return (double)us / 1000;
}

START_TEST(shows_a_planted_fix)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Checkout.serve 4");
    double before_ms = record_requests(jvm, BEFORE_REQUESTS, "5ms", "before.pb.gz");
    jvm_call(jvm, "Checkout.fix");
    double after_ms = record_requests(jvm, AFTER_REQUESTS, "2ms", "after.pb.gz");
    jvm_finish(jvm);

    const char *text = wallprof(0, "diff before.pb.gz after.pb.gz").out;
    expect_in(text, "Figures are busy time, in average threads.");
    expect_in(text, "gone  blocked   Checkout.price:");
    expect_in(text, "new  sleeping  Checkout.askCache:");
    struct row charge = row_with(text, "sleeping  Checkout.charge:");
    ck_assert_msg(charge.before > 0 && charge.after > charge.before, "%s", text);
    expect_in(text, "checkout-*: executor tasks");
    struct row pool =
        row_with(strstr(wallprof(0, "diff before.pb.gz after.pb.gz --all").out, "POOL"), "checkout-*");
    expect_near(pool.before, 4, text);
    expect_near(pool.after, 4, text);

    text = wallprof(0, "diff before.pb.gz after.pb.gz --per %d,%d -o d.html -o d.txt", BEFORE_REQUESTS,
                    AFTER_REQUESTS)
               .out;
    charge = row_with(text, "sleeping  Checkout.charge:");
    expect_near(charge.before, before_ms, text);
    expect_near(charge.after, after_ms, text);
    ck_assert_str_eq(read_file("d.txt"), text);
    char *page = read_file("d.html");
    expect_in(page, "\"comparison\":{\"unit\":\"ms\"");
    expect_in(page, "\"Checkout.price\"");

    text = wallprof(0, "diff before.pb.gz after.pb.gz --state blocked").out;
    expect_in(text, "Checkout.price:");
    expect_not_in(text, "sleeping");
    wallprof(4, "diff before.pb.gz after.pb.gz --filter nobody");
}
END_TEST

static void write_collapsed_files(void)
{
    run("printf 'a.Shop.main;a.Shop.load 75\\na.Shop.main;a.Shop.pay 25\\n' >a.folded");
    run("printf 'a.Shop.main;a.Shop.load 25\\na.Shop.main;a.Shop.pay 25\\n' >b.folded");
}

START_TEST(says_what_collapsed_stacks_can_tell)
{
    write_collapsed_files();
    const char *text = wallprof(0, "diff a.folded b.folded").out;
    expect_in(text, "in percent of each file's own.\nnote: with no duration");
    ck_assert_double_eq(row_with(text, "Shop.pay").after, 50);
    text = wallprof(0, "diff a.folded b.folded --duration 500ms").out;
    ck_assert_double_eq(row_with(text, "Shop.load").before, 1.5);
    text = wallprof(0, "diff a.folded b.folded --per 10,5 --interval 2ms").out;
    expect_in(text, "counts as 2 ms");
    ck_assert_double_eq(row_with(text, "Shop.load").before, 15);
    ck_assert_double_eq(row_with(text, "Shop.load").after, 10);
}
END_TEST

START_TEST(shows_a_pool_that_came_or_went)
{
    run("echo '[old-*];a.Shop.load 5' >a.folded");
    run("echo '[new-*];a.Shop.load 5' >b.folded");
    struct outcome went = wallprof(0, "diff a.folded b.folded --filter old");
    expect_in(went.out, "gone  old-*");
    ck_assert_str_eq(went.err, "wallprof: warning: b.folded: no thread or pool matched; there are 'new-*'\n");
    expect_in(wallprof(0, "diff a.folded b.folded --filter new").out, "new  new-*");
    refused(4, "error: a.folded: no thread or pool matched", "diff a.folded b.folded --filter nobody");
}
END_TEST

START_TEST(names_each_mistake_in_a_diff)
{
    write_collapsed_files();
    run("cp b.folded b.txt");
    refused(2, "diff needs two files", "diff a.folded");
    refused(2, "diff needs two files", "diff a.folded b.folded a.folded");
    refused(2, "only one of", "diff - -");
    const char *const counts[] = {
        "5", "5,", ",5", "0,5", "5,0", "5,-1", "1.5,2", "1,2,3", "1,99999999999999999999"};
    for (int i = 0; i < COUNT_OF(counts); i++)
        refused(2, "as in --per 1200,3400", "diff a.folded b.folded --per %s", counts[i]);
    refused(2, ".html, .txt or .json", "diff a.folded b.folded -o d.pb.gz");
    refused(2, "give one of them", "diff a.folded b.folded --all --busy");
    refused(2, "unknown state", "diff a.folded b.folded --state asleep");
    refused(1, "one of the files to read", "diff a.folded b.txt -o b.txt");
    refused(1, "cannot write missing/d.html", "diff a.folded b.folded -o missing/d.html");
    refused(1, "missing.pb.gz", "diff a.folded missing.pb.gz -o d.html");
    run("printf '\\037\\213\\010cut' >cut.pb.gz");
    refused(1, "cut.pb.gz", "diff cut.pb.gz b.folded -o d.html");
    ck_assert(!file_exists("d.html"));
}
END_TEST

Suite *diff_suite(void)
{
    Suite *suite = suite_create("diff");
    add_test(suite, shows_a_planted_fix);
    add_test(suite, says_what_collapsed_stacks_can_tell);
    add_test(suite, shows_a_pool_that_came_or_went);
    add_test(suite, names_each_mistake_in_a_diff);
    return suite;
}
