#include "agent/recording/executor_checks.h"

#include "agent/engine/busy_workers.h"
#include "agent/recording/state.h"
#include "agent/sample/sampler_lock.h"

struct check {
    struct busy_workers workers;
    unsigned evidence[MAX_BUSY_WORKERS]; /* for each worker an enum pool_evidence, or 0 */
};

static unsigned evidence_of(const struct jvm_executor *executor)
{
    if (executor->waiting_tasks > 0)
        return POOL_TASKS_WAITED;
    if (executor->has_room)
        return POOL_HAD_ROOM;
    if (executor->finished_tasks > 0)
        return POOL_FINISHED_TASKS;
    return executor->waiting_tasks == 0 ? POOL_IN_FIRST_TASK : 0;
}

static void read_executors(void *context)
{
    struct check *check = context;
    for (size_t i = 0; i < check->workers.count; i++) {
        struct jvm_executor executor;
        if (jvm_read_executor(&check->workers.at[i].thread, &executor))
            check->evidence[i] = evidence_of(&executor);
    }
}

void recording_check_executors(struct recording *recording, jvm_caller *call_jvm)
{
    int64_t now_ns = monotonic_ns();
    if (recording_is_finished(recording) || now_ns < recording->next_executor_check_ns)
        return;
    int64_t age_ns = now_ns - tick_time_ns(&recording->schedule, recording->first_tick);
    recording->next_executor_check_ns = now_ns + earlier_of(age_ns / 2, NS_PER_S);

    struct check check = {0};
    sampler_lock_acquire();
    engine_pick_busy_workers(recording->subscription.engine, recording->current->filter, &check.workers);
    sampler_lock_release();
    call_jvm(read_executors, &check);
    sampler_lock_acquire();
    for (size_t i = 0; i < check.workers.count; i++)
        if (check.evidence[i])
            profile_add_evidence(recording->current->profile, check.workers.at[i].pool, check.evidence[i]);
    sampler_lock_release();
    busy_workers_clear(&check.workers);
}
