#include "profile/request/kinds.h"

#include "profile/model.h"

static bool lasts_for(uint32_t ticks, uint64_t duration_ticks)
{
    uint64_t slack = 2 + duration_ticks / 50; /* the first passes may be late */
    return ticks + slack >= duration_ticks;
}

void request_mark_if_late(struct request *request, uint64_t recording_ticks)
{
    if (request->flags & REQUEST_IS_OPEN && !is_server_boundary(request->boundary) &&
        !lasts_for(request->ticks, recording_ticks))
        request->flags |= REQUEST_BEGAN_LATE;
}

bool latency_row_is_endless(const struct profile *profile, const struct latency_row *row)
{
    if (!(row->flags & LATENCY_IS_OPEN) || row->flags & LATENCY_BEGAN_LATE ||
        is_server_boundary(row->boundary))
        return false;
    return lasts_for(row->max_ticks, duration_in_ticks(&profile->times));
}

bool request_is_endless(const struct profile *profile, const struct request *request)
{
    struct latency_row row = latency_row_of(request, NULL);
    return latency_row_is_endless(profile, &row);
}

bool profile_has_requests(const struct profile *profile)
{
    struct latency_row row;
    return profile_next_latency(profile, &(size_t){0}, &row);
}

bool profile_is_of_requests(const struct profile *profile)
{
    for (size_t i = 0; i < profile->comment_count; i++)
        if (profile->comments[i].kind == COMMENT_REQUESTS)
            return true;
    return false;
}
