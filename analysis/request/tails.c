#include "analysis/request/tails.h"

#include "profile/request/steps.h"

enum { MIN_USUAL_TICKS = 20 };

struct tail_source {
    const struct profile *profile;
    const struct latency *latency;
};

static bool next_slow_request(const void *context, size_t *cursor, struct request *request)
{
    const struct tail_source *source = context;
    while (profile_next_request(source->profile, LIST_OF_REQUESTS, cursor, request))
        if (request->ticks > source->latency->split.ticks &&
            latency_has_request(source->latency, source->profile, request))
            return true;
    return false;
}

static void sum_requests(struct tail *tail, const struct step_analyser *analyser)
{
    const struct profile *profile = analyser->profile;
    uint64_t seen_usual_ticks = 0;
    double slow_carry = 0;
    double usual_carry = 0;
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);) {
        if (!latency_has_request(tail->latency, profile, &request))
            continue;
        bool is_slow = request.ticks > tail->latency->split.ticks;
        if (is_slow)
            tail->slow_count += request.weight;
        else if (request.flags & REQUEST_IS_OPEN)
            continue; /* it may be a slow one that has only begun */
        struct step_reader reader = step_reader_of(profile, &request);
        for (struct timed_step step; step_reader_next(&reader, &step);) {
            if (is_slow) {
                tail->slow_ticks += weighted_ticks(step.sample.ticks, request.weight, &slow_carry);
                continue;
            }
            uint64_t ticks = weighted_ticks(step.sample.ticks, request.weight, &usual_carry);
            seen_usual_ticks += step.sample.ticks;
            tail->usual_ticks += ticks;
            size_t cause = cause_of_step(&tail->causes, analyser->sites, &step.sample);
            if (cause < tail->causes.count)
                tail->usual_cause_ticks[cause] += ticks;
        }
    }
    tail->knows_usual = seen_usual_ticks >= MIN_USUAL_TICKS;
}

static bool ranks_before(const struct latency *a, const struct latency *b)
{
    if (a->is_background != b->is_background)
        return b->is_background;
    if (is_server_boundary(a->boundary) != is_server_boundary(b->boundary))
        return is_server_boundary(a->boundary);
    return a->split.slow_ticks > b->split.slow_ticks;
}

static void offer(const struct latency *chosen[TAILS_KEPT], const struct latency *latency)
{
    if (latency->split.ticks <= 0)
        return;
    for (size_t i = 0; i < TAILS_KEPT && latency; i++) {
        if (!chosen[i] || ranks_before(latency, chosen[i])) {
            const struct latency *displaced = chosen[i];
            chosen[i] = latency;
            latency = displaced;
        }
    }
}

bool tails_find(struct tails *tails, const struct latencies *latencies, struct step_analyser *analyser)
{
    *tails = (struct tails){0};
    const struct latency *chosen[TAILS_KEPT] = {0};
    for (size_t i = 0; i < latencies->pool_count; i++)
        if (!latencies->pools[i].endpoints_differ)
            offer(chosen, &latencies->pools[i]);
    for (size_t i = 0; i < latencies->endpoint_count; i++) {
        const struct latency *endpoint = &latencies->endpoints[i];
        const struct latency *pool = latency_of_pool(latencies, endpoint->pool, endpoint->boundary);
        if (pool && (pool->endpoints_differ || pool->split.ticks <= 0))
            offer(chosen, endpoint);
    }
    for (size_t i = 0; i < TAILS_KEPT && chosen[i]; i++) {
        struct tail *tail = &tails->rows[tails->count++];
        *tail = (struct tail){.latency = chosen[i]};
        struct tail_source source = {analyser->profile, chosen[i]};
        if (!step_causes_find(&tail->causes, analyser, (struct request_source){next_slow_request, &source},
                              TAIL_CAUSES))
            return false;
        sum_requests(tail, analyser);
        if (tail->slow_ticks == 0) /* none of them was kept */
            causes_clear(&tails->rows[--tails->count].causes);
    }
    return true;
}

void tails_clear(struct tails *tails)
{
    while (tails->count > 0)
        causes_clear(&tails->rows[--tails->count].causes);
}

double tail_slow_ticks_each(const struct tail *tail, size_t cause)
{
    return (double)tail->causes.rows[cause].ticks / tail->slow_count;
}

double tail_usual_ticks_each(const struct tail *tail, size_t cause)
{
    const struct latency *latency = tail->latency;
    if (tail->usual_ticks == 0)
        return 0;
    double share = (double)tail->usual_cause_ticks[cause] / (double)tail->usual_ticks;
    return share * (latency->ticks - latency->split.slow_ticks) /
           (latency->count - latency->split.slow_count);
}
