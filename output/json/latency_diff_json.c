#include "output/json/latency_diff_json.h"

#include "output/json/document.h"
#include "output/json/request_json.h"
#include "output/text/request/latency_diff_text.h"

static const char *const side_names[SIDES] = {"before", "after"};

static void put_change(struct json *json, const struct latency_diff *diff,
                       const struct latency_change *change)
{
    json_open(json, '{');
    json_put_latency_name(json, change->named);
    json_open(json_key(json, "changed"), '[');
    for (enum percentile percentile = 0; percentile < PERCENTILES; percentile++)
        if (length_change(diff, change, percentile) > 0)
            json_text(json, json_key_of_percentile(percentile));
    json_close(json, ']');
    for (enum side side = BEFORE; side < SIDES; side++) {
        json_key(json, side_names[side]);
        if (change->sides[side]) {
            json_open(json, '{');
            json_put_latency(json, diff->profiles[side], change->sides[side]);
            json_close(json, '}');
        } else {
            json_null(json);
        }
    }
    json_close(json, '}');
}

static void put_changes(struct json *json, const struct latency_diff *diff, bool of_endpoints,
                        size_t max_rows)
{
    json_open(json_key(json, of_endpoints ? "endpoints" : "pools"), '[');
    for (size_t i = 0, listed = 0; i < diff->count && listed < max_rows; i++) {
        if (diff->rows[i].named->is_endpoint == of_endpoints) {
            put_change(json, diff, &diff->rows[i]);
            listed++;
        }
    }
    json_close(json, ']');
}

static void put_tail(struct json *json, const struct latency_diff *diff, const struct tail_change *change)
{
    json_open(json, '{');
    json_text(json_key(json, "side"), side_names[change->side]);
    for (enum side side = BEFORE; side < SIDES; side++)
        json_decimal_if(json_key_with_unit(json, side_names[side], "percent"), change->shares[side] >= 0,
                        100 * change->shares[side]);
    json_put_tail(json, diff->profiles[change->side], change->tail);
    json_close(json, '}');
}

static void put_wait(struct json *json, const struct latency_diff *diff, const struct wait_change *change)
{
    enum side named = change->sides[AFTER] ? AFTER : BEFORE;
    json_open(json, '{');
    json_text(json_key(json, "where"), wait_change_where_text(diff, change).text);
    json_text(json_key(json, "state"), thread_state_name(change->sides[named]->state));
    json_text(json_key(json, "lock"), change->sides[named]->lock);
    json_call_site(json_key(json, "site"), diff->profiles[named], &change->sides[named]->site, 0);
    json_bool(json_key(json, "changed"), change->factor > 0);
    for (enum side side = BEFORE; side < SIDES; side++)
        json_single_wait(json_key(json, side_names[side]), diff->profiles[side], change->sides[side]);
    json_close(json, '}');
}

void json_put_latency_diff(struct json *json, const struct latency_diff *diff, size_t top)
{
    size_t max_rows = top > 0 ? top : USUAL_LATENCY_ROWS;
    json_open(json_key(json, "latency"), '{');
    put_changes(json, diff, /* of_endpoints: */ false, max_rows);
    put_changes(json, diff, /* of_endpoints: */ true, max_rows);
    json_open(json_key(json, "tails"), '[');
    for (size_t i = 0; i < diff->tail_count; i++)
        put_tail(json, diff, &diff->tails[i]);
    json_close(json, ']');
    json_open(json_key(json, "single_waits"), '[');
    for (size_t i = 0; i < diff->wait_count && i < max_rows; i++)
        put_wait(json, diff, &diff->waits[i]);
    json_close(json, ']');
    json_close(json, '}');
}
