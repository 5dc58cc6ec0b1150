/* When a thread's peer is looked up, and the bounds on the label's values. */
#include <stdarg.h>
#include <stdlib.h>

#include "base/memory/string_table.h"
#include "tests/unit/agent/fakes/fixture.h"

static void start_reader(int thread, int port)
{
    fake_move(thread, 1);
    fake_threads[thread].activity = JVM_IN_NATIVE;
    fake_threads[thread].port = port;
    fixture_name(thread, "a", 0);
}

START_TEST(a_peer_can_change_under_the_same_stack_and_is_looked_up_once_for_each_wait)
{
    start_reader(1, 5432);
    fixture_passes(5);
    fake_threads[1].port = 6379;
    fixture_passes(3);
    fake_threads[1].activity = JVM_RUNNABLE;
    fixture_passes(2);
    ck_assert_str_eq(fixture_summary(), "a io on db:5432: 5, a io on db:6379: 3, a running: 2");
    ck_assert_uint_eq(fake_peer_lookups, 2);
}
END_TEST

START_TEST(an_idle_thread_is_never_looked_up)
{
    start_reader(1, 5432);
    fake_move(1, FIXTURE_IDLE_PLACE);
    fixture_passes(5);
    ck_assert_uint_eq(fake_peer_lookups, 0);
}
END_TEST

START_TEST(a_late_answer_counts_for_its_whole_wait_and_no_other)
{
    start_reader(1, 1);
    fixture_passes(2);
    fake_threads[1].hides_peer = true;
    fake_threads[1].port = 2;
    fixture_passes(3);
    fake_threads[1].port = 3;
    fixture_passes(4);
    fake_threads[1].hides_peer = false;
    fixture_passes(1);
    ck_assert_str_eq(fixture_summary(), "a io on db:1: 2, a io: 3, a io on db:3: 5");
}
END_TEST

START_TEST(a_cold_thread_that_changes_only_its_peer_gets_its_time)
{
    enum { THREADS = 2000, TICKS = 100, STANDARD_ERROR = 32 * 45 }; /* as in thread_tiers_test.c */
    for (int i = 0; i < THREADS; i++)
        start_reader(i, 1);
    fixture_passes(300);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).cold_threads, THREADS);
    ck_assert_uint_eq(fake_peer_lookups, THREADS);
    for (int i = 0; i < THREADS; i++)
        fake_threads[i].port = 2;
    fixture_passes(TICKS);
    const char *second = strstr(fixture_summary(), "db:2: ");
    ck_assert_ptr_nonnull(second);
    ck_assert_double_eq_tol(strtod(second + strlen("db:2: "), NULL), THREADS * TICKS, 5 * STANDARD_ERROR);
}
END_TEST

static struct peer_names names;
static struct string_table given; /* all names so far */
static int64_t now_ns;

static void open_names(void)
{
    names = peer_names_empty();
    given = strings_empty();
}

static void close_names(void)
{
    peer_names_clear(&names);
    strings_clear(&given);
}

/* Valid until the next call. */
__attribute__((format(printf, 2, 3))) static const char *name_of(enum jvm_peer_kind kind, const char *format,
                                                                 ...)
{
    static struct peer_name name;
    struct jvm_peer peer = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(peer.text, sizeof peer.text, format, arguments);
    va_end(arguments);
    peer_names_choose(&names, &peer, now_ns, &name);
    strings_intern(&given, name.text, NO_BUDGET);
    return name.text;
}

/* Such as "gyhk": no digits, and not hex. */
static const char *word_for(unsigned number)
{
    static char word[5];
    for (int i = 0; i < 4; i++, number /= 20)
        word[i] = (char)('g' + number % 20);
    return word;
}

START_TEST(a_series_of_files_gets_one_name_and_leaves_others_theirs)
{
    for (unsigned i = 0; i < 10000; i++) {
        name_of(JVM_PEER_PATH, "/tmp/up/part-%u.dat", i);
        name_of(JVM_PEER_PATH, "/tmp/job-%u/0%07x-12ab.out", i, i * 7919);
        name_of(JVM_PEER_PATH, "/tmp/cache/%s", word_for(i));
    }
    ck_assert_uint_lt(given.index.count, 110);
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "/tmp/up/part-3.dat"), "/tmp/up/part-3.dat");
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "/tmp/up/part-777.dat"), "/tmp/up/part-*.dat");
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "/tmp/job-777/9f00d1ce-12ab.out"), "/tmp/job-*/*-*.out");
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "/tmp/cache/late"), "/tmp/cache/*");
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "/tmp/up/index"), "/tmp/up/index");
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "/mnt/disk2/app.log"), "/mnt/disk2/app.log");
}
END_TEST

START_TEST(endless_ports_get_their_hosts_name)
{
    for (int port = 32768; port < 61000; port++)
        name_of(JVM_PEER_ADDRESS, "[::1]:%d", port);
    ck_assert_uint_eq(given.index.count, 64 + 1);
    ck_assert_str_eq(name_of(JVM_PEER_ADDRESS, "[::1]:50000"), "[::1]:*");
    ck_assert_str_eq(name_of(JVM_PEER_ADDRESS, "10.0.0.7:5432"), "10.0.0.7:5432");
}
END_TEST

START_TEST(names_are_bounded_and_given_out_afresh_after_an_hour)
{
    for (unsigned i = 0; i < 50000; i++) {
        name_of(JVM_PEER_ADDRESS, "10.0.%u.%u:443", i / 256, i % 256);
        char top[5];
        memcpy(top, word_for(i / 500), sizeof top);
        name_of(JVM_PEER_PATH, "/%s/%s/%u", top, word_for(i / 5), i);
    }
    ck_assert_uint_le(given.index.count, 2 * MAX_PEER_NAMES);
    ck_assert_str_eq(name_of(JVM_PEER_ADDRESS, "10.1.0.1:443"), "[other addresses]");
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "/var/app.log"), "[other files]");
    now_ns += 3600 * NS_PER_S;
    ck_assert_str_eq(name_of(JVM_PEER_ADDRESS, "10.1.0.1:443"), "10.1.0.1:443");
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "/var/app.log"), "/var/app.log");
}
END_TEST

START_TEST(any_path_becomes_short_and_strict_utf8)
{
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "/a\xff\n%%s\"\xf0\x9f\x98\x80"),
                     "/a\xef\xbf\xbd\n%s\"\xf0\x9f\x98\x80");
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "/"), "/");
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "@"), "@");
    char euros[3 * 1000 + 1] = "";
    for (char *end = euros; end < euros + sizeof euros - 1;)
        end = stpcpy(end, "\xe2\x82\xac");
    char expected[MAX_PEER_NAME_BYTES + 1];
    snprintf(expected, sizeof expected, "/%.63s...%.126s/db", euros, euros);
    ck_assert_str_eq(name_of(JVM_PEER_PATH, "/%s/db", euros), expected);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-peers");
    TCase *lookups = tcase_create("lookups");
    tcase_add_checked_fixture(lookups, fixture_open, fixture_close);
    tcase_add_test(lookups, a_peer_can_change_under_the_same_stack_and_is_looked_up_once_for_each_wait);
    tcase_add_test(lookups, an_idle_thread_is_never_looked_up);
    tcase_add_test(lookups, a_late_answer_counts_for_its_whole_wait_and_no_other);
    tcase_add_test(lookups, a_cold_thread_that_changes_only_its_peer_gets_its_time);
    suite_add_tcase(suite, lookups);
    TCase *values = tcase_create("names");
    tcase_add_checked_fixture(values, open_names, close_names);
    tcase_set_timeout(values, 60);
    tcase_add_test(values, a_series_of_files_gets_one_name_and_leaves_others_theirs);
    tcase_add_test(values, endless_ports_get_their_hosts_name);
    tcase_add_test(values, names_are_bounded_and_given_out_afresh_after_an_hour);
    tcase_add_test(values, any_path_becomes_short_and_strict_utf8);
    suite_add_tcase(suite, values);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
