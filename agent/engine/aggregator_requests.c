/* Adds requests and single waits to an aggregator's profile. */
#include "agent/engine/aggregator.h"

#include <string.h>

#include "agent/request/report.h"
#include "base/minmax.h"
#include "profile/request/kinds.h"

/* Changes the request to how it stood at the end of the window, with ticks from the window's start. False if
 * it does not belong to the window. A request belongs to the window in which it was found to have ended, and
 * is open in the earlier ones. */
static bool fit_to_window(const struct aggregator *aggregator, uint64_t noticed_tick, struct request *request)
{
    int64_t start_tick = (int64_t)aggregator_start_tick(aggregator);
    if (noticed_tick >= aggregator->end_tick)
        request->flags |= REQUEST_IS_OPEN;
    if (request->flags & REQUEST_IS_OPEN) {
        int64_t end_tick = (int64_t)min_u64(noticed_tick, aggregator->end_tick);
        if (end_tick <= start_tick || end_tick <= request->first_tick)
            return false;
        request->ticks = (uint32_t)min_u64((uint64_t)(end_tick - request->first_tick), UINT32_MAX);
        request_mark_if_late(request, (uint64_t)end_tick - aggregator->recording_tick);
    } else if ((int64_t)noticed_tick < start_tick) {
        return false;
    } else if (request_end_tick(request) <= start_tick) {
        request->flags |= REQUEST_ENDED_AT_START;
    }
    request->first_tick -= (int64_t)aggregator->first_tick;
    return true;
}

static struct request_step make_step(struct aggregator *aggregator, const struct open_step *step,
                                     uint32_t ticks)
{
    struct sample_batch batch = thread_sample_batch(&step->sample);
    struct label_ids ids = aggregator_labels_of(aggregator, &batch);
    return label_remap_step(&aggregator->cache.labels, &ids, aggregator_stack_of(aggregator, batch.stack),
                            ticks);
}

/* Cuts the steps off at the request's end, or lengthens the last one to reach it. */
static void add_with_steps(struct aggregator *aggregator, const struct request_report *report,
                           struct request request)
{
    uint32_t earlier_ticks = report->request.ticks;
    for (uint32_t i = 0; i < report->request.step_count; i++)
        earlier_ticks -= report->steps[i].ticks;
    if (earlier_ticks >= request.ticks)
        return;
    struct request_step steps[MAX_REQUEST_STEPS];
    request.steps = steps;
    request.step_count = 0;
    for (uint32_t left_ticks = request.ticks - earlier_ticks; left_ticks > 0; request.step_count++) {
        const struct open_step *step = &report->steps[request.step_count];
        bool is_last = request.step_count + 1 == report->request.step_count || step->ticks >= left_ticks;
        steps[request.step_count] = make_step(aggregator, step, is_last ? left_ticks : step->ticks);
        left_ticks -= steps[request.step_count].ticks;
    }
    profile_add_request(aggregator->profile, report->list, &request);
}

static void count_request(struct aggregator *aggregator, const struct request_report *report,
                          const struct request *request)
{
    const struct thread_sample *first = &report->steps[0].sample;
    uint32_t pool = first->home == NO_TEXT ? first->pool : first->home;
    struct latency_row row = latency_row_of(request, label_texts_get(aggregator->texts, pool));
    row.endpoint = label_texts_get(aggregator->texts, report->counted_endpoint);
    profile_add_latency(aggregator->profile, &row);
}

/* A thread that is named after its work, as in "exec-3 GET /users/42", may have users' ids in its name. In
 * the name of its pool they are folded. */
static const char *thread_name_to_keep(const struct aggregator *aggregator,
                                       const struct request_report *report)
{
    const struct thread_sample *last = &report->steps[report->request.step_count - 1].sample;
    const char *name = report->request.texts[REQUEST_THREAD];
    if (!name || aggregator->keeps_threads_apart)
        return name;
    bool is_renamed_worker = last->home != NO_TEXT && last->home != last->pool;
    if (is_renamed_worker || strpbrk(name, "/?=&%@"))
        return label_texts_get(aggregator->texts, last->pool);
    return name;
}

void aggregator_add_request(struct aggregator *aggregator, const struct request_report *report)
{
    struct request request = report->request;
    if (!(report->matches & aggregator->filter) || !fit_to_window(aggregator, report->noticed_tick, &request))
        return;
    if (report->list == LIST_OF_REQUESTS && !(request.flags & REQUEST_IS_OPEN))
        count_request(aggregator, report, &request);
    if (!profile_offer_request(aggregator->profile, report->list, &request))
        return;
    request.texts[REQUEST_THREAD] = thread_name_to_keep(aggregator, report);
    add_with_steps(aggregator, report, request);
}
