#include "output/json/diff_json.h"

#include "base/clock.h"
#include "output/json/cause_json.h"
#include "output/json/document.h"
#include "output/json/hang_json.h"
#include "output/json/latency_diff_json.h"
#include "output/json/parts_json.h"
#include "output/json/pauses_json.h"
#include "output/json/queue_json.h"
#include "output/text/diff_text.h"

static const char *const unit_names[] = {
    [DIFF_THREADS] = "threads",
    [DIFF_MS_PER_REQUEST] = "ms_per_request",
    [DIFF_PERCENT] = "share_percent",
};

static void put_side(struct json *json, const struct diff *diff, enum side side)
{
    const struct compared *compared = &diff->comparison.sides[side];
    const struct profile *profile = compared->profile;
    json_open(json_key(json, side == BEFORE ? "before" : "after"), '{');
    json_text(json_key(json, "file"), compared->name);
    json_put_recording(json, profile);
    json_percent(json_key(json, "idle_left_out_percent"), diff->idle_ticks_left_out[side],
                 profile->totals.ticks);
    json_number_if(json_key(json, "requests"), compared->requests > 0, compared->requests);
    if (compared->requests > 0 && profile->times.duration_ns > 0)
        json_decimal(json_key(json, "requests_per_s"),
                     (double)compared->requests * NS_PER_S / (double)profile->times.duration_ns);
    else
        json_null(json_key(json, "requests_per_s"));
    json_open(json_key(json, "notes"), '[');
    json_put_notes(json, profile);
    json_close(json, ']');
    json_put_hangs(json, profile, &diff->waits.hangs[side]);
    json_put_pauses(json, profile);
    json_close(json, '}');
}

static void put_notes(struct json *json, const struct diff *diff)
{
    json_open(json_key(json, "notes"), '[');
    for (enum diff_note kind = 0; kind < DIFF_NOTES; kind++) {
        struct text_line note = diff_note_text(diff, kind);
        if (note.bytes > 0)
            json_text(json, note.text);
    }
    json_close(json, ']');
}

/* The keys name the unit, so that a script cannot take one for another. */
static void put_values(struct json *json, const struct diff *diff, const double values[SIDES])
{
    const char *unit = unit_names[diff->unit];
    double change = values[AFTER] - values[BEFORE];
    json_decimal(json_key_with_unit(json, "before", unit), values[BEFORE]);
    json_decimal(json_key_with_unit(json, "after", unit), values[AFTER]);
    json_decimal(json_key_with_unit(json, "change", unit), change);
    if (values[BEFORE] > 0)
        json_decimal(json_key(json, "relative_change_percent"), 100 * change / values[BEFORE]);
    else
        json_null(json_key(json, "relative_change_percent"));
}

static void put_others(struct json *json, const struct diff *diff, size_t count, const double values[SIDES])
{
    json_open(json, '{');
    json_count(json_key(json, "count"), count);
    put_values(json, diff, values);
    json_close(json, '}');
}

/* In a profile without a duration no pool is ever found saturated. */
static void put_saturated(struct json *json, const struct diff *diff, const struct pool_change *pool,
                          enum side side)
{
    json_key(json, side == BEFORE ? "saturated_before" : "saturated_after");
    if (diff->comparison.sides[side].profile->times.duration_ns > 0)
        json_bool(json, pool->saturated[side]);
    else
        json_null(json);
}

static void put_pool(struct json *json, const struct diff *diff, const struct pool_change *pool)
{
    json_open(json, '{');
    json_text(json_key(json, "name"), pool->name);
    put_values(json, diff, pool->values);
    put_saturated(json, diff, pool, BEFORE);
    put_saturated(json, diff, pool, AFTER);
    for (enum side side = BEFORE; side < SIDES; side++) {
        json_open(json_key(json, side == BEFORE ? "queue_before" : "queue_after"), '{');
        json_put_queue(json, &pool->queues[side]);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void put_pools(struct json *json, const struct diff *diff)
{
    size_t top = diff->comparison.top;
    size_t listed = top > 0 ? min_u64(diff->pool_count, top) : diff->pool_count;
    json_open(json_key(json, "pools"), '[');
    for (size_t i = 0; i < listed; i++)
        put_pool(json, diff, &diff->pools[i]);
    json_close(json, ']');

    double others[SIDES] = {0};
    for (size_t i = listed; i < diff->pool_count; i++) {
        others[BEFORE] += diff->pools[i].values[BEFORE];
        others[AFTER] += diff->pools[i].values[AFTER];
    }
    put_others(json_key(json, "other_pools"), diff, diff->pool_count - listed, others);
}

static void put_partly_known(struct json *json, const struct diff *diff, const struct root_change *change)
{
    const char *unit = unit_names[diff->unit];
    json_decimal_if(json_key_with_unit(json, "before", unit), !change->is_unknown[BEFORE],
                    change->values[BEFORE]);
    json_decimal_if(json_key_with_unit(json, "after", unit), !change->is_unknown[AFTER],
                    change->values[AFTER]);
    json_null(json_key_with_unit(json, "change", unit));
    json_null(json_key(json, "relative_change_percent"));
}

static void put_root_causes(struct json *json, const struct diff *diff)
{
    json_open(json_key(json, "root_causes"), '[');
    for (size_t i = 0; i < diff->waits.root_count; i++) {
        const struct root_change *change = &diff->waits.roots[i];
        json_open(json, '{');
        if (root_change_is_known(change))
            put_values(json, diff, change->values);
        else
            put_partly_known(json, diff, change);
        json_bool(json_key(json, "queued"), change->root.kind == HOP_QUEUED);
        json_put_owner(json, change->profile, &change->root);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_part_size(struct json *json, const void *diff, uint64_t ticks_before, uint64_t ticks)
{
    put_values(json, diff,
               (double[]){diff_value_of(diff, BEFORE, ticks_before), diff_value_of(diff, AFTER, ticks)});
}

static void put_cause(struct json *json, const struct diff *diff, const struct cause_change *cause)
{
    json_open(json, '{');
    json_text(json_key(json, "where"), diff_where_text(cause).text);
    put_values(json, diff, cause->values);
    json_text(json_key(json, "state"), thread_state_name(cause->state));
    json_text(json_key(json, "pool"), cause->pool);
    json_text(json_key(json, "lock"), cause->lock);
    json_call_site(json_key(json, "site"), cause->profile, &cause->site, cause->last_line);
    json_put_parts(json, &cause->parts, (struct part_size_writer){put_part_size, diff});
    json_close(json, '}');
}

/* Without a top, a cause that the text shows for its size is listed too, however little it changed. */
static bool is_listed(const struct diff *diff, size_t index)
{
    if (diff->comparison.top > 0)
        return index < diff->comparison.top;
    return index < JSON_USUAL_CAUSES || diff_cause_is_large(diff, &diff->causes[index]);
}

static void put_causes(struct json *json, const struct diff *diff)
{
    double others[SIDES] = {0};
    size_t other_count = 0;
    json_open(json_key(json, "causes"), '[');
    for (size_t i = 0; i < diff->cause_count; i++) {
        if (is_listed(diff, i)) {
            put_cause(json, diff, &diff->causes[i]);
        } else {
            others[BEFORE] += diff->causes[i].values[BEFORE];
            others[AFTER] += diff->causes[i].values[AFTER];
            other_count++;
        }
    }
    json_close(json, ']');
    put_others(json_key(json, "other_causes"), diff, other_count, others);
}

bool diff_json_write(const struct diff *diff, gzFile out)
{
    struct json json = document_begin(out, "diff");
    json_text(json_key(&json, "unit"), unit_names[diff->unit]);
    json_bool(json_key(&json, "counts_idle"), diff->comparison.with_idle);
    put_side(&json, diff, BEFORE);
    put_side(&json, diff, AFTER);
    put_notes(&json, diff);
    json_open(json_key(&json, "total"), '{');
    put_values(&json, diff, diff->totals);
    json_close(&json, '}');
    put_pools(&json, diff);
    put_root_causes(&json, diff);
    put_causes(&json, diff);
    json_put_latency_diff(&json, &diff->latency, diff->comparison.top);
    return document_end(&json);
}
