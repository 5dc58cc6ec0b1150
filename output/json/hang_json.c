#include "output/json/hang_json.h"

#include "base/clock.h"
#include "output/json/document.h"
#include "output/text/summary/summary_hangs.h"
#include "profile/time/gaps.h"

static void put_row(struct json *json, const struct profile *profile, const struct hang_row *row,
                    const struct call_site *site)
{
    static const char *const waits[HANG_WAITS] = {[HANG_WAIT_LOCK] = "lock",
                                                  [HANG_WAIT_TASK] = "task",
                                                  [HANG_WAIT_THREAD] = "thread",
                                                  [HANG_WAIT_QUEUE] = "queued_task",
                                                  [HANG_WAIT_CONNECTION] = "connection",
                                                  [HANG_WAIT_CONNECTION_CYCLE] = "connection_in_cycle"};
    bool is_pool = row->wait == HANG_WAIT_QUEUE;
    json_open(json, '{');
    json_text(json_key(json, "thread"), row->thread);
    json_text(json_key(json, "pool"), hang_pool_name(profile, row->pool));
    json_count(json_key(json, "threads"), row->threads);
    json_bool(json_key(json, "outside_filter"), row->is_outside);
    json_text(json_key(json, "state"), thread_state_name(row->state));
    json_text(json_key(json, "where"), hang_where_text(profile, row, site).text);
    json_call_site(json_key(json, "site"), profile, site, 0);
    json_text(json_key(json, "peer"), row->peer);
    json_text(json_key(json, "awaits"), waits[row->wait]);
    json_text(json_key(json, "lock"), row->lock);
    json_text(json_key(json, "owner"), is_pool ? hang_pool_name(profile, row->owner) : row->owner);
    json_bool(json_key(json, "owner_is_inferred"), row->owner_is_inferred);
    json_close(json, '}');
}

static void put_hang(struct json *json, const struct profile *profile, const struct hang_finding *finding)
{
    const struct hang *hang = &finding->hang;
    double start_s = hang_seconds(profile, hang->first_tick);
    double start_unix_ms = (double)profile->times.start_unix_ns / NS_PER_MS + 1000 * start_s;
    if (hang->first_tick > 0)
        start_unix_ms = (double)profile_unix_ns(profile, (uint64_t)hang->first_tick) / NS_PER_MS;
    bool has_time = profile->times.start_unix_ns > 0 && start_unix_ms > 0 && start_unix_ms < 1e18;
    json_open(json, '{');
    json_decimal(json_key(json, "start_s"), start_s);
    json_number_if(json_key(json, "start_unix_ms"), has_time, has_time ? (int64_t)start_unix_ms : 0);
    json_decimal(json_key(json, "duration_s"), hang_seconds(profile, hang_ticks(hang)));
    json_bool(json_key(json, "from_start"), hang->first_tick <= 0);
    json_bool(json_key(json, "may_be_older"), hang->may_be_older);
    json_bool(json_key(json, "until_end"), hang_lasts_until_end(profile, hang));
    json_count(json_key(json, "threads"), hang->threads);
    json_bool(json_key(json, "may_have_more_threads"), hang->may_have_more);
    if (hang->kind == HANG_DEADLOCK)
        json_count(json_key(json, "threads_behind"), hang->held_up);
    json_open(json_key(json, "members"), '[');
    for (uint32_t i = 0; i < hang->row_count; i++) {
        struct hang_row row = hang_finding_row(finding, i);
        put_row(json, profile, &row, &finding->sites[i]);
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void put_hangs(struct json *json, const struct profile *profile, const struct hang_findings *findings,
                      size_t first, size_t end)
{
    json_open(json, '[');
    for (size_t i = first; i < end; i++)
        put_hang(json, profile, &findings->rows[i]);
    json_close(json, ']');
}

void json_put_hangs(struct json *json, const struct profile *profile, const struct hang_findings *findings)
{
    put_hangs(json_key(json, "deadlocks"), profile, findings, 0, findings->deadlocks);
    put_hangs(json_key(json, "stuck"), profile, findings, findings->deadlocks, findings->count);
    put_hangs(json_key(json, "long_waits"), profile, findings, findings->count,
              findings->count + findings->long_waits);
}
