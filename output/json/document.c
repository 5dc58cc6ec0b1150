#include "output/json/document.h"

#include "analysis/pool/pool_usage.h"
#include "analysis/site/frame_origin.h"
#include "base/clock.h"
#include "base/text.h"
#include "profile/time/gaps.h"

struct json document_begin(gzFile out, const char *kind)
{
    struct json json = {.out = out, .is_indented = true};
    json_open(&json, '{');
    json_number(json_key(&json, "schema_version"), JSON_SCHEMA_VERSION);
    json_text(json_key(&json, "kind"), kind);
    return json;
}

bool document_end(struct json *json)
{
    json_close(json, '}');
    return !json->failed;
}

void json_percent(struct json *json, uint64_t part, uint64_t whole)
{
    json_decimal_if(json, whole > 0, 100 * (double)part / (double)max_u64(whole, 1));
}

void json_threads(struct json *json, const struct profile *profile, uint64_t ticks)
{
    json_decimal_if(json, profile->times.duration_ns > 0, average_threads(profile, ticks));
}

void json_unix_ms(struct json *json, const struct profile *profile, uint64_t tick)
{
    int64_t unix_ns = profile_unix_ns(profile, tick);
    json_number_if(json, unix_ns > 0, unix_ns / NS_PER_MS);
}

void json_put_recording(struct json *json, const struct profile *profile)
{
    const struct profile_times *times = &profile->times;
    const struct profile_totals *totals = &profile->totals;
    const struct profile_threads *threads = &profile->threads;
    json_unix_ms(json_key(json, "start_unix_ms"), profile, 0);
    json_decimal_if(json_key(json, "duration_s"), times->duration_ns > 0,
                    (double)times->duration_ns / NS_PER_S);
    json_decimal(json_key(json, "interval_ms"), (double)times->interval_ns / NS_PER_MS);
    json_count(json_key(json, "samples"), totals->ticks);
    json_number_if(json_key(json, "matched_threads"), threads->total > 0, (int64_t)threads->matching);
    json_number_if(json_key(json, "jvm_threads"), threads->total > 0, (int64_t)threads->total);
    json_percent(json_key(json, "with_stack_percent"),
                 totals->ticks - totals->unknown_ticks - totals->overflow_ticks, totals->ticks);
}

void json_put_notes(struct json *json, const struct profile *profile)
{
    for (size_t i = 0; i < profile->comment_count; i++)
        if (starts_with(profile->comments[i].text, PROFILE_NOTE))
            json_text(json, profile->comments[i].text + strlen(PROFILE_NOTE));
}

void json_call_site(struct json *json, const struct profile *profile, const struct call_site *site,
                    uint32_t last_line)
{
    if (site->function == NO_ID) {
        json_null(json);
        return;
    }
    const struct string_table *names = &profile->tree.names;
    bool has_line = (int32_t)site->line > 0;
    json_open(json, '{');
    json_text(json_key(json, "function"), strings_text(names, site->function));
    json_number_if(json_key(json, "line"), has_line, site->line);
    json_number_if(json_key(json, "last_line"), has_line, last_line > site->line ? last_line : site->line);
    json_text(json_key(json, "callee"), site->callee == NO_ID ? NULL : strings_text(names, site->callee));
    json_text(json_key(json, "io"), site->io_operation ? io_operation_name(site->io_operation) : NULL);
    json_bool(json_key(json, "truncated"), site->flags & CALL_SITE_TRUNCATED);
    json_close(json, '}');
}
