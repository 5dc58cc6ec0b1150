#include "agent/engine/queue_totals.h"

#include "base/clock.h"
#include "base/minmax.h"

static void add_limit(struct queue_totals *totals, int32_t limit, uint64_t time_us)
{
    uint64_t threads = limit > 0 ? min_u64((uint64_t)limit, QUEUE_NO_LIMIT) : QUEUE_NO_LIMIT;
    figure_add(&totals->figures[QUEUE_LIMIT], (struct figure){time_us, threads * time_us, threads});
}

/* Between two readings, the length is taken to change evenly. */
static void add_length(struct queue_totals *totals, struct queue_history *history,
                       const struct jvm_executor_reading *reading, uint64_t time_us)
{
    if (history->waiting_tasks < 0 || reading->waiting_tasks < 0)
        return;
    uint64_t wait_us = (uint64_t)(history->waiting_tasks + reading->waiting_tasks) * time_us / 2;
    figure_add(&totals->figures[QUEUE_LENGTH], (struct figure){.count = time_us, .sum = wait_us});
    totals->figures[QUEUE_FULL].count += (uint64_t)(history->is_full + reading->is_full) * time_us / 2;
    totals->round_length += (uint64_t)reading->waiting_tasks;
    history->uncounted_wait_us += wait_us;
}

static void add_tasks(struct queue_totals *totals, struct queue_history *history,
                      const struct jvm_executor_reading *reading, uint64_t time_us)
{
    history->uncounted_us += time_us;
    if (reading->count == JVM_TASKS_NOT_COUNTED)
        return;
    if (reading->count == JVM_TASKS_COUNTED) {
        uint64_t tasks = reading->started_tasks;
        figure_add(&totals->figures[QUEUE_TASKS],
                   (struct figure){.count = history->uncounted_us, .sum = tasks});
        figure_add(&totals->figures[QUEUE_WAIT],
                   (struct figure){.count = tasks, .sum = history->uncounted_wait_us});
    }
    history->uncounted_us = 0;
    history->uncounted_wait_us = 0;
}

void queue_totals_add(struct queue_totals *totals, struct queue_history *history,
                      const struct jvm_executor_reading *reading, int64_t now_ns)
{
    if (reading->limit > 0)
        history->limit = reading->limit;
    if (totals && history->read_ns != 0) {
        uint64_t time_us = (uint64_t)(now_ns / NS_PER_US - history->read_ns / NS_PER_US);
        add_limit(totals, history->limit, time_us);
        add_length(totals, history, reading, time_us);
        add_tasks(totals, history, reading, time_us);
    }
    history->read_ns = now_ns;
    history->waiting_tasks = reading->waiting_tasks;
    history->is_full = reading->is_full;
}

void queue_totals_add_unread(struct queue_totals *totals, const struct queue_history *history,
                             int64_t time_ns)
{
    add_limit(totals, history->limit, (uint64_t)(time_ns / NS_PER_US));
}

void queue_totals_end_round(struct queue_totals *totals)
{
    figure_add(&totals->figures[QUEUE_LENGTH], (struct figure){.max = totals->round_length});
    totals->round_length = 0;
}

void queue_totals_report(const struct queue_totals *totals, const char *pool, struct tick_range when,
                         struct aggregator *aggregators)
{
    for (struct aggregator *aggregator = aggregators; aggregator; aggregator = aggregator->next) {
        if (!(aggregator->filter & totals->matches))
            continue;
        for (enum queue_figure figure = 0; figure < QUEUE_FIGURES; figure++) {
            struct figure_key key = queue_figure_key(figure, pool);
            aggregator_add_figure(aggregator, &key, totals->figures[figure], when);
        }
    }
}
