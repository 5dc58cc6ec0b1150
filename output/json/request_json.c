#include "output/json/request_json.h"

#include "base/clock.h"
#include "output/json/cause_json.h"
#include "output/json/document.h"
#include "output/stream.h"
#include "output/text/request/slowest_text.h"
#include "profile/request/context_text.h"

enum { JSON_USUAL_SLOWEST = 20 };

static void json_ms(struct json *json, const struct profile *profile, double ticks)
{
    json_decimal(json, ticks_in_ms(profile, ticks));
}

static void put_length(struct json *json, const struct profile *profile, const char *key,
                       struct length length)
{
    static const char *const bounds[] = {
        [LENGTH_BELOW] = "below", [LENGTH_AT_MOST] = "at_most", [LENGTH_AT_LEAST] = "at_least"};
    json_decimal_if(json_key_with_unit(json, key, "ms"), length.kind != LENGTH_UNKNOWN,
                    ticks_in_ms(profile, length.ticks));
    json_text(json_key_with_unit(json, key, "bound"), bounds[length.kind]);
}

const char *json_key_of_percentile(enum percentile percentile)
{
    static const char *const keys[PERCENTILES] = {"median", "p90", "p99", "p99_5", "p99_9", "longest"};
    return keys[percentile];
}

void json_put_latency_name(struct json *json, const struct latency *latency)
{
    json_text(json_key(json, "pool"), latency->pool);
    json_text(json_key(json, "boundary"), request_boundary_name(latency->boundary));
    json_text(json_key(json, "endpoint"), latency->endpoint);
    json_bool(json_key(json, "whole_pool"), !latency->is_endpoint);
}

void json_put_latency(struct json *json, const struct profile *profile, const struct latency *latency)
{
    json_bool(json_key(json, "background"), latency->is_background);
    json_bool(json_key(json, "estimate"), latency->is_estimate);
    json_bool(json_key(json, "misses_short"), latency->misses_short);
    json_decimal(json_key(json, "count"), latency->count);
    json_decimal_if(json_key(json, "per_s"), profile->times.duration_ns > 0, latency_per_s(latency, profile));
    json_decimal_if(json_key(json, "unseen"), !latency->misses_short, latency->unseen);
    json_decimal(json_key(json, "not_ended"), latency->open);
    json_decimal(json_key(json, "endless"), latency->endless);
    struct length mean = {0};
    if (latency->count > 0)
        mean = (struct length){latency->ticks / latency->count,
                               latency->misses_short ? LENGTH_AT_MOST : LENGTH_ABOUT};
    put_length(json, profile, "mean", mean);
    for (enum percentile percentile = 0; percentile < PERCENTILES; percentile++)
        put_length(json, profile, json_key_of_percentile(percentile), latency->lengths[percentile]);
}

static void put_latencies(struct json *json, const struct profile *profile, const struct latency *rows,
                          size_t count)
{
    json_open(json, '[');
    for (size_t i = 0; i < count && (profile->top == 0 || i < profile->top); i++) {
        json_open(json, '{');
        json_put_latency_name(json, &rows[i]);
        json_put_latency(json, profile, &rows[i]);
        if (!rows[i].is_endpoint)
            json_count(json_key(json, "endpoint_count"), rows[i].endpoint_count);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_put_tail(struct json *json, const struct profile *profile, const struct tail *tail)
{
    const struct latency *latency = tail->latency;
    json_put_latency_name(json, latency);
    json_bool(json_key(json, "background"), latency->is_background);
    json_ms(json_key(json, "over_ms"), profile, latency->split.ticks);
    json_decimal(json_key(json, "count"), latency->split.slow_count);
    json_decimal(json_key(json, "requests_percent"), 100 * latency->split.slow_count / latency->count);
    json_decimal(json_key(json, "time_percent"), 100 * latency->split.slow_ticks / latency->ticks);
    json_open(json_key(json, "causes"), '[');
    for (size_t i = 0; i < tail->causes.count; i++) {
        const struct cause *cause = &tail->causes.rows[i];
        json_open(json, '{');
        json_percent(json_key(json, "share_percent"), min_u64(cause->ticks, tail->slow_ticks),
                     tail->slow_ticks);
        json_ms(json_key(json, "each_ms"), profile, tail_slow_ticks_each(tail, i));
        json_percent(json_key(json, "others_share_percent"), tail->usual_cause_ticks[i],
                     tail->knows_usual ? tail->usual_ticks : 0);
        json_decimal_if(json_key(json, "others_each_ms"), tail->knows_usual,
                        ticks_in_ms(profile, tail_usual_ticks_each(tail, i)));
        json_put_cause(json, profile, cause);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_single_wait(struct json *json, const struct profile *profile, const struct single_wait *wait)
{
    if (!wait) {
        json_null(json);
        return;
    }
    json_open(json, '{');
    json_ms(json_key(json, "from_ms"), profile, MIN_SINGLE_WAIT_TICKS);
    json_decimal(json_key(json, "count"), wait->count);
    json_bool(json_key(json, "estimate"), wait->is_estimate);
    json_ms(json_key(json, "total_ms"), profile, wait->ticks);
    json_ms(json_key(json, "median_ms"), profile, wait->median_ticks);
    put_length(json, profile, "longest", longest_single_wait(wait));
    json_close(json, '}');
}

static void put_context(struct json *json, const char *context)
{
    json_open(json_key(json, "context"), '[');
    for (struct context_entry entry; context_next(&context, &entry);) {
        json_open(json, '{');
        json_text(json_key(json, "key"), context_key_of(&entry).text);
        json_text(json_key(json, "value"), context_value_of(&entry).text);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_stretch(struct json *json, const struct request_detail *detail, const struct stretch *stretch)
{
    const struct profile *profile = detail->analyser->profile;
    const struct profile_labels *labels = &stretch->sample.labels;
    bool has_place = stretch->kind == STRETCH_AT_PLACE;
    struct call_site site =
        has_place ? call_site_of(detail->analyser->sites, stretch->sample.stack) : NO_CALL_SITE;
    json_open(json, '{');
    json_ms(json_key(json, "offset_ms"), profile, (double)(stretch->first_tick - detail->joined->first_tick));
    json_ms(json_key(json, "duration_ms"), profile, (double)stretch->ticks);
    json_text(json_key(json, "thread"), stretch->thread);
    json_text(json_key(json, "state"), has_place ? thread_state_name(labels->state) : NULL);
    json_text(json_key(json, "where"), stretch_where_text(detail, stretch).text);
    json_call_site(json_key(json, "site"), profile, &site, 0);
    json_text(json_key(json, "lock"), labels->lock.type);
    json_text(json_key(json, "peer"), labels->peer);
    json_number_if(json_key(json, "cause"), stretch->cause < detail->causes.count, (int64_t)stretch->cause);
    json_close(json, '}');
}

static void put_start(struct json *json, const struct profile *profile, int64_t first_tick)
{
    double start_ms = ticks_in_ms(profile, (double)first_tick);
    json_decimal(json_key(json, "start_s"), start_ms / 1000);
    json_key(json, "start_unix_ms");
    double unix_ms = (double)profile->times.start_unix_ns / NS_PER_MS + start_ms;
    if (first_tick >= 0)
        json_unix_ms(json, profile, (uint64_t)first_tick);
    else
        json_number_if(json, unix_ms > 0, unix_ms > 0 ? (int64_t)unix_ms : 0);
}

static void put_request(struct json *json, const struct request_detail *detail)
{
    const struct profile *profile = detail->analyser->profile;
    const struct request *lead = &detail->lead;
    json_open(json, '{');
    put_start(json, profile, detail->joined->first_tick);
    put_length(json, profile, "duration", detail->length);
    json_bool(json_key(json, "ended"), !detail->joined->is_open);
    json_bool(json_key(json, "background"), detail->joined->is_background);
    json_text(json_key(json, "pool"), request_pool(profile, lead));
    json_text(json_key(json, "boundary"), request_boundary_name(lead->boundary));
    json_text(json_key(json, "thread"), lead->texts[REQUEST_THREAD]);
    json_text(json_key(json, "endpoint"), lead->texts[REQUEST_ENDPOINT]);
    json_text(json_key(json, "trace_id"), lead->texts[REQUEST_TRACE_ID]);
    json_text(json_key(json, "span_id"), lead->texts[REQUEST_SPAN_ID]);
    put_context(json, lead->texts[REQUEST_CONTEXT]);
    json_count(json_key(json, "parts"), detail->joined->part_count);
    json_bool(json_key(json, "coarse"), detail->is_coarse);
    json_open(json_key(json, "steps"), '[');
    struct stretch stretch;
    for (struct stretch_cursor cursor = {0}; request_next_stretch(detail, &cursor, &stretch);)
        if (!stretch.sample.labels.out_of_focus)
            put_stretch(json, detail, &stretch);
    json_close(json, ']');
    json_open(json_key(json, "causes"), '[');
    for (const struct cause *cause = detail->causes.rows; cause < detail->causes.rows + detail->causes.count;
         cause++) {
        json_open(json, '{');
        json_percent(json_key(json, "share_percent"), cause->ticks, detail->step_ticks);
        json_ms(json_key(json, "duration_ms"), profile, (double)cause->ticks);
        json_put_cause(json, profile, cause);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void put_slowest(struct json *json, const struct profile *profile,
                        const struct request_findings *findings)
{
    size_t count = min_u64(findings->slowest.count, profile->top > 0 ? profile->top : JSON_USUAL_SLOWEST);
    json_open(json_key(json, "slowest"), '[');
    for (size_t i = 0; i < count && !json->failed; i++) {
        struct request_detail detail;
        if (request_detail_find(&detail, &findings->slowest.rows[i], findings->analyser))
            put_request(json, &detail);
        else
            json->failed = !no_memory();
        request_detail_clear(&detail);
    }
    json_close(json, ']');
}

void json_put_requests(struct json *json, const struct profile *profile,
                       const struct request_findings *findings)
{
    const struct latencies *latencies = &findings->latencies;
    json_open(json_key(json, "requests"), '{');
    json_count(json_key(json, "kept"), findings->slowest.part_count);
    json_decimal(json_key(json, "dropped"), findings->dropped);
    json_count(json_key(json, "pool_count"), latencies->all_pool_count);
    put_latencies(json_key(json, "pools"), profile, latencies->pools, latencies->pool_count);
    put_latencies(json_key(json, "endpoints"), profile, latencies->endpoints, latencies->endpoint_count);
    json_open(json_key(json, "tails"), '[');
    for (size_t i = 0; i < findings->tails.count; i++) {
        json_open(json, '{');
        json_put_tail(json, profile, &findings->tails.rows[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
    put_slowest(json, profile, findings);
    json_close(json, '}');
}
