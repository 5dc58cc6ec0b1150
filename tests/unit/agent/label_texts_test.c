/* An engine's label texts under endless thread names: the table stays small, and no label changes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/engine/registry.h"
#include "base/clock.h"
#include "profile/model.h"
#include "tests/unit/agent/fakes/fake_clock.h"
#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/support/fixtures.h"

enum { WORKER = 2, WAITER = 4, OWNER = 6, TASKS = 3000, IDLE_PLACE = 99 };

#define INTERVAL_NS (10 * NS_PER_MS)

static void run_for_one_tick(const char *name, int place)
{
    fake_name(WORKER, name);
    fake_move(WORKER, place);
    fake_clock_advance(INTERVAL_NS);
}

/* Returns the most memory that the texts took. Task N runs at place N % 50. */
static size_t run_tasks(const struct aggregator *aggregator)
{
    static char name[64];
    size_t max_bytes = 0;
    for (int task = 0; task < TASKS; task++) {
        snprintf(name, sizeof name, "task %d with a rather long name", task);
        run_for_one_tick(name, task % 50);
        size_t bytes = label_texts_bytes(aggregator->texts);
        max_bytes = bytes > max_bytes ? bytes : max_bytes;
    }
    return max_bytes;
}

static void check_task(const struct profile *profile, const struct sample *sample)
{
    char function[16];
    snprintf(function, sizeof function, "m%ld",
             strtol(sample->labels.thread + strlen("task "), NULL, 10) % 50);
    ck_assert_str_eq(call_tree_function(&profile->tree, sample->stack), function);
    ck_assert_str_eq(sample->labels.pool, "task * with a rather long name");
    ck_assert_pstr_eq(sample->labels.home, "worker-*");
    ck_assert_uint_eq(sample->ticks, 1);
}

static void check_waiter(const struct sample *sample)
{
    ck_assert_str_eq(sample->labels.pool, "waiter-*");
    ck_assert_pstr_eq(sample->labels.lock.type, "L1");
    ck_assert_pstr_eq(sample->labels.lock.owner_thread, "owner-1");
    ck_assert_pstr_eq(sample->labels.lock.owner_pool, "owner-*");
    ck_assert_uint_eq(sample->ticks, TASKS + 1);
}

START_TEST(endless_names_are_dropped_and_labels_stay_right)
{
    struct error err;
    struct options options;
    struct subscription subscription;
    fake_clock_begin();
    fake_threads[WAITER].activity = JVM_MONITOR_ENTER;
    fake_threads[WAITER].lock = 1;
    fake_locks[1].owner = OWNER;
    fake_name(WAITER, "waiter-1");
    fake_name(OWNER, "owner-1");
    ck_assert(options_parse(&options, "interval=10ms,skip=owner,idle=m99", &err));
    ck_assert(engine_registry_join(&options, &subscription, &err));
    struct aggregator aggregator = {
        .profile = new_profile(64 << 20), .filter = 1, .keeps_threads_apart = true, .end_tick = UINT64_MAX};
    engine_lock(subscription.engine);
    engine_attach(subscription.engine, &aggregator);
    engine_unlock(subscription.engine);

    run_for_one_tick("worker-1", IDLE_PLACE);
    ck_assert_uint_lt(run_tasks(&aggregator), 20 << 10); /* all names together take 150 KB */
    engine_lock(subscription.engine);
    engine_detach(subscription.engine, &aggregator);
    engine_unlock(subscription.engine);

    int tasks = 0;
    int waiters = 0;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(aggregator.profile, &cursor, &sample);) {
        if (strcmp(sample.labels.thread, "waiter-1") == 0) {
            check_waiter(&sample);
            waiters++;
        } else if (strcmp(sample.labels.thread, "worker-1") != 0) {
            check_task(aggregator.profile, &sample);
            tasks++;
        }
    }
    ck_assert_int_eq(tasks, TASKS);
    ck_assert_int_eq(waiters, 1);
    engine_registry_leave(&subscription);
    engine_registry_sweep();
    profile_free(aggregator.profile);
    options_clear(&options);
    fake_clock_end();
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-texts");
    TCase *tests = tcase_create("texts");
    tcase_add_test(tests, endless_names_are_dropped_and_labels_stay_right);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
