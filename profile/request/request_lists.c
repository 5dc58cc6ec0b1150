/* The functions of request.h. */
#include "profile/model.h"

const char *request_boundary_name(enum request_boundary boundary)
{
    static const char *const names[BOUNDARIES] = {"http", "task", "thread", "idle", "trace", "name"};
    return names[boundary];
}

bool request_overlaps(const struct request *request, int64_t first_tick, int64_t end_tick)
{
    return request->first_tick < end_tick && request_end_tick(request) > first_tick;
}

bool profile_next_request(const struct profile *profile, enum request_list list, size_t *cursor,
                          struct request *request)
{
    int64_t window_tick = (int64_t)(profile->window.first_bucket * profile->timeline.bucket_ticks);
    while (request_store_next(&profile->requests[list], cursor, request)) {
        request->first_tick -= window_tick;
        if (window_tick == 0 || request_overlaps(request, 0, INT64_MAX))
            return true;
    }
    return false;
}

void request_step_read(const struct profile *profile, const struct request_step *step, struct sample *sample)
{
    *sample = (struct sample){.stack = step->stack, .ticks = step->ticks, .id = NO_ID};
    sample_read_labels(profile, label_set_of_number(step->labels), sample);
    sample_apply_homes(profile, sample);
}

const char *request_pool(const struct profile *profile, const struct request *request)
{
    struct sample sample;
    request_step_read(profile, &request->steps[0], &sample);
    return home_of(&sample);
}

struct request_step request_step_make(struct profile *profile, const struct profile_labels *labels,
                                      uint32_t stack, uint32_t ticks)
{
    struct label_set_id set = samples_intern_fitting_labels(profile, labels);
    return (struct request_step){.labels = label_set_number(set), .stack = stack, .ticks = ticks};
}

/* Stacks must not displace the requests, so these may use the memory that is kept for labels. */
static struct mem_budget budget_for_requests(struct profile *profile)
{
    return budget_for_labels(profile, LABELS_DETAILED);
}

/* The first limit leaves room in a file of 2 MiB, which is what Pyroscope takes. It holds about 15,000 short
 * requests. */
static size_t max_bytes_of(const struct profile *profile, enum request_list list)
{
    size_t bytes = min_u64((size_t)1536 << 10, profile->limit_bytes / 16);
    return list == LIST_OF_WAITS ? bytes / 8 : bytes;
}

bool profile_offer_request(struct profile *profile, enum request_list list, struct request *request)
{
    return request_store_offer(&profile->requests[list], request, budget_for_requests(profile));
}

void profile_add_request(struct profile *profile, enum request_list list, const struct request *request)
{
    request_store_add(&profile->requests[list], request, max_bytes_of(profile, list),
                      budget_for_requests(profile));
}
