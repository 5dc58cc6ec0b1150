#include "output/html/timeline.h"

#include <stdlib.h>

#include "output/html/pauses.h"
#include "output/run_encoding.h"

static void put_runs(struct json *json, const struct profile *profile, const struct runs *runs)
{
    struct sample sample;
    json_open(json_key(json, "runs"), '[');
    for (size_t cursor = 0; profile_next_kept_sample(profile, &cursor, &sample);) {
        size_t count = 0;
        const struct run *own = runs_of(runs, &sample, &count);
        json_number(json, (int64_t)count);
        for (size_t i = 0; i < count; i++) {
            uint64_t numbers[NUMBERS_PER_RUN];
            run_encode(own, i, numbers);
            for (size_t j = 0; j < NUMBERS_PER_RUN; j++)
                json_number(json, (int64_t)numbers[j]);
        }
    }
    json_close(json, ']');
}

/* The idle ticks in each bucket, if the page has no idle samples. False if memory is short. */
static bool put_dropped_idle(struct json *json, const struct profile *profile, const struct runs *runs)
{
    uint32_t buckets = profile->drops_idle ? profile->timeline.buckets : 0;
    int64_t *steps = calloc((size_t)buckets + 1, sizeof *steps);
    if (!steps)
        return false;
    struct sample sample;
    for (size_t cursor = 0; buckets > 0 && profile_next_sample(profile, &cursor, &sample);) {
        if (!sample.labels.idle || sample.labels.out_of_focus)
            continue;
        size_t count = 0;
        const struct run *own = runs_of(runs, &sample, &count);
        for (const struct run *run = own; run < own + count; run++) {
            steps[run->first_bucket] += (int64_t)run->ticks_each;
            steps[run->first_bucket + run->buckets] -= (int64_t)run->ticks_each;
        }
    }
    json_open(json_key(json, "droppedIdle"), '[');
    int64_t ticks = 0;
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        ticks += steps[bucket];
        json_number(json, ticks);
    }
    json_close(json, ']');
    free(steps);
    return true;
}

bool html_timeline_put(struct json *json, const struct profile *profile)
{
    uint32_t buckets = timeline_buckets(profile);
    if (buckets < 2)
        return true;
    struct runs *runs = runs_new(profile);
    if (!runs)
        return false;
    json_open(json_key(json, "timeline"), '{');
    json_number(json_key(json, "bucketTicks"), (int64_t)profile->timeline.bucket_ticks);
    json_number(json_key(json, "buckets"), buckets);
    put_runs(json, profile, runs);
    html_pauses_put(json, profile);
    bool ok = put_dropped_idle(json, profile, runs);
    json_close(json, '}');
    runs_free(runs);
    return ok;
}
