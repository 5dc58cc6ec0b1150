/* Which load fires the triggers spike and saturated, on a simulated server. */
#include <math.h>
#include <stdio.h>

#include "tests/unit/analysis/trigger/server_model.h"
#include "tests/unit/support/fixtures.h"

enum { WEB, TAIL, RARE, WAVES, BURSTS, CRON_CLIENTS, SMALL, CLOSED, OWN_LOOPS, EXPORT, INDEXER, SCHEDULER };

static const struct model_pool noisy_pools[] = {
    [WEB] = {"web-*", 200, .tasks_per_s = 100, .compute_s = 0.02, .database_s = 0.08},
    [TAIL] = {"tail-*", 100, .tasks_per_s = 40, .compute_s = 0.01, .database_s = 0.02, .slow_share = 0.02,
              .slow_s = 2},
    [RARE] = {"rare-*", 50, .tasks_per_s = 0.7, .compute_s = 0.1, .database_s = 1.5},
    [WAVES] = {"waves-*", 100, .compute_s = 0.02, .database_s = 0.1},
    [BURSTS] = {"bursts-*", 100, .tasks_per_s = 30, .compute_s = 0.02, .database_s = 0.1},
    [CRON_CLIENTS] = {"api-*", 100, .tasks_per_s = 20, .compute_s = 0.02, .database_s = 0.1},
    [SMALL] = {"small-*", 4, .tasks_per_s = 12, .compute_s = 0.05, .database_s = 0.15},
    [CLOSED] = {"closed-*", 40, .clients = 30, .compute_s = 0.2, .database_s = 0.3},
    [OWN_LOOPS] = {"loops-*", 50, .tasks_per_s = 30, .compute_s = 0.05, .database_s = 0.1,
                   .has_no_executor = true},
    [EXPORT] = {"export-*", 8, .compute_s = 8, .database_s = 12, .has_fixed_times = true},
    [INDEXER] = {"indexer-*", 32, .compute_s = 0.5, .has_fixed_times = true},
    [SCHEDULER] = {"sched-*", 8, .compute_s = 0.05, .has_fixed_times = true},
};

static struct model *model;

static void add_noise(struct model *noisy)
{
    struct model_pool *pools = noisy->pools;
    pools[WAVES].tasks_per_s = 60 + 50 * sin(noisy->now_s / 40);
    if (model_is_at(noisy, 1, 0) && model_random(noisy) < 0.3)
        pools[BURSTS].tasks_per_s = model_random(noisy) < 0.1 ? 120 : 30;
    if (model_is_at(noisy, 60, 20) || model_is_at(noisy, 60, 23))
        pools[CRON_CLIENTS].tasks_per_s = model_is_at(noisy, 60, 20) ? 160 : 20;
    pools[OWN_LOOPS].tasks_per_s = fmod(noisy->now_s, 170) > 166 ? 150 : 30;
    if (model_is_at(noisy, 300, 45))
        pools[EXPORT].queued += 8;
    if (model_is_at(noisy, 600, 130))
        pools[INDEXER].queued += 320;

    /* A heartbeat each second, and six longer jobs each quarter of an hour. */
    bool runs_jobs = model_is_at(noisy, 900, 200.5);
    pools[SCHEDULER].database_s = runs_jobs ? 4 : 0;
    pools[SCHEDULER].compute_s = runs_jobs ? 0 : 0.05;
    pools[SCHEDULER].queued += runs_jobs ? 6 : model_is_at(noisy, 1, 0);

    if (model_is_at(noisy, 420, 77))
        noisy->paused_until_s = noisy->now_s + 1.5;
    else if (noisy->now_s >= noisy->paused_until_s && model_random(noisy) < 0.005)
        noisy->paused_until_s = noisy->now_s + 0.3 * model_random(noisy);
}

static void start_noisy(uint64_t seed)
{
    model = model_new(seed, 2 << 20);
    memcpy(model->pools, noisy_pools, sizeof noisy_pools);
    model->each_tick = add_noise;
}

static void start_with(struct model_pool pool)
{
    model = model_new(1, 2 << 20);
    model->pools[0] = pool;
}

static void end(void)
{
    model_free(model);
}

static void expect_files(size_t count)
{
    const struct model_file *extra = &model->files[count];
    ck_assert_msg(model->file_count == count && !*extra->reason, "%zu files; %.0f s: %s", model->file_count,
                  extra->time_s, extra->reason);
}

static void expect_file(size_t number, double start_s, const char *part)
{
    const struct model_file *file = &model->files[number];
    ck_assert_uint_gt(model->file_count, number);
    assert_contains(file->reason, part);
    ck_assert_msg(file->time_s > start_s && file->time_s - start_s <= 14.01, "%.1f s after the start: %s",
                  file->time_s - start_s, file->reason);
}

/* Returns the time at which the stall began. */
static double stall(struct model_pool *pool, enum model_place place, double seconds)
{
    double start_s = model->now_s;
    pool->is_stalled[place] = true;
    model_run(model, seconds);
    pool->is_stalled[place] = false;
    return start_s;
}

START_TEST(an_hour_of_noisy_load_fires_nothing)
{
    start_noisy(0);
    model_run(model, 3600);
    expect_files(0);
}
END_TEST

static const struct {
    int pool;
    enum model_place place;
    double seconds;
    const char *reason;
} stalls[] = {
    {WEB, AT_LOCK, 2, "; blocked in Stock.reserve:55 on Inventory, held by reloader-*"},
    {WEB, AT_DATABASE, 40, " threads of web-*, usually "},
    {WEB, AT_COMPUTE, 4, "running in Price.of"},
    {TAIL, AT_DATABASE, 4, "io in Orders.load:45"},
    {BURSTS, AT_DATABASE, 4, "threads of bursts-*"},
    {CLOSED, AT_LOCK, 2, "30.0 threads of closed-*, usually 0.0"},
    {OWN_LOOPS, AT_DATABASE, 2, "threads of loops-*"},
    {SMALL, AT_DATABASE, 30, "4.0 busy threads of small-*"},
};

START_TEST(a_stall_in_noisy_load_gives_one_file_in_time)
{
    start_noisy(7);
    model_run(model, 100);
    double start_s = stall(&model->pools[stalls[_i].pool], stalls[_i].place, stalls[_i].seconds);
    model_run(model, 120);
    expect_file(0, start_s, stalls[_i].reason);
    expect_files(1);
}
END_TEST

START_TEST(a_stall_soon_after_the_start_fires)
{
    start_with(noisy_pools[WEB]);
    model_run(model, 6);
    stall(model->pools, AT_DATABASE, 2);
    model_run(model, 4);
    expect_file(0, 6, "spike since 1970-01-01 00:00:06 UTC: ");
}
END_TEST

/* By its end, the stall is the history's usual level, and the normal work looks like a spike. */
START_TEST(a_long_stall_and_its_end_give_one_file)
{
    start_with((struct model_pool){"web-*", 40, .clients = 30, .compute_s = 0.01, .database_s = 0.5,
                                   .has_no_executor = true});
    model_run(model, 60);
    stall(model->pools, AT_LOCK, 600);
    model_run(model, 300);
    expect_files(1);
    double start_s = stall(model->pools, AT_LOCK, 2);
    model_run(model, 10);
    expect_file(1, start_s, "blocked");
}
END_TEST

/* The limit allows no file for the next ten minutes. */
static void use_up_the_limit(void)
{
    for (int i = 0; i < MAX_INCIDENTS_PER_HOUR; i++)
        incidents_end_file(&model->incidents, -3000 * NS_PER_S);
}

/* The end of the shorter stall looks like a spike of the usual work, which lasts. */
START_TEST(a_spike_over_the_limit_gets_its_file_later_only_if_it_lasts)
{
    start_with((struct model_pool){"web-*", 40, .clients = 30, .compute_s = 0.01, .database_s = 0.5,
                                   .has_no_executor = true});
    use_up_the_limit();
    model_run(model, 60);
    stall(model->pools, AT_LOCK, _i ? 600 : 300);
    model_run(model, 400);
    ck_assert_uint_eq(model->incidents.left_out, 1);
    expect_files((size_t)_i);
    if (_i)
        expect_file(0, 590, "00:01:00 UTC: 30.0 threads of web-*, usually 0.0; blocked in Stock.reserve:55");
}
END_TEST

static void run_job_in_first_pool(struct model *server)
{
    server->pools->is_stalled[AT_COMPUTE] = fmod(server->now_s, 300) > 296;
}

/* The requests are held up each time, and nothing shows at first that it will happen again. */
START_TEST(a_job_that_holds_up_a_serving_pool_every_five_minutes_gets_three_files)
{
    start_with(noisy_pools[WEB]);
    model->each_tick = run_job_in_first_pool;
    model_run(model, 2400);
    expect_files(3);
}
END_TEST

START_TEST(an_idle_pool_fires_if_a_lock_holds_it_up_or_many_threads_wait)
{
    const int threads[] = {8, 8, 40};
    start_with((struct model_pool){"night-*", 50, .database_s = 0.01});
    model_run(model, 20);
    model->pools->queued = threads[_i];
    stall(model->pools, _i == 1 ? AT_LOCK : AT_DATABASE, 4);
    model_run(model, 10);
    expect_files(_i > 0);
}
END_TEST

START_TEST(a_pool_that_gets_too_much_work_fires)
{
    start_with(noisy_pools[SMALL]);
    model_run(model, 30);
    model->pools->tasks_per_s *= 3;
    model_run(model, 900);
    expect_file(0, 30, "saturated since ");
    assert_contains(model->files[0].reason, " queued; the largest cause is io in Orders.load:45");
    expect_files(1);
}
END_TEST

START_TEST(a_long_pause_fires)
{
    start_with(noisy_pools[WEB]);
    model_run(model, 30);
    model->paused_until_s = model->now_s + 8;
    model_run(model, 30);
    expect_file(0, 30, "the JVM was paused for 4.0 s or more");
    expect_files(1);
}
END_TEST

/* The history has room for half of the series. A cause that it has dropped must not seem to start from 0. */
START_TEST(a_small_history_misses_no_large_stall_and_invents_none)
{
    model = model_new(3, 0);
    for (int i = 0; i < MODEL_POOLS - 1; i++) {
        static char names[MODEL_POOLS][8];
        snprintf(names[i], sizeof names[i], "p%c-*", 'a' + i);
        model->pools[i] = (struct model_pool){names[i], 100, .tasks_per_s = 20 + 2 * i, .compute_s = 0.15,
                                              .database_s = 0.15};
    }
    model_run(model, 300);
    expect_files(0);
    double start_s = stall(&model->pools[MODEL_POOLS - 2], AT_LOCK, 4);
    model_run(model, 6);
    expect_file(0, start_s, "threads of po-*");
}
END_TEST

static Suite *detector_suite(void)
{
    TCase *tests = tcase_create("simulated server");
    tcase_add_checked_fixture(tests, NULL, end);
    tcase_add_test(tests, an_hour_of_noisy_load_fires_nothing);
    tcase_add_loop_test(tests, a_stall_in_noisy_load_gives_one_file_in_time, 0, COUNT_OF(stalls));
    tcase_add_test(tests, a_stall_soon_after_the_start_fires);
    tcase_add_test(tests, a_long_stall_and_its_end_give_one_file);
    tcase_add_loop_test(tests, a_spike_over_the_limit_gets_its_file_later_only_if_it_lasts, 0, 2);
    tcase_add_test(tests, a_job_that_holds_up_a_serving_pool_every_five_minutes_gets_three_files);
    tcase_add_loop_test(tests, an_idle_pool_fires_if_a_lock_holds_it_up_or_many_threads_wait, 0, 3);
    tcase_add_test(tests, a_pool_that_gets_too_much_work_fires);
    tcase_add_test(tests, a_long_pause_fires);
    tcase_add_test(tests, a_small_history_misses_no_large_stall_and_invents_none);
    Suite *suite = suite_create("detector");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(detector_suite);
}
