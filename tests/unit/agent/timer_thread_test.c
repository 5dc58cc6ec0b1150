/* The thread set, a timer thread and the signal handler together, on real threads, for TSan to check. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/sample/sampler_lock.h"
#include "agent/sample/timer_thread.h"
#include "tests/unit/agent/fakes/fixture.h"

enum { WORKERS = 4, STEADY = WORKERS };

static struct thread_set *set;
static _Atomic bool done;

static void *work(void *argument)
{
    int id = (int)(intptr_t)argument;
    const char *const names[] = {"a-1", "b-2", "out"};
    for (int i = 0; !done; i++) {
        thread_set_name(set, (uintptr_t)id, (pid_t)syscall(SYS_gettid), names[i % 3]);
        fake_threads[id].in_java = i % 2 == 0;
        usleep(300);
        if (i % 5 == 0)
            thread_set_end(set, (uintptr_t)id);
    }
    return NULL;
}

static void run_pass(void)
{
    int64_t now_ns;
    struct thread_change *changes = thread_set_take(set, &now_ns);
    if (!sampler_pass(fixture.sampler, changes, now_ns))
        abort();
}

static int64_t on_timer(void *unused)
{
    (void)unused;
    sampler_lock_acquire_for_platform_pass();
    run_pass();
    int64_t due_ns = sampler_due_ns(fixture.sampler);
    sampler_lock_release_after_platform_pass();
    return due_ns;
}

START_TEST(a_steady_thread_adds_up_amid_churn)
{
    struct error err;
    set = thread_set_new(NULL, &err);
    thread_set_add_filter(set, "^[abs]", NULL, &err);
    thread_set_name(set, STEADY, 0, "s");
    fixture_open_at(monotonic_ns());
    struct timer_thread *timer =
        timer_thread_start(&(struct timer_task){.thread_name = "timer", .run = on_timer}, &err);
    pthread_t workers[WORKERS];
    for (intptr_t i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, (void *)i);
    for (bool enough = false; !enough; usleep(7000)) {
        sampler_lock_acquire();
        run_pass();
        uint64_t ticks = sampler_stats(fixture.sampler).ticks;
        ck_assert_uint_eq(fixture_total('s'), ticks);
        enough = ticks >= 50 && fixture_total('a') > 0; /* the ticks may pass before a worker has had a CPU */
        sampler_lock_release();
        timer_thread_wake(timer);
        thread_set_remove_filter(set, thread_set_add_filter(set, "^[as]", NULL, &err));
    }
    timer_thread_free(timer); /* first, since the workers do not report their last end */
    done = true;
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    ck_assert_uint_gt(fixture_total('a'), 0);
    ck_assert_uint_eq(fixture_total('o'), 0);
    thread_set_free(set);
    fixture_close();
}
END_TEST

START_TEST(the_set_reports_only_changes_to_matching_threads)
{
    struct error err;
    set = thread_set_new(NULL, &err);
    int slot = thread_set_add_filter(set, "exec", "9$", &err);
    thread_set_name(set, 1, 11, "exec-1");
    thread_set_name(set, 1, 11, "exec-1");
    thread_set_name(set, 2, 12, "other-1");
    thread_set_name(set, 2, 12, "other-2");
    thread_set_name(set, 3, 13, "other-3");
    thread_set_name(set, 1, 11, "exec-9");
    thread_set_end(set, 4);
    int64_t now_ns;
    struct thread_change *joined = thread_set_take(set, &now_ns);
    ck_assert_str_eq(joined->name, "exec-1");
    ck_assert_str_eq(joined->pool, "exec-*");
    ck_assert_int_eq(joined->tid, 11);
    ck_assert_ptr_null(joined->next->name);
    ck_assert_ptr_null(joined->next->next);
    thread_change_free(joined->next);
    thread_change_free(joined);

    struct thread_counts counts = thread_set_counts(set, slot);
    ck_assert(counts.matching == 0 && counts.total == 3 && counts.ever_matched);
    char pools[100] = "";
    FILE *out = fmemopen(pools, sizeof pools, "w");
    thread_set_print_pools(set, out);
    fclose(out);
    ck_assert_str_eq(pools, "\n  2 other-*\n  1 exec-*");
    thread_set_free(set);
}
END_TEST

/* Each as "NAME matches/left/returned", with = for a name that is kept and - for none. */
static void expect_changes(const char *expected)
{
    char text[200] = "";
    int64_t now_ns;
    for (struct thread_change *change = thread_set_take(set, &now_ns), *next; change; change = next) {
        next = change->next;
        sprintf(text + strlen(text), "%s %d/%d/%d, ",
                change->name         ? change->name
                : change->keeps_name ? "="
                                     : "-",
                change->match_state.matches, change->match_state.has_left, change->match_state.has_returned);
        thread_change_free(change);
    }
    ck_assert_str_eq(text, expected);
}

START_TEST(each_filter_has_its_own_view_of_a_thread)
{
    struct error err;
    set = thread_set_new(NULL, &err);
    thread_set_name(set, 1, 11, "ab");
    int first = thread_set_add_filter(set, "a", NULL, &err);
    int second = thread_set_add_filter(set, "b", NULL, &err);
    expect_changes("ab 1/0/0, = 3/0/0, ");
    thread_set_name(set, 1, 11, "b");
    thread_set_name(set, 1, 11, "c");
    thread_set_name(set, 1, 11, "d");
    thread_set_name(set, 1, 11, "a");
    expect_changes("b 2/1/0, - 0/3/0, a 1/2/1, ");
    ck_assert(thread_set_counts(set, first).matching == 1 && thread_set_counts(set, second).matching == 0);
    thread_set_remove_filter(set, first);
    thread_set_remove_filter(set, second);
    expect_changes("- 0/2/0, - 0/0/0, ");
    ck_assert(!thread_set_counts(set, thread_set_add_filter(set, "x", NULL, &err)).ever_matched);
    thread_set_free(set);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-timer");
    TCase *tests = tcase_create("timer");
    tcase_add_test(tests, a_steady_thread_adds_up_amid_churn);
    tcase_add_test(tests, the_set_reports_only_changes_to_matching_threads);
    tcase_add_test(tests, each_filter_has_its_own_view_of_a_thread);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
