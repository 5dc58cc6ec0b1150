#include "profile/request/kinds.h"

#include "profile/model.h"

bool latency_row_is_endless(const struct profile *profile, const struct latency_row *row)
{
    uint64_t duration = duration_in_ticks(&profile->times);
    uint64_t slack = 2 + duration / 50; /* the first passes may be late */
    return row->flags & LATENCY_IS_OPEN && !is_server_boundary(row->boundary) &&
           row->max_ticks + slack >= duration;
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
