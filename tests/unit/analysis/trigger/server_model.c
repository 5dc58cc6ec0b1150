#include "tests/unit/analysis/trigger/server_model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "output/text/symptom_text.h"
#include "profile/pause_figures.h"
#include "profile/queue_figures.h"
#include "profile/request/latency.h"
#include "tests/unit/support/fixtures.h"

#define TICK_S 0.05

enum { TICK_US = 50000, BUCKET_TICKS = 5, BUCKETS = 8, WINDOW_TICKS = BUCKET_TICKS * BUCKETS };
enum { AT_PAUSE = MODEL_PLACES, AT_REST, SHOWN_PLACES };

struct pool_counts {
    uint64_t ticks[SHOWN_PLACES][BUCKETS];
    uint64_t started, finished, queued_ticks, full_ticks;
};

double model_random(struct model *model)
{
    return (double)(random_at(model->seed, model->draws++) >> 11) / (double)(UINT64_C(1) << 53);
}

static double random_time_s(struct model *model, const struct model_pool *pool, double mean_s)
{
    return pool->has_fixed_times ? mean_s : -mean_s * log(1 - model_random(model));
}

bool model_is_at(const struct model *model, double period_s, double offset_s)
{
    return lround(model->now_s / TICK_S) % lround(period_s / TICK_S) == lround(offset_s / TICK_S);
}

static int64_t now_ns(const struct model *model)
{
    return NS_PER_S + lround(model->now_s / TICK_S) * TICK_US * NS_PER_US;
}

static void take_symptom(void *context, const struct profile *window, const struct symptom *symptom)
{
    struct model *model = context;
    if (incidents_add(&model->incidents, symptom, now_ns(model)) != INCIDENT_FIRES)
        return;
    ck_assert_uint_lt(model->file_count, MODEL_FILES);
    struct model_file *file = &model->files[model->file_count];
    if (!*file->reason)
        snprintf(file->reason, sizeof file->reason, "%.299s", symptom_text(window, symptom).text);
}

struct model *model_new(uint64_t seed, size_t history_bytes)
{
    static const struct trigger triggers[] = {{TRIGGER_SPIKE, 0}, {TRIGGER_SATURATED, 10 * NS_PER_S}};
    struct model *model = calloc(1, sizeof *model);
    ck_assert_ptr_nonnull(model);
    model->seed = seed;
    model->incidents.keep_ns = 120 * NS_PER_S;
    struct detector_config config = {.triggers = triggers,
                                     .trigger_count = COUNT_OF(triggers),
                                     .limit_bytes = history_bytes,
                                     .context = model,
                                     .report = take_symptom};
    model->detector = detector_new(&config, &(struct error){0});
    ck_assert_ptr_nonnull(model->detector);
    return model;
}

void model_free(struct model *model)
{
    detector_free(model->detector);
    free(model);
}

/* Lets the task go on for so long, and returns whether it has ended. */
static bool advance(struct model *model, const struct model_pool *pool, struct model_task *task,
                    double time_s)
{
    while (!pool->is_stalled[task->place]) {
        if (task->left_s > time_s) {
            task->left_s -= time_s;
            return false;
        }
        time_s -= task->left_s;
        if (task->place == AT_DATABASE)
            return true;
        task->place++;
        task->left_s = 0;
        if (task->place == AT_DATABASE)
            task->left_s = random_time_s(
                model, pool, model_random(model) < pool->slow_share ? pool->slow_s : pool->database_s);
    }
    return false;
}

static void add_arrivals(struct model *model, struct model_pool *pool)
{
    if (pool->clients > 0)
        pool->queued = pool->clients - pool->busy;
    for (double left = pool->tasks_per_s * TICK_S; (left += log(1 - model_random(model))) > 0;)
        pool->queued++;
}

static void work(struct model *model, struct model_pool *pool, struct pool_counts *counts)
{
    for (int i = pool->busy; i-- > 0;)
        if (advance(model, pool, &pool->tasks[i], TICK_S))
            pool->tasks[i] = pool->tasks[--pool->busy];
    if (pool->clients > 0)
        pool->queued = pool->clients - pool->busy;
    for (; pool->queued > 0 && pool->busy < pool->threads; pool->queued--) {
        struct model_task task = {.place = AT_COMPUTE, .left_s = random_time_s(model, pool, pool->compute_s)};
        counts->started++;
        if (!advance(model, pool, &task, pool->clients > 0 ? 0 : TICK_S * model_random(model)))
            pool->tasks[pool->busy++] = task;
    }
}

static void tick_pool(struct model *model, struct model_pool *pool, struct pool_counts *counts, int bucket)
{
    bool is_paused = model->now_s < model->paused_until_s;
    uint64_t busy_before = (uint64_t)pool->busy;
    uint64_t started_before = counts->started;
    add_arrivals(model, pool);
    if (!is_paused)
        work(model, pool, counts);
    counts->finished += busy_before + counts->started - started_before - (uint64_t)pool->busy;
    for (const struct model_task *task = pool->tasks; task < pool->tasks + pool->busy; task++)
        counts->ticks[is_paused && task->place == AT_COMPUTE ? AT_PAUSE : task->place][bucket]++;
    counts->ticks[AT_REST][bucket] += (uint64_t)(pool->threads - pool->busy);
    counts->queued_ticks += (uint64_t)pool->queued;
    counts->full_ticks += pool->queued > 0 && pool->busy == pool->threads;
}

static const struct {
    const char *frames;
    enum thread_state state;
} places[SHOWN_PLACES] = {
    [AT_COMPUTE] = {"shop.Price.of:7", STATE_RUNNING}, [AT_LOCK] = {"shop.Stock.reserve:55", STATE_BLOCKED},
    [AT_DATABASE] = {"shop.Orders.load:45", STATE_IO}, [AT_PAUSE] = {"shop.Price.of:7", STATE_PAUSED},
    [AT_REST] = {"shop.Pool.take:9", STATE_WAITING},
};

static void add_samples(struct profile *window, const uint32_t *stacks, const struct model_pool *pool,
                        const struct pool_counts *counts)
{
    for (int place = 0; place < SHOWN_PLACES; place++) {
        struct profile_labels labels = {
            .pool = pool->name, .state = places[place].state, .idle = place == AT_REST};
        if (place == AT_LOCK)
            labels.lock = (struct profile_lock){.type = "shop.Inventory", .owner_pool = "reloader-*"};
        for (uint64_t bucket = 0; bucket < BUCKETS; bucket++)
            profile_add_during(window, &labels, stacks[place], counts->ticks[place][bucket],
                               (struct tick_range){bucket * BUCKET_TICKS, BUCKET_TICKS});
    }
}

static void add_executor(struct profile *window, const struct model_pool *pool,
                         const struct pool_counts *counts)
{
    const uint64_t time_us = (uint64_t)WINDOW_TICKS * TICK_US;
    const struct figure figures[QUEUE_FIGURES] = {
        [QUEUE_LIMIT] = {time_us, time_us * (uint64_t)pool->threads, (uint64_t)pool->threads},
        [QUEUE_LENGTH] = {.count = time_us, .sum = counts->queued_ticks * TICK_US},
        [QUEUE_TASKS] = {.count = time_us, .sum = counts->started},
        [QUEUE_FULL] = {.count = counts->full_ticks * TICK_US},
    };
    for (enum queue_figure figure = 0; figure < QUEUE_FIGURES; figure++) {
        struct figure_key key = queue_figure_key(figure, pool->name);
        profile_add_figure(window, &key, figures[figure], (struct tick_range){0, WINDOW_TICKS});
    }
    profile_add_evidence(window, pool->name,
                         counts->full_ticks > 0 ? POOL_TASKS_WAITED : POOL_FINISHED_TASKS);
}

static void run_window(struct model *model)
{
    struct profile *window = new_profile(1 << 20);
    int64_t tick_ns = TICK_US * NS_PER_US;
    profile_set_times(window,
                      &(struct profile_times){tick_ns, now_ns(model) - NS_PER_S, WINDOW_TICKS * tick_ns});
    profile_begin_timeline(window, BUCKET_TICKS);
    struct pool_counts counts[MODEL_POOLS] = {0};
    for (int tick = 0; tick < WINDOW_TICKS; tick++) {
        if (model->each_tick)
            model->each_tick(model);
        for (int i = 0; model->pools[i].name; i++)
            tick_pool(model, &model->pools[i], &counts[i], tick / BUCKET_TICKS);
        if (model->now_s < model->paused_until_s)
            profile_add_figure(window, &(struct figure_key){.name = FIGURE_PAUSES, .detail = "GC"},
                               (struct figure){1, (uint64_t)tick_ns, (uint64_t)tick_ns},
                               (struct tick_range){(uint64_t)tick, 1});
        model->now_s += TICK_S;
    }
    uint32_t stacks[SHOWN_PLACES];
    for (int place = 0; place < SHOWN_PLACES; place++)
        stacks[place] = push_frames(window, places[place].frames);
    for (int i = 0; model->pools[i].name; i++) {
        add_samples(window, stacks, &model->pools[i], &counts[i]);
        if (!model->pools[i].has_no_executor)
            add_executor(window, &model->pools[i], &counts[i]);
        else if (counts[i].finished > 0)
            profile_add_latency(window, &(struct latency_row){.pool = model->pools[i].name,
                                                              .count = (double)counts[i].finished,
                                                              .max_ticks = 1});
    }
    ck_assert(detector_check(model->detector, window));
    profile_free(window);
}

void model_run(struct model *model, double seconds)
{
    for (long windows = lround(seconds / (WINDOW_TICKS * TICK_S)); windows > 0; windows--) {
        run_window(model);
        if (model->incidents.due_ns && model->incidents.due_ns <= now_ns(model)) {
            model->files[model->file_count++].time_s = model->now_s;
            incidents_end_file(&model->incidents, now_ns(model));
        }
    }
}
