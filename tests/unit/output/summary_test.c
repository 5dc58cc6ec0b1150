#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "output/text/summary/summary.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

#define JUC "java.util.concurrent."
#define WORKER "java.lang.Thread.run:840 " JUC "ThreadPoolExecutor.runWorker:1136 "
#define TASK WORKER "shop.Shop$$Lambda.run "
#define PARK " " JUC "locks.LockSupport.park:341 jdk.internal.misc.Unsafe.park"
#define IDLE WORKER JUC "ThreadPoolExecutor.getTask:1062 " JUC "LinkedBlockingQueue.take:435" PARK
#define READ " java.io.BufferedReader.readLine:392 sun.nio.ch.NioSocketImpl.read:355 sun.nio.ch.Net.poll"
#define OWNER "                           "

enum { THREAD = 800 }; /* the ticks of one thread, in 8 s at 10 ms */

static struct profile *profile;
static char *text;
static struct error err;

static void begin(void)
{
    profile = new_profile(64 << 20);
    profile_set_times(profile, &(struct profile_times){10 * NS_PER_MS, 0, 8 * NS_PER_S});
}

static void end(void)
{
    profile_free(profile);
    free(text);
    text = NULL;
}

static void add(const char *pool, enum thread_state state, const char *frames, uint64_t ticks)
{
    struct profile_labels labels = {.pool = pool, .state = state, .idle = strcmp(frames, IDLE) == 0};
    profile_add(profile, &labels, push_frames(profile, frames), ticks);
}

static void add_blocked(const char *frames, struct profile_lock lock, uint64_t ticks)
{
    struct profile_labels labels = {.pool = "web-*", .state = STATE_BLOCKED, .lock = lock};
    profile_add(profile, &labels, push_frames(profile, frames), ticks);
}

/* Checks the text from the first occurrence of start to its end. */
static void assert_summary(const char *start, const char *expected)
{
    ck_assert(print_summary(profile, &text));
    assert_contains(text, start);
    ck_assert_msg(strcmp(strstr(text, start), expected) == 0, "expected\n%.1500s\nbut got\n%.2000s", expected,
                  text);
}

static void fill_shop(void)
{
    profile_set_threads(profile, &(struct profile_threads){42, 375});
    add("report-*", STATE_IO, TASK "shop.Report.fetch:12" READ, 2 * THREAD);
    add("web-*", STATE_WAITING, IDLE, 22 * THREAD);
    add("web-*", STATE_WAITING,
        TASK "shop.Api.get:9 shop.Orders.load:45 com.zaxxer.hikari.pool.HikariPool.getConnection:162" PARK,
        10 * THREAD);
    add_blocked(TASK "shop.Stock.reserve:55",
                (struct profile_lock){.type = "shop.Inventory",
                                      .owner_pool = "sched-*",
                                      .owner_outside = true,
                                      .owner_state = STATE_IO,
                                      .owner_stack = push_frames(profile, TASK "shop.Config.reload:80" READ)},
                5 * THREAD);
    add("web-*", STATE_RUNNING, TASK "shop.Price.of:7 java.util.regex.Pattern.compile:1069", 2 * THREAD);
    add("web-*", STATE_RUNNING, TASK "shop.Price.of:8", THREAD - 24);
    add("web-*", STATE_RUNNING, "[unknown]", 24);
    profile_add_cpu(profile, "web-*", 97, 3);
    ck_assert(profile_comment(profile, "jvm: 17", &err));
    ck_assert(profile_comment(profile, PROFILE_NOTE "mind the gap", &err));
}

START_TEST(a_server_fits_the_golden_text)
{
    fill_shop();
    profile_drop_idle(profile);
    assert_summary(
        "", "8.0 s at 10 ms, 42 of 375 threads matched, 99.9% of the time has a stack, 52% idle left out\n"
            "note: mind the gap\n"
            "\n"
            "POOL                  THREADS     BUSY  (% of its threads)\n"
            "report-*                    2      2.0  100%  saturated\n"
            "web-*                      40     18.0   45%\n"
            "\n"
            " SHARE  THREADS  STATE     WHERE  (SHARE is of all busy time)\n"
            " 50.0%     10.0  waiting   Orders.load:45 > HikariPool.getConnection   [web-*]\n" OWNER
            "from Api.get:9\n"
            " 25.0%      5.0  blocked   Stock.reserve:55 on Inventory               [web-*]\n" OWNER
            "held by sched-* (outside the filter) in Config.reload:80 > socket read\n"
            " 14.9%      3.0  running   Price.of (67% at line 7 > Pattern.compile)  [web-*]\n"
            " 10.0%      2.0  io        Report.fetch:12 > socket read               [report-*]\n"
            "  0.2%     <0.1            1 other cause\n");
}
END_TEST

START_TEST(an_empty_or_idle_profile_says_so)
{
    profile_set_times(profile, &(struct profile_times){1500000, 0, 8 * NS_PER_S});
    assert_summary("", "8.0 s at 1.5 ms\n\nNo time was recorded.\n");
    add("web-*", STATE_WAITING, IDLE, 16000);
    assert_summary("", "8.0 s at 1.5 ms, 100% of the time has a stack, 100% idle left out\n\n"
                       "POOL                  THREADS     BUSY  (% of its threads)\n"
                       "web-*                       3      0.0    0%\n\n"
                       "All recorded time was idle: threads waited for work.\n");
    profile_add_filtered_out(profile, "web-*", true, 16000);
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "web-*                       6      3.0   50%  3.0 renamed out of the filter\n");
    profile_add_filtered_out(profile, "web-*", false, 1600000);
    add("web-*", STATE_WAITING, "[truncated] jdk.internal.misc.Unsafe.park", 1600000);
    ck_assert(print_summary(profile, &text));
    assert_contains(
        text, "306    303.0   99%  300.0 more left the filter, 300.0 may be idle (stack cut or missing)\n");
}
END_TEST

START_TEST(without_a_duration_no_threads_are_counted)
{
    profile_set_times(profile, &(struct profile_times){.interval_ns = 10 * NS_PER_MS});
    add("web-*", STATE_UNKNOWN, "shop.A.b", 12);
    assert_summary("", "12 samples, no duration, 100% of the time has a stack, 0% idle left out\n\n"
                       "POOL                  THREADS     BUSY  (% of its threads)\n"
                       "web-*                       -        -  100%\n\n"
                       " SHARE  THREADS  STATE     WHERE  (SHARE is of all busy time)\n"
                       "100.0%        -  unknown   A.b\n");
}
END_TEST

START_TEST(filtered_out_time_is_left_out_if_states_were_chosen)
{
    add("web-*", STATE_RUNNING, "shop.A.b:1", THREAD);
    profile_add_filtered_out(profile, "web-*", true, THREAD);
    profile_add_sampling(profile, &(struct profile_sampling){.states_left_out = true});
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "web-*                       1      1.0  100%\n");
}
END_TEST

START_TEST(only_a_pool_that_takes_work_is_saturated)
{
    add("main", STATE_SLEEPING, "shop.Shop.main:3 java.lang.Thread.sleep", THREAD);
    add("brief-*", STATE_RUNNING, TASK "shop.A.b:1", THREAD / 2);
    add("own-*", STATE_RUNNING, "shop.A.b:1", 3 * THREAD - 8);
    profile_add(profile, &(struct profile_labels){.pool = "own-*", .idle = true},
                push_frames(profile, "shop.A.next:2"), 8);
    profile_add_cpu(profile, "own-*", 40, 60);
    add("per-request-*", STATE_RUNNING, "shop.A.b:1", 5 * THREAD);
    profile_add(profile, &(struct profile_labels){.pool = "per-request-*", .idle = true},
                push_function(profile, STACK_ROOT, "[no Java frames]"), 1);
    add("job for ann", STATE_RUNNING, TASK "shop.A.b:1", THREAD);
    add("job-*", STATE_WAITING, IDLE, THREAD);
    profile_set_home(profile, "job for ann", "job-*");
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "own-*                       3      3.0  100%  saturated, starved: 60% of busy "
                          "time waited for a CPU\n"
                          "per-request-*               5      5.0  100%\n"
                          "job-*                       2      1.0   50%\n"
                          "main                        1      1.0  100%\n"
                          "brief-*                   0.5      0.5  100%\n\n");
    profile_add_sampling(profile, &(struct profile_sampling){.states_left_out = true});
    ck_assert(print_summary(profile, &text));
    ck_assert_ptr_null(strstr(text, "saturated"));
}
END_TEST

static const char *const call_site_cases[][2] = {
    {TASK "shop.A.b:1 org.postgresql.jdbc.PgStatement.execute:3" READ,
     "A.b:1 > PgStatement.execute > socket read"},
    {TASK "shop.A.b:1 org.springframework.T.run:2 shop.C$D.e:3" PARK,
     "C$D.e:3 > LockSupport.park\n" OWNER "from A.b:1"},
    {TASK "shop.A.lambda$b$0:4 java.lang.Thread.sleep", "A.lambda$b$0:4 > Thread.sleep"},
    {"shop.A.b:1 shop.A$$Lambda.run shop.A.access$000:1 java.lang.Object.wait", "A.b:1 > Object.wait"},
    {"shop.A.b:1 shop.Repo$$SpringCGLIB$$0.find org.springframework.T.run:2" PARK, "A.b:1 > Repo.find"},
    {"shop.A.b:1 jdk.proxy2.$Proxy9.find" PARK, "A.b:1 > $Proxy9.find"},
    {"shop.A.b:1 shop.Codec.decode Java_decode libc.so.6+0x85e50",
     "Codec.decode > Java_decode\n" OWNER "from A.b:1"},
    {"javashop.A.b:1 kotlin.io.K.c:2", "A.b:1 > K.c"},
    {WORKER "org.apache.coyote.Http.fill:7" READ, "Http.fill:7 > socket read"},
    {WORKER JUC "FutureTask.get:190" PARK, "FutureTask.get:190 > LockSupport.park"},
    {WORKER JUC "DelayQueue.take:9 " JUC "locks.Cond.await:1 " JUC "ForkJoinPool.managedBlock:2" PARK,
     "DelayQueue.take:9 > Cond.await"},
    {"start_thread libz.so.1+0x10", "libz.so.1+0x10"},
    {"[truncated] org.h2.Db.scan:5", "[truncated] > Db.scan:5"},
    {"[truncated] shop.A.b:1", "A.b:1"},
    {"[truncated]", "[truncated]"},
};

START_TEST(a_call_site_is_the_application_frame_and_its_callee)
{
    add("web-*", STATE_WAITING, call_site_cases[_i][0], THREAD);
    char expected[200];
    snprintf(expected, sizeof expected, "waiting   %s\n", call_site_cases[_i][1]);
    assert_summary("waiting", expected);
}
END_TEST

START_TEST(time_without_a_stack_is_a_cause_too)
{
    struct profile_labels labels = {.pool = "web-*", .state = STATE_IO};
    profile_add(profile, &labels, STACK_OVERFLOW, 3 * THREAD);
    profile_add(profile, &labels, STACK_ROOT, THREAD);
    assert_summary(" 75.0%",
                   " 75.0%      3.0  io        [overflow]\n 25.0%      1.0  io        [no stack]\n");
    assert_contains(text, ", 25.0% of the time has a stack");
}
END_TEST

/* The waiter has 2% more time, or 10%. */
START_TEST(a_call_comes_before_the_thread_that_waits_as_long)
{
    add("web-*", STATE_WAITING, "shop.Web.await:1", THREAD + (_i ? 80 : 16));
    struct profile_labels labels = {.pool = "web-*", .state = STATE_IO, .peer = "db:5432"};
    profile_add(profile, &labels, push_frames(profile, "shop.Prices.call:2"), THREAD);
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "Web.await");
    assert_contains(text, "Prices.call");
    ck_assert_int_eq(strstr(text, "Web.await") < strstr(text, "Prices.call"), _i);
}
END_TEST

START_TEST(owners_are_ranked_under_their_lock)
{
    const char *type = JUC "locks.ReentrantLock$NonfairSync";
    const char *frames = "shop.A.b:1 " JUC "locks.ReentrantLock.lock:322" PARK;
    struct profile_lock lock = {.type = type,
                                .owner_pool = "web-*",
                                .owner_state = STATE_RUNNING,
                                .owner_stack = push_frames(profile, "shop.A.c:2")};
    add_blocked(frames, lock, 100);
    lock.owner_stack = push_frames(profile, "shop.A.c:3");
    add_blocked(frames, lock, 100);
    add_blocked(frames,
                (struct profile_lock){.type = type,
                                      .owner_pool = "cron-*",
                                      .owner_thread = "cron-7",
                                      .owner_outside = true,
                                      .owner_state = STATE_RUNNING},
                400);
    add_blocked(frames,
                (struct profile_lock){
                    .type = type, .owner_pool = "rare", .owner_outside = true, .owner_state = STATE_IO},
                8);
    add_blocked(frames, (struct profile_lock){.type = type}, 192);
    add_blocked("shop.A.d:4",
                (struct profile_lock){.type = "com.x.Foo.class", .owner_pool = "gc", .owner_state = STATE_IO},
                160);
    add_blocked("shop.A.e:6", (struct profile_lock){.type = "com.x.Foo$DataSync"}, 30);
    add_blocked("shop.A.e:5", (struct profile_lock){.type = "com.x.Foo$DataSync"}, 10);
    assert_summary(" 80.0%",
                   " 80.0%      1.0  blocked   A.b:1 on ReentrantLock\n" OWNER
                   "50% held by cron-7 (outside the filter), running Java code\n" OWNER
                   "25% held by web-* running in A.c\n"
                   " 16.0%      0.2  blocked   A.d:4 on Foo.class\n" OWNER "held by gc, stack not known\n"
                   "  4.0%      0.1  blocked   A.e:5-6 on Foo$DataSync\n");
}
END_TEST

START_TEST(what_does_not_fit_is_summed)
{
    for (int i = 1; i <= 100; i++) {
        char name[32];
        snprintf(name, sizeof name, "shop.A.hot:%d", i);
        add("web-*", STATE_RUNNING, name, THREAD);
        char pool[32];
        snprintf(pool, sizeof pool, "pool-%d", i);
        snprintf(name, sizeof name, "shop.A.b:%d", i);
        add(pool, STATE_IO, name, THREAD);
    }
    assert_summary(" 42.0%", " 42.0%     84.0            84 other causes\n");
    assert_contains(text, "95 other pools             95     95.0  100%\n");
    assert_contains(text, " 50.0%    100.0  running   A.hot   [web-*]\n");
    int lines = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    ck_assert_int_eq(lines, 30);
}
END_TEST

START_TEST(huge_names_are_made_safe_and_cut_between_characters)
{
    char *name = repeated("\xc3\xa9\033\n\xc2\x9b", 5000, ".x");
    uint32_t stack = push_function(profile, push_function(profile, STACK_ROOT, name), "java.a.B.%s%n");
    struct profile_labels labels = {.pool = name,
                                    .lock = {.type = name,
                                             .owner_pool = name,
                                             .owner_thread = name,
                                             .owner_outside = true,
                                             .owner_state = STATE_IO,
                                             .owner_stack = stack}};
    profile_add(profile, &labels, stack, THREAD);
    add("\xe6\xb1\xa0", STATE_IO, "shop.A.b:1", THREAD);
    char *note = repeated(PROFILE_NOTE "wraps ", 12, name);
    ck_assert(profile_comment(profile, note, &err));
    free(note);
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "...\n                            1      1.0  100%\n"
                          "\xe6\xb1\xa0                          1      1.0  100%\n");
    assert_contains(text, "note: wraps note: wraps \xc3\xa9___");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        ck_assert((*at >= ' ' || *at == '\n') && *at != 0xc2 && (*at == 0xc3) == (at[1] == 0xa9));
    free(name);
}
END_TEST

START_TEST(a_nearly_idle_profile_has_no_table_unless_it_waits_or_is_asked)
{
    add("web-*", STATE_WAITING, IDLE, 20 * THREAD);
    add("web-*", STATE_RUNNING, TASK "shop.Timer.tick:3", 8);
    assert_summary("Nearly",
                   "Nearly all recorded time was idle: under 0.1 thread was busy. --top 10 shows where.\n");
    profile_set_top(profile, 10);
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "Timer.tick:3");
    profile_set_top(profile, 0);
    add("web-*", STATE_IO, TASK "shop.Report.fetch:12" READ, 4);
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "under 0.1 thread was busy, in these places.\n");
    assert_contains(text, "Report.fetch:12");
}
END_TEST

START_TEST(a_tiny_cause_has_a_row_only_with_top)
{
    fill_shop();
    profile_set_top(profile, 10);
    assert_summary("  0.2%",
                   "  0.2%     <0.1  running   [unknown]                                   [web-*]\n");
}
END_TEST

START_TEST(pools_line_up_in_a_file_however_long_they_are)
{
    char *pool = repeated("long-", 20, "*");
    add("web-*", STATE_RUNNING, TASK "shop.Orders.loadEverything:3", 2 * THREAD);
    add(pool, STATE_RUNNING, TASK "shop.Mail.send:4", THREAD);
    free(pool);
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "running   Orders.loadEverything:3  [web-*]\n");
    assert_contains(text, "running   Mail.send:4              [long-");
}
END_TEST

START_TEST(only_a_terminal_leaves_out_notes)
{
    for (int i = 1; i <= 7; i++) {
        char note[32];
        snprintf(note, sizeof note, PROFILE_NOTE "number %d", i);
        ck_assert(profile_comment(profile, note, &err));
    }
    assert_summary("note: number 6", "note: number 6\nnote: number 7\n\nNo time was recorded.\n");
    free(text);
    text = summary_text_for(profile, (struct terminal){.columns = 80});
    assert_contains(text, "note: number 4\nnote: 3 more;");
}
END_TEST

START_TEST(a_failed_allocation_gives_no_partial_summary)
{
    fill_shop();
    bool out_of_memory = true;
    for (long n = 0; out_of_memory; n++) {
        fail_allocation_after(n);
        bool printed = print_summary(profile, &text);
        out_of_memory = allocation_failed();
        ck_assert(printed != out_of_memory);
        ck_assert(printed == (*text != '\0'));
    }
}
END_TEST

static Suite *summary_suite(void)
{
    TCase *tests = tcase_create("summary");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, a_server_fits_the_golden_text);
    tcase_add_test(tests, an_empty_or_idle_profile_says_so);
    tcase_add_test(tests, without_a_duration_no_threads_are_counted);
    tcase_add_test(tests, filtered_out_time_is_left_out_if_states_were_chosen);
    tcase_add_test(tests, only_a_pool_that_takes_work_is_saturated);
    tcase_add_loop_test(tests, a_call_site_is_the_application_frame_and_its_callee, 0,
                        COUNT_OF(call_site_cases));
    tcase_add_loop_test(tests, a_call_comes_before_the_thread_that_waits_as_long, 0, 2);
    tcase_add_test(tests, time_without_a_stack_is_a_cause_too);
    tcase_add_test(tests, owners_are_ranked_under_their_lock);
    tcase_add_test(tests, what_does_not_fit_is_summed);
    tcase_add_test(tests, huge_names_are_made_safe_and_cut_between_characters);
    tcase_add_test(tests, a_nearly_idle_profile_has_no_table_unless_it_waits_or_is_asked);
    tcase_add_test(tests, a_tiny_cause_has_a_row_only_with_top);
    tcase_add_test(tests, pools_line_up_in_a_file_however_long_they_are);
    tcase_add_test(tests, only_a_terminal_leaves_out_notes);
    tcase_add_test(tests, a_failed_allocation_gives_no_partial_summary);
    Suite *suite = suite_create("summary");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(summary_suite);
}
