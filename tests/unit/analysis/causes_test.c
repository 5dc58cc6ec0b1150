/* What a cause's row says: its callers, peers and pools, its lock's owners, and whose code is the
 * application's. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "output/text/diff_text.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

#define RUN "java.lang.Thread.run:840 "
#define READ " sun.nio.ch.NioSocketImpl.read:355"
#define CALL " shop.Util.call:12" READ
#define PARK " java.util.concurrent.locks.LockSupport.park:341"
#define LOCK " java.util.concurrent.locks.ReentrantLock.lock:322" PARK
#define REENTRANT "java.util.concurrent.locks.ReentrantLock$NonfairSync"
#define MQ "org.apache.mq."
#define BELOW "\n                           "
#define BELOW_IN_DIFF "\n                                             "

enum { THREAD = 800, BUCKET_TICKS = 10 }; /* the ticks of one thread, in 8 s at 10 ms */

static struct profile *profiles[SIDES];
static struct profile *profile; /* the one that is being filled */
static char *text;
static struct error err;

static void begin(void)
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        profile = profiles[side] = new_profile(64 << 20);
        profile_set_times(profile, &(struct profile_times){10 * NS_PER_MS, 0, 8 * NS_PER_S});
        profile_begin_timeline(profile, BUCKET_TICKS);
    }
}

static void end(void)
{
    profile_free(profiles[BEFORE]);
    profile_free(profiles[AFTER]);
    free(text);
    text = NULL;
}

static void add_during(struct profile_labels labels, const char *frames, uint64_t threads,
                       struct tick_range when)
{
    if (!labels.pool)
        labels.pool = "web-*";
    if (!labels.state)
        labels.state = STATE_IO;
    profile_add_during(profile, &labels, push_frames(profile, frames), threads * when.length, when);
}

static void add_labelled(struct profile_labels labels, const char *frames, uint64_t threads)
{
    add_during(labels, frames, threads, (struct tick_range){0, THREAD});
}

static void add(const char *frames, uint64_t threads)
{
    add_labelled((struct profile_labels){0}, frames, threads);
}

static void add_idle(const char *frames)
{
    add_labelled((struct profile_labels){.idle = true}, frames, 1);
}

/* lock needs only its type, and whatever else the test is about. */
static void add_waiters(enum thread_state state, const char *frames, struct profile_lock lock,
                        const char *owner_frames)
{
    lock.owner_pool = "cron-*";
    lock.owner_state = STATE_IO;
    lock.owner_stack = push_frames(profile, owner_frames);
    add_labelled((struct profile_labels){.state = state, .lock = lock}, frames, 5);
}

static const char *summary(void)
{
    ck_assert(print_summary(profile, &text));
    return text;
}

/* Checks all of the table from the WHERE of its first row on. */
static void assert_causes(const char *expected)
{
    const char *heading = "WHERE  (SHARE is of all busy time)\n";
    assert_contains(summary(), heading);
    const char *rows = strstr(text, heading) + strlen(heading) - 1 + strlen(BELOW);
    ck_assert_msg(strcmp(rows, expected) == 0, "expected\n%s\nbut got\n%.1500s", expected, rows);
}

/* False if memory is short. */
static bool print_diff(void)
{
    struct comparison comparison = {.sides = {{"a", profiles[BEFORE], 0}, {"b", profiles[AFTER], 0}}};
    struct diff diff;
    free(text);
    text = diff_find(&diff, &comparison) ? diff_text(&diff) : NULL;
    diff_clear(&diff);
    return text != NULL;
}

START_TEST(callers_are_named_where_they_differ)
{
    add(RUN "shop.Orders.load:45 shop.Db.query:7 shop.Retry.run:3 shop.Retry.attempt:9 shop.Wire.send:2" CALL,
        7);
    add(RUN "shop.Stock.check:9 shop.Db.query:7 shop.Retry.run:3 shop.Retry.attempt:9 shop.Wire.send:2" CALL,
        3);
    assert_causes("Util.call:12 > socket read" BELOW
                  "70% from Orders.load:45 > Db.query:7 > ... > Wire.send:2" BELOW
                  "30% from Stock.check:9 > Db.query:7 > ... > Wire.send:2\n");
}
END_TEST

START_TEST(a_second_helper_is_split_too_and_equals_go_by_name)
{
    add(RUN "shop.Orders.load:45 shop.Db.query:7" CALL, 6);
    add(RUN "shop.Orders.load:9 shop.Db.query:7" CALL, 2);
    add(RUN "shop.Orders.load:12" CALL, 2);
    assert_causes("Util.call:12 > socket read" BELOW "60% from Orders.load:45 > Db.query:7" BELOW
                  "20% from Orders.load:9 > Db.query:7" BELOW "20% from Orders.load:12\n");
}
END_TEST

START_TEST(the_one_caller_that_explains_a_cause_is_named)
{
    add(RUN "shop.Api.get:1 shop.Orders.load:45 shop.Db.query:7 shop.Db.a:1 shop.Db.b:2 shop.Db.c:3" CALL,
        97);
    add(RUN "shop.Api.get:2 shop.Stock.check:9 shop.Db.query:7 shop.Db.a:1 shop.Db.b:2 shop.Db.c:3" CALL, 3);
    assert_causes("Util.call:12 > socket read" BELOW "from Orders.load:45 > Db.query:7 > ... > Db.c:3\n");
}
END_TEST

START_TEST(many_small_callers_leave_the_path_that_they_share)
{
    for (int i = 0; i < 40; i++) {
        char frames[200];
        snprintf(frames, sizeof frames, "shop.Api.get%d:1 shop.Db.query:7" CALL, i);
        add(frames, 1);
    }
    assert_causes("Util.call:12 > socket read" BELOW "from Db.query:7\n");
}
END_TEST

START_TEST(a_place_with_many_peers_is_ranked_by_its_total)
{
    add_labelled((struct profile_labels){.peer = "10.0.0.9:25"}, "shop.Mail.send:4" READ, 8);
    add_labelled((struct profile_labels){.peer = "10.0.0.7:5432"}, "shop.Db.query:7" READ, 6);
    add_labelled((struct profile_labels){.peer = "10.0.0.8:5432"}, "shop.Db.query:7" READ, 3);
    static const char *const others[] = {"a:1", "b:1", "c:1"};
    for (int i = 0; i < COUNT_OF(others); i++)
        add_labelled((struct profile_labels){.peer = others[i]}, "shop.Db.query:7" READ, 1);
    assert_causes("Db.query:7 > socket read" BELOW "50% socket read 10.0.0.7:5432" BELOW
                  "25% socket read 10.0.0.8:5432" BELOW "8% socket read a:1" BELOW "17% on 2 others\n"
                  " 40.0%      8.0  io        Mail.send:4 > socket read 10.0.0.9:25\n");
}
END_TEST

START_TEST(a_cause_in_many_small_pools_is_one_row_and_one_spike)
{
    for (int i = 0; i < 12; i++) {
        char pool[] = {'t', (char)('a' + i), 0};
        add_labelled((struct profile_labels){.pool = pool}, "shop.Db.query:7", 1);
        add_during((struct profile_labels){.pool = pool}, "shop.Disk.flush:3", 1,
                   (struct tick_range){400, 100});
    }
    add_labelled((struct profile_labels){.pool = "mail-*"}, "shop.Mail.send:4", 6);
    add_labelled((struct profile_labels){.pool = "news-*"}, "shop.Mail.send:4", 2);
    assert_causes("Db.query:7    [ta and 11 other pools]\n"
                  " 37.2%      8.0  io        Mail.send:4   [mail-* 75%, news-* 25%]\n"
                  "  7.0%      1.5  io        Disk.flush:3  [ta and 11 other pools]\n");
    assert_contains(text, "\nSPIKE at 4.0 s for 1.0 s: 12.0 threads of ta and 11 other pools, usually 0.0\n"
                          "                 io        Disk.flush:3\n\n");
}
END_TEST

START_TEST(a_spike_of_one_pool_keeps_its_name_beside_a_steady_pool)
{
    add_labelled((struct profile_labels){.pool = "steady-*"}, "shop.Db.query:7", 10);
    add_labelled((struct profile_labels){.idle = true}, "take", 1);
    add_during((struct profile_labels){0}, "shop.Db.query:7", 8, (struct tick_range){400, 100});
    assert_contains(summary(), "\n\nSPIKE at 4.0 s for 1.0 s: 8.0 threads of web-*, usually 0.0\n"
                               "                 io        Db.query:7\n\n");
}
END_TEST

static const struct {
    enum thread_state state;
    const char *waiter;
    struct profile_lock lock;
    const char *owner;
    const char *expected;
} taker_cases[] = {
    {STATE_BLOCKED,
     "shop.Stock.get:5",
     {.type = "shop.Stock", .taken_in = "shop.Config.reload", .owner_peer = "db:1"},
     "shop.Config.reload:80 shop.Stock.get:6" CALL,
     "Util.call:12 > socket read db:1, taken in Config.reload:80\n"},
    {STATE_BLOCKED,
     "shop.Stock.get:5",
     {.type = "shop.Stock", .taken_in = "shop.Util.call"},
     "shop.Config.reload:80" CALL,
     "Util.call:12 > socket read\n"},
    {STATE_WAITING,
     "shop.Stock.get:5" LOCK,
     {.type = REENTRANT},
     "shop.Api.get:1 shop.Stock.get:7" CALL,
     "Util.call:12 > socket read, probably taken in Stock.get:7\n"},
    {STATE_WAITING,
     "shop.Stock.get:5" LOCK,
     {.type = REENTRANT},
     "shop.Config.reload:80" CALL,
     "Util.call:12 > socket read, from Config.reload:80\n"},
    /* The owner has not reached the line at which the method takes the lock. */
    {STATE_WAITING,
     "shop.Stock.get:5" LOCK,
     {.type = REENTRANT},
     "shop.Stock.get:4" CALL,
     "Util.call:12 > socket read, from Stock.get:4\n"},
    /* The stream has taken the lock, and not the method that wrote to it. */
    {STATE_BLOCKED,
     "shop.Log.add:5 java.io.PrintStream.write:9",
     {.type = "java.io.PrintStream"},
     "shop.Log.add:5 java.io.PrintStream.write:11 shop.Sink.put:2",
     "Sink.put:2, probably taken in PrintStream.write:11\n"},
    {STATE_WAITING,
     "shop.Log.add:5 sun.nio.ch.NioSocketImpl.read:9" LOCK,
     {.type = REENTRANT},
     "shop.Config.reload:80 shop.Sink.put:2",
     "Sink.put:2, from Config.reload:80\n"},
};

START_TEST(an_owner_names_the_method_that_took_the_lock)
{
    add_waiters(taker_cases[_i].state, taker_cases[_i].waiter, taker_cases[_i].lock, taker_cases[_i].owner);
    assert_contains(summary(), "held by cron-* in ");
    ck_assert_str_eq(strstr(text, "held by cron-* in ") + strlen("held by cron-* in "),
                     taker_cases[_i].expected);
}
END_TEST

START_TEST(waits_for_another_lock_of_a_common_class_are_no_evidence)
{
    struct profile_lock lock = {.type = REENTRANT};
    add_waiters(STATE_WAITING, "shop.Stock.get:5" LOCK, lock, "shop.Config.reload:80 shop.Log.add:3" CALL);
    add_waiters(STATE_WAITING, "shop.Log.add:2" LOCK, lock, "shop.Log.rotate:9");
    add_waiters(STATE_WAITING, "shop.Log.flush:20" LOCK, lock, "shop.Log.add:4 shop.Disk.write:1");
    assert_contains(summary(), "Util.call:12 > socket read, from Config.reload:80 > Log.add:3\n");
    assert_contains(text, "Disk.write:1, probably taken in Log.add:4\n");
}
END_TEST

static const char *const host_cases[][2] = {
    {RUN MQ "Journal.run:1 " MQ
            "Journal.append:2 org.apache.logging.Logger.info:3 org.apache.logging.File.put:4",
     "Journal.append:2 > Logger.info" BELOW "from Journal.run:1\n"},
    {RUN "io.netty.Loop.run:1 " MQ "Handler.read:2 org.apache.hadoop.Files.open:3" READ,
     "Handler.read:2 > Files.open > socket read\n"},
    /* The user's code inside the host. */
    {RUN MQ "Broker.run:1 " MQ "Broker.send:2 shop.Audit.send:3" CALL,
     "Util.call:12 > socket read" BELOW "from Broker.send:2 > Audit.send:3\n"},
    {RUN MQ "Broker.send:2 shop.Audit.send:3 " MQ "Queue.send:4 " MQ "Usage.waitForSpace:5" PARK,
     "Usage.waitForSpace:5 > LockSupport.park" BELOW "from Broker.send:2 > Audit.send:3 > Queue.send:4\n"},
    {RUN MQ "Broker.send:2 shop.Audit.check:3 " MQ "Queue.browse:4 " MQ "Store.load:5" READ,
     "Audit.check:3 > ... > Store.load > socket read" BELOW "from Broker.send:2\n"},
    /* Code that the host never calls. */
    {RUN "gateway.Call.invoke:1 " MQ "Queue.browse:4" PARK,
     "Queue.browse:4 > LockSupport.park" BELOW "from Call.invoke:1\n"},
    {RUN MQ "Store.load:5 " MQ "shaded.guava.Cache.get:1 " MQ "shaded.guava.Segment.await:2" PARK,
     "Store.load:5 > Cache.get\n"},
};

START_TEST(a_server_under_org_apache_is_the_application)
{
    add_idle(MQ "Main.main:1" PARK);
    add(host_cases[_i][0], 1);
    assert_causes(host_cases[_i][1]);
}
END_TEST

START_TEST(without_main_the_threads_show_the_host)
{
    add_idle(RUN "org.apache.hadoop.Cleaner.run:1" PARK);
    add_idle(RUN MQ "Acceptor.run:1" PARK);
    add(RUN MQ "Journal.run:1 org.apache.hadoop.Files.open:3 org.apache.hadoop.Files.read:4", 1);
    assert_causes("Journal.run:1 > Files.open\n");
    assert_contains(text, "\nnote: the application is taken to be org.apache.mq (threads start in it)");
}
END_TEST

START_TEST(a_client_library_is_not_the_application)
{
    add(RUN "org.apache.kafka.Sender.run:1" READ, 1);
    add(RUN "org.apache.catalina.Chain.next:1 shop.Api.put:2 org.apache.kafka.Producer.send:3 "
            "org.apache.kafka.Buffers.allocate:4" PARK,
        2);
    add_idle(RUN "shop.Cron.run:1" PARK);
    assert_contains(summary(), "Api.put:2 > Producer.send\n");
    ck_assert_ptr_null(strstr(text, "note:"));
}
END_TEST

START_TEST(a_regex_names_the_application_outright)
{
    add(RUN "org.apache.shop.Orders.load:45 org.driver.Statement.execute:1 org.driver.Wire.fill:2" READ, 1);
    assert_contains(summary(), "Wire.fill:2 > socket read\n");
    ck_assert(profile_set_application(profile, "nothing", &err));
    assert_contains(summary(), "note: the application is what --app 'nothing' matches, but no method does");
    ck_assert(profile_set_application(profile, "\\.shop\\.", &err));
    assert_causes("Orders.load:45 > Statement.execute > socket read\n");
    assert_contains(text, "note: the application is what --app '\\.shop\\.' matches\n");
}
END_TEST

/* The largest caller and peer stay the same, and every line has moved. */
static void add_a_change(void)
{
    profile = profiles[BEFORE];
    add_labelled((struct profile_labels){.peer = "db:1"}, "shop.Orders.load:45 shop.Db.query:7" CALL, 20);
    add_labelled((struct profile_labels){.peer = "db:2"}, "shop.Stock.check:9 shop.Db.query:7" CALL, 1);
    profile = profiles[AFTER];
    add_labelled((struct profile_labels){.peer = "db:1"}, "shop.Orders.load:46 shop.Db.query:8" CALL, 20);
    add_labelled((struct profile_labels){.peer = "db:2"}, "shop.Stock.check:10 shop.Db.query:8" CALL, 6);
}

START_TEST(a_diff_names_the_caller_and_the_peer_that_changed)
{
    add_a_change();
    ck_assert(print_diff());
    assert_contains(text, "Util.call:12");
    ck_assert_str_eq(strstr(text, "Util.call:12"),
                     "Util.call:12 > socket read" BELOW_IN_DIFF "+5.00 socket read db:2" BELOW_IN_DIFF
                     "+5.00 from Stock.check:10 > Db.query:8\n");
}
END_TEST

START_TEST(both_sides_of_a_diff_have_one_application)
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        profile = profiles[side];
        add(RUN "gateway.Call.invoke:1 " MQ "Queue.browse:4" PARK, 1);
    }
    add_idle(MQ "Main.main:1" PARK);
    ck_assert(print_diff());
    assert_contains(text, "   1.00     1.00     0.00      0%  io        Queue.browse:4 > LockSupport.park\n");
}
END_TEST

START_TEST(a_failed_allocation_gives_no_text)
{
    add_a_change();
    add_idle(MQ "Main.main:1 shop.Plugin.start:2" PARK);
    add_waiters(STATE_WAITING, "shop.Stock.get:5" LOCK, (struct profile_lock){.type = REENTRANT},
                "shop.A.b:1" CALL);
    bool out_of_memory = true;
    for (long n = 0; out_of_memory; n++) {
        fail_allocation_after(n);
        bool printed = _i ? print_diff() : print_summary(profile, &text);
        out_of_memory = allocation_failed();
        ck_assert(printed != out_of_memory);
    }
}
END_TEST

static Suite *causes_suite(void)
{
    TCase *tests = tcase_create("causes");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, callers_are_named_where_they_differ);
    tcase_add_test(tests, a_second_helper_is_split_too_and_equals_go_by_name);
    tcase_add_test(tests, the_one_caller_that_explains_a_cause_is_named);
    tcase_add_test(tests, many_small_callers_leave_the_path_that_they_share);
    tcase_add_test(tests, a_place_with_many_peers_is_ranked_by_its_total);
    tcase_add_test(tests, a_cause_in_many_small_pools_is_one_row_and_one_spike);
    tcase_add_test(tests, a_spike_of_one_pool_keeps_its_name_beside_a_steady_pool);
    tcase_add_loop_test(tests, an_owner_names_the_method_that_took_the_lock, 0, COUNT_OF(taker_cases));
    tcase_add_test(tests, waits_for_another_lock_of_a_common_class_are_no_evidence);
    tcase_add_loop_test(tests, a_server_under_org_apache_is_the_application, 0, COUNT_OF(host_cases));
    tcase_add_test(tests, without_main_the_threads_show_the_host);
    tcase_add_test(tests, a_client_library_is_not_the_application);
    tcase_add_test(tests, a_regex_names_the_application_outright);
    tcase_add_test(tests, a_diff_names_the_caller_and_the_peer_that_changed);
    tcase_add_test(tests, both_sides_of_a_diff_have_one_application);
    tcase_add_loop_test(tests, a_failed_allocation_gives_no_text, 0, 2);
    Suite *suite = suite_create("causes");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(causes_suite);
}
