#include "output/html/pauses.h"

#include "analysis/time/pauses.h"
#include "profile/pause_figures.h"
#include "profile/time/timeline.h"

/* Four numbers for each bucket that has the figure: the bucket, the count, the sum and the maximum. */
static void put_buckets(struct json *json, const struct profile *profile, const struct figure_key *key)
{
    uint64_t width = profile->timeline.bucket_ticks;
    uint32_t buckets = timeline_buckets(profile);
    json_open(json, '[');
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        struct figure figure =
            profile_figure_during(profile, key, (struct tick_range){bucket * width, width});
        if (figure.count == 0 && figure.sum == 0)
            continue;
        json_count(json, bucket);
        json_count(json, figure.count);
        json_count(json, figure.sum);
        json_count(json, figure.max);
    }
    json_close(json, ']');
}

void html_pauses_put(struct json *json, const struct profile *profile)
{
    struct pauses pauses;
    pauses_find(&pauses, profile, WHOLE_PROFILE);
    json_open(json_key(json, "pauses"), '[');
    for (size_t i = 0; i < pauses.cause_count; i++) {
        const char *cause = pauses.causes[i].name;
        json_open(json, '{');
        json_text(json_key(json, "cause"), cause);
        put_buckets(json_key(json, "buckets"), profile,
                    &(struct figure_key){.name = FIGURE_PAUSES, .detail = cause});
        json_close(json, '}');
    }
    json_close(json, ']');
    put_buckets(json_key(json, "throttling"), profile,
                &(struct figure_key){.name = FIGURE_THROTTLED_PERIODS});
}
