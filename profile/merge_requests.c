#include "profile/merge_requests.h"

#include "profile/model.h"
#include "profile/request/latency.h"
#include "profile/request/steps.h"

static uint32_t scaled_ticks(const struct merger *merger, uint32_t ticks)
{
    return (uint32_t)min_u64(ticks * min_u64(merger->scale, UINT32_MAX), UINT32_MAX);
}

/* The stored counts are of all requests of a pool at any time. For fewer, the kept requests are counted. */
static bool uses_stored_counts(const struct merger *merger, const char *pool)
{
    const struct merge *merge = merger->merge;
    if (merger->first > 0 || merger->end < merger->duration)
        return false;
    return !merge->recounts_pool || !merge->recounts_pool(merge->context, pool);
}

/* Whether `to` has the pool. It does not if all its samples were left out. */
static bool keeps_pool(const struct merger *merger, const char *pool)
{
    return !merger->merge->choose || profile_knows_name(merger->to, pool);
}

/* row->pool is already its name in `to`. */
static void add_counts(const struct merger *merger, struct latency_row row)
{
    if (row.flags & LATENCY_IS_OPEN || !keeps_pool(merger, row.pool))
        return;
    if (merger->scale > 1) { /* an unseen request may be longer than a tick of `to` */
        row.unseen = 0;
        row.flags &= ~(unsigned)LATENCY_COUNTS_UNSEEN;
    }
    row.ticks *= (double)merger->scale;
    row.max_ticks = scaled_ticks(merger, row.max_ticks);
    profile_add_latency(merger->to, &row);
}

static void add_stored_counts(const struct merger *merger)
{
    const struct merge *merge = merger->merge;
    struct latency_row row;
    for (size_t cursor = 0; profile_next_latency(merger->from, &cursor, &row);) {
        if (merge->rename_pool)
            row.pool = merge->rename_pool(merge->context, row.pool);
        if (!uses_stored_counts(merger, row.pool))
            continue;
        if (!merge->choose_counts || merge->choose_counts(merge->context, &row))
            add_counts(merger, row);
    }
}

static struct sample read_step(const struct merger *merger, const struct request_step *step)
{
    struct sample sample;
    request_step_read(merger->from, step, &sample);
    if (merger->merge->change_step)
        merger->merge->change_step(merger->merge->context, &sample.labels, sample.stack);
    return sample;
}

static struct request_step copy_step(struct merger *merger, const struct request_step *step)
{
    struct sample sample = read_step(merger, step);
    merger_copy_stacks(merger, &sample);
    return request_step_make(merger->to, &sample.labels, sample.stack, scaled_ticks(merger, step->ticks));
}

static void add_request(struct merger *merger, enum request_list list, struct request request)
{
    request.first_tick = merged_tick(request.first_tick - (int64_t)merger->first, merger->merge);
    request.ticks = scaled_ticks(merger, request.ticks);
    if (merger->scale > 1) { /* as in add_counts */
        request.unseen = 0;
        request.flags &= ~(unsigned)REQUEST_COUNTS_UNSEEN;
    }
    if (!profile_offer_request(merger->to, list, &request))
        return;
    struct request_step steps[MAX_REQUEST_STEPS];
    for (uint32_t i = 0; i < request.step_count; i++)
        steps[i] = copy_step(merger, &request.steps[i]);
    request.steps = steps;
    profile_add_request(merger->to, list, &request);
}

static bool is_wanted(const struct merger *merger, enum request_list list, struct request *request)
{
    const struct merge *merge = merger->merge;
    int64_t first_tick = merger->first > 0 ? (int64_t)merger->first : INT64_MIN;
    if (!request_overlaps(request, first_tick, (int64_t)min_u64(merger->end, INT64_MAX)))
        return false;
    return !merge->choose_request || merge->choose_request(merge->context, list, request);
}

void merger_add_requests(struct merger *merger)
{
    add_stored_counts(merger);
    for (enum request_list list = 0; list < REQUEST_LISTS; list++) {
        struct request request;
        for (size_t cursor = 0; profile_next_request(merger->from, list, &cursor, &request);) {
            struct sample first = read_step(merger, &request.steps[0]);
            if (!keeps_pool(merger, home_of(&first)) || !is_wanted(merger, list, &request))
                continue;
            if (list == LIST_OF_REQUESTS && !uses_stored_counts(merger, home_of(&first)))
                add_counts(merger, latency_row_of(&request, home_of(&first)));
            add_request(merger, list, request);
        }
    }
}

/* Only the part of a step within the window counts, so that the average threads are right. */
static void add_step(struct merger *merger, struct timed_step *step, float weight, double *carry)
{
    const struct merge *merge = merger->merge;
    int64_t window_end = (int64_t)min_u64(merger->end, merger->duration);
    int64_t first = step->first_tick > (int64_t)merger->first ? step->first_tick : (int64_t)merger->first;
    int64_t end = step->first_tick + (int64_t)step->sample.ticks;
    if (end > window_end)
        end = window_end;
    if (end <= first)
        return;
    struct tick_range when = {merge->offset + ((uint64_t)first - merger->first) * merger->scale,
                              (uint64_t)(end - first) * merger->scale};
    uint64_t ticks = weighted_ticks(when.length, weight, carry);
    if (merge->choose && !merge->choose(merge->context, &step->sample.labels, step->sample.stack, ticks))
        return;
    merger_copy_stacks(merger, &step->sample);
    profile_add_during(merger->to, &step->sample.labels, step->sample.stack, ticks, when);
}

void merger_add_steps(struct merger *merger)
{
    double carry = 0;
    struct request request;
    for (size_t cursor = 0; profile_next_request(merger->from, LIST_OF_REQUESTS, &cursor, &request);) {
        if (!is_wanted(merger, LIST_OF_REQUESTS, &request))
            continue;
        struct step_reader reader = step_reader_of(merger->from, &request);
        for (struct timed_step step; step_reader_next(&reader, &step);)
            add_step(merger, &step, request.weight, &carry);
    }
}
