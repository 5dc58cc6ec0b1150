#include "output/json/summary_json.h"

#include "analysis/findings.h"
#include "base/clock.h"
#include "output/json/cause_json.h"
#include "output/json/document.h"
#include "output/json/hang_json.h"
#include "output/json/pauses_json.h"
#include "output/json/queue_json.h"
#include "output/json/request_json.h"
#include "output/json/trigger_json.h"
#include "output/text/summary/summary.h"
#include "profile/debug_data.h"

static void put_heading(struct json *json, const struct profile *profile, const struct pool_usages *usages)
{
    uint64_t ticks = profile->totals.ticks;
    uint64_t busy_ticks = usages->busy_ticks + usages->unfocused_busy_ticks;
    json_open(json_key(json, "recording"), '{');
    json_put_recording(json, profile);
    json_percent(json_key(json, "idle_percent"), ticks - busy_ticks, ticks);
    json_threads(json_key(json, "busy_threads"), profile, busy_ticks);
    json_percent(json_key(json, "in_focus_percent"), usages->busy_ticks, busy_ticks);
    json_percent(json_key(json, "no_debug_data_percent"), ticks_without_debug_data(profile),
                 usages->busy_ticks);
    json_close(json, '}');
}

static void put_notes(struct json *json, const struct profile *profile, const struct findings *findings)
{
    json_open(json_key(json, "notes"), '[');
    struct text_line note = summary_debug_data_note(profile, findings->usages.busy_ticks);
    if (note.bytes > 0)
        json_text(json, note.text);
    note = summary_application_note(findings);
    if (note.bytes > 0)
        json_text(json, note.text);
    json_put_notes(json, profile);
    json_close(json, ']');
}

static void put_pool_size(struct json *json, const struct profile *profile, const struct pool_usage *usage)
{
    json_threads(json_key(json, "threads"), profile, usage->ticks);
    json_threads(json_key(json, "busy_threads"), profile, usage->busy_ticks);
    json_percent(json_key(json, "busy_percent"), usage->busy_ticks, usage->is_partial ? 0 : usage->ticks);
}

static void put_pool(struct json *json, const struct profile *profile, const struct pool_usage *usage)
{
    json_open(json, '{');
    json_text(json_key(json, "name"), usage->name);
    put_pool_size(json, profile, usage);
    json_threads(json_key(json, "in_focus_threads"), profile, usage->focused_busy_ticks);
    json_bool(json_key(json, "saturated"), usage->saturated);
    json_bool(json_key(json, "starved"), usage->starved);
    json_decimal_if(json_key(json, "cpu_wait_percent"), usage->queued_share >= 0, 100 * usage->queued_share);
    json_threads(json_key(json, "renamed_out_threads"), profile, usage->filtered_out_ticks);
    json_threads(json_key(json, "left_filter_threads"), profile, usage->left_filter_ticks);
    json_threads(json_key(json, "maybe_idle_threads"), profile, usage->maybe_idle_ticks);
    json_threads(json_key(json, "inferred_idle_threads"), profile, usage->inferred_idle_ticks);
    json_put_queue(json, &usage->queue);
    json_close(json, '}');
}

static void put_pools(struct json *json, const struct profile *profile, const struct pool_usages *usages)
{
    size_t listed = profile->top > 0 ? min_u64(usages->count, profile->top) : usages->count;
    json_open(json_key(json, "pools"), '[');
    for (size_t i = 0; i < listed; i++)
        put_pool(json, profile, &usages->pools[i]);
    json_close(json, ']');

    struct pool_usage others = {0};
    for (size_t i = listed; i < usages->count; i++) {
        others.is_partial |= usages->pools[i].is_partial;
        others.ticks += usages->pools[i].ticks;
        others.busy_ticks += usages->pools[i].busy_ticks;
    }
    json_open(json_key(json, "other_pools"), '{');
    json_count(json_key(json, "count"), usages->count - listed);
    put_pool_size(json, profile, &others);
    json_close(json, '}');
}

static double seconds_of(const struct profile *profile, uint64_t ticks)
{
    return (double)ticks * (double)profile->times.interval_ns / NS_PER_S;
}

static void put_spike(struct json *json, const struct profile *profile, const struct spike *spike)
{
    json_open(json, '{');
    json_text(json_key(json, "pool"), spike->cause.pool);
    json_decimal(json_key(json, "start_s"), seconds_of(profile, spike->when.first_tick));
    json_unix_ms(json_key(json, "start_unix_ms"), profile, spike->when.first_tick);
    json_decimal(json_key(json, "duration_s"), seconds_of(profile, spike->when.length));
    json_bool(json_key(json, "until_end"), spike->is_open);
    json_decimal(json_key(json, "threads"), spike->threads);
    json_decimal(json_key(json, "usual_threads"), spike->usual_threads);
    json_bool(json_key(json, "has_several_causes"), spike->is_spread);
    json_put_spike_stall(json, profile, spike->when);
    json_open(json_key(json, "cause"), '{');
    json_percent(json_key(json, "share_percent"), spike->cause.ticks, spike->ticks);
    json_put_cause(json, profile, &spike->cause);
    json_close(json, '}');
    json_close(json, '}');
}

static void put_spikes(struct json *json, const struct profile *profile, const struct spikes *spikes)
{
    json_open(json_key(json, "spikes"), '[');
    for (size_t i = 0; i < spikes->count; i++)
        put_spike(json, profile, &spikes->rows[i]);
    json_close(json, ']');
}

static void put_cause_size(struct json *json, const struct profile *profile, uint64_t ticks,
                           uint64_t busy_ticks)
{
    json_percent(json_key(json, "share_percent"), ticks, busy_ticks);
    json_threads(json_key(json, "threads"), profile, ticks);
    json_count(json_key(json, "samples"), ticks);
}

static void put_causes(struct json *json, const struct profile *profile, const struct causes *causes,
                       const struct single_waits *waits, uint64_t busy_ticks)
{
    uint64_t other_ticks = busy_ticks;
    json_open(json_key(json, "causes"), '[');
    for (const struct cause *cause = causes->rows; cause < causes->rows + causes->count; cause++) {
        json_open(json, '{');
        put_cause_size(json, profile, cause->ticks, busy_ticks);
        json_put_cause(json, profile, cause);
        json_single_wait(json_key(json, "single_waits"), profile, single_wait_of(waits, cause));
        json_close(json, '}');
        other_ticks -= cause->ticks;
    }
    json_close(json, ']');

    json_open(json_key(json, "other_causes"), '{');
    json_count(json_key(json, "count"), causes->all_count - causes->count);
    put_cause_size(json, profile, other_ticks, busy_ticks);
    json_close(json, '}');
}

static void put_root_causes(struct json *json, const struct profile *profile, const struct root_causes *roots,
                            uint64_t busy_ticks)
{
    json_open(json_key(json, "root_causes"), '[');
    for (const struct cause_owner *root = roots->rows; root < roots->rows + roots->count; root++) {
        json_open(json, '{');
        put_cause_size(json, profile, root->ticks, busy_ticks);
        json_threads(json_key(json, "direct_threads"), profile, root->direct_ticks);
        json_threads(json_key(json, "indirect_threads"), profile, root->ticks - root->direct_ticks);
        json_bool(json_key(json, "queued"), root->kind == HOP_QUEUED);
        json_put_owner(json, profile, root);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static bool write_findings(const struct profile *profile, const struct findings *findings, gzFile out)
{
    uint64_t busy_ticks = findings->usages.busy_ticks;
    struct json json = document_begin(out, "summary");
    put_heading(&json, profile, &findings->usages);
    put_notes(&json, profile, findings);
    json_put_triggers(&json, profile);
    json_put_hangs(&json, profile, &findings->hangs);
    put_pools(&json, profile, &findings->usages);
    json_put_pauses(&json, profile);
    put_spikes(&json, profile, &findings->spikes);
    put_root_causes(&json, profile, &findings->root_causes, busy_ticks);
    put_causes(&json, profile, &findings->causes, &findings->requests.waits, busy_ticks);
    json_put_requests(&json, profile, &findings->requests);
    return document_end(&json);
}

bool summary_json_write(const struct profile *profile, gzFile out)
{
    struct findings findings;
    bool ok;
    if (findings_find(&findings, profile, JSON_USUAL_CAUSES))
        ok = write_findings(profile, &findings, out);
    else
        ok = no_memory();
    findings_clear(&findings);
    return ok;
}
