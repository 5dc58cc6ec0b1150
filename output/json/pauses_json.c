#include "output/json/pauses_json.h"

#include "analysis/time/pauses.h"
#include "base/clock.h"
#include "base/minmax.h"
#include "output/json/document.h"

static void put_ms(struct json *json, uint64_t ns)
{
    json_decimal(json, (double)ns / NS_PER_MS);
}

static void put_figure(struct json *json, const struct figure *figure)
{
    json_count(json_key(json, "count"), figure->count);
    put_ms(json_key(json, "total_ms"), figure->sum);
    put_ms(json_key(json, "longest_ms"), figure->max);
}

static void put_pauses(struct json *json, const struct pauses *pauses)
{
    if (pauses->watched_ns == 0) {
        json_null(json);
        return;
    }
    json_open(json, '{');
    put_figure(json, &pauses->all);
    json_percent(json_key(json, "time_percent"), min_u64(pauses->all.sum, pauses->watched_ns),
                 pauses->watched_ns);
    put_ms(json_key(json, "gc_ms"), pauses->gc_ns);
    json_bool(json_key(json, "only_gc_seen"), pauses->is_gc_only);
    json_open(json_key(json, "causes"), '[');
    for (size_t i = 0; i < pauses->cause_count; i++) {
        json_open(json, '{');
        json_text(json_key(json, "name"), pauses->causes[i].name);
        json_bool(json_key(json, "gc"), pauses->causes[i].is_gc);
        put_figure(json, &pauses->causes[i].figure);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void put_throttling(struct json *json, const struct throttling *throttling)
{
    if (throttling->periods == 0) {
        json_null(json);
        return;
    }
    json_open(json, '{');
    json_count(json_key(json, "periods"), throttling->periods);
    json_count(json_key(json, "throttled_periods"), throttling->throttled_periods);
    json_percent(json_key(json, "throttled_percent"), throttling->throttled_periods, throttling->periods);
    put_ms(json_key(json, "throttled_ms"), throttling->throttled_ns);
    json_decimal_if(json_key(json, "limit_cpus"), throttling->limit_millicpus > 0,
                    (double)throttling->limit_millicpus / 1000);
    json_close(json, '}');
}

void json_put_pauses(struct json *json, const struct profile *profile)
{
    struct pauses pauses;
    pauses_find(&pauses, profile, WHOLE_PROFILE);
    put_pauses(json_key(json, "pauses"), &pauses);
    struct throttling throttling = throttling_find(profile, WHOLE_PROFILE);
    put_throttling(json_key(json, "throttling"), &throttling);
}

void json_put_spike_stall(struct json *json, const struct profile *profile, struct tick_range spike)
{
    struct spike_stall stall = spike_stall_find(profile, spike);
    json_key(json, "pause");
    if (stall.pause) {
        json_open(json, '{');
        json_text(json_key(json, "name"), stall.pause);
        json_bool(json_key(json, "gc"), stall.is_gc);
        put_ms(json_key(json, "total_ms"), stall.paused_ns);
        json_close(json, '}');
    } else {
        json_null(json);
    }
    json_bool(json_key(json, "throttled"), stall.throttling.throttled_periods > 0);
}
