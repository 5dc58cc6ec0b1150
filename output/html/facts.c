#include "output/html/facts.h"

#include "analysis/hang_findings.h"
#include "base/clock.h"
#include "profile/focus.h"
#include "profile/request/kinds.h"
#include "profile/time/figures.h"
#include "profile/time/gaps.h"
#include "profile/trigger_reasons.h"

static void put_gaps(struct json *json, const struct profile *profile)
{
    struct gap gap;
    json_open(json_key(json, "gaps"), '[');
    for (size_t cursor = 0; profile_next_gap(profile, &cursor, &gap);) {
        json_open(json, '{');
        json_number(json_key(json, "afterNs"), gap.from_unix_ns - profile->times.start_unix_ns);
        json_number(json_key(json, "lengthNs"), gap.length_ns);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void page_put_recording(struct page_writer *writer, struct page_source *source)
{
    struct json *json = &writer->json;
    const struct profile *profile = source->profile;
    json_open(json, '{');
    json_number(json_key(json, "intervalNs"), profile->times.interval_ns);
    json_number(json_key(json, "durationNs"), profile->times.duration_ns);
    json_number(json_key(json, "startUnixMs"), profile->times.start_unix_ns / NS_PER_MS);
    json_count(json_key(json, "matchedThreads"), profile->threads.matching);
    json_count(json_key(json, "jvmThreads"), profile->threads.total);
    json_count(json_key(json, "maxWeight"), max_u64(profile->sampling.max_weight, 1));
    json_bool(json_key(json, "statesLeftOut"), profile->sampling.states_left_out);
    json_bool(json_key(json, "hasFocus"), profile_has_focus(profile));
    json_bool(json_key(json, "isOfRequests"), profile_is_of_requests(profile));
    json_open(json_key(json, "triggers"), '[');
    size_t cursor = 0;
    for (const char *reason; (reason = profile_next_trigger_reason(profile, &cursor));)
        json_text(json, reason);
    json_close(json, ']');
    if (profile->times.start_unix_ns > 0)
        put_gaps(json, profile);
    json_close(json, '}');
}

static const char *shown_pool(const struct profile *profile, const char *pool)
{
    const char *home = profile_home_of_pool(profile, pool);
    if (home)
        pool = home;
    return profile->joins ? pool_joined_name(profile->joins, profile, pool) : pool;
}

static uint32_t optional_name_id(struct page_writer *writer, const char *text)
{
    return text ? page_name_id(writer, text) + 1 : 0;
}

void page_put_figures(struct page_writer *writer, const struct page_source *source)
{
    struct json *json = &writer->json;
    struct intern_table keys = EMPTY_TABLE(struct figure_key_row, 3);
    struct figure_entry entry;
    json_open(json_key(json, "figures"), '[');
    for (size_t cursor = 0; profile_next_figure(source->profile, &cursor, &entry);) {
        struct figure_key_row key = {.name = page_name_id(writer, entry.key.name)};
        key.detail = optional_name_id(writer, entry.key.detail);
        key.pool =
            optional_name_id(writer, entry.key.pool ? shown_pool(source->profile, entry.key.pool) : NULL);
        json_number(json, page_checked(writer, table_intern(&keys, &key, NO_BUDGET)));
        json_count(json, entry.when.first_tick);
        json_count(json, entry.when.length);
        json_count(json, entry.figure.count);
        json_count(json, entry.figure.sum);
        json_count(json, entry.figure.max);
    }
    json_close(json, ']');
    json_open(json_key(json, "figureKeys"), '[');
    for (uint32_t id = 0; id < keys.count; id++) {
        const struct figure_key_row *key = table_row(&keys, id);
        json_number(json, key->name);
        json_number(json, key->detail);
        json_number(json, key->pool);
    }
    json_close(json, ']');
    table_clear(&keys);
}

void page_put_pools(struct page_writer *writer, const struct page_source *source)
{
    struct json *json = &writer->json;
    json_open(json_key(json, "pools"), '[');
    for (uint32_t name = 0; name < writer->names.index.count; name++) {
        struct pool_facts facts = profile_facts_of_pool(source->profile, strings_text(&writer->names, name));
        if (!facts.filtered_out_ticks && !facts.left_filter_ticks && !facts.ran_ns && !facts.queued_ns &&
            !facts.evidence)
            continue;
        json_open(json, '{');
        json_number(json_key(json, "name"), name);
        json_count(json_key(json, "filteredOutTicks"), facts.filtered_out_ticks);
        json_count(json_key(json, "leftFilterTicks"), facts.left_filter_ticks);
        json_number(json_key(json, "ranNs"), facts.ran_ns);
        json_number(json_key(json, "queuedNs"), facts.queued_ns);
        json_count(json_key(json, "evidence"), facts.evidence);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_hang_row(struct json *json, const struct page_source *source, const struct hang_row *row)
{
    static const char *const waits[HANG_WAITS] = {[HANG_WAIT_LOCK] = "lock",
                                                  [HANG_WAIT_TASK] = "task",
                                                  [HANG_WAIT_THREAD] = "thread",
                                                  [HANG_WAIT_QUEUE] = "queue",
                                                  [HANG_WAIT_CONNECTION] = "connection",
                                                  [HANG_WAIT_CONNECTION_CYCLE] = "cycle"};
    const struct profile *profile = source->profile;
    json_open(json, '{');
    json_text(json_key(json, "thread"), row->thread);
    json_text(json_key(json, "pool"), hang_pool_name(profile, row->pool));
    json_text(json_key(json, "lock"), row->lock);
    json_text(json_key(json, "owner"),
              row->wait == HANG_WAIT_QUEUE ? hang_pool_name(profile, row->owner) : row->owner);
    json_text(json_key(json, "peer"), row->peer);
    json_number(json_key(json, "threads"), row->threads);
    json_number(json_key(json, "stack"), source->stacks.numbers[row->stack]);
    json_number(json_key(json, "state"), row->state);
    json_text(json_key(json, "awaits"), waits[row->wait]);
    json_bool(json_key(json, "outside"), row->is_outside);
    json_bool(json_key(json, "inferred"), row->owner_is_inferred);
    json_close(json, '}');
}

void page_put_hangs(struct page_writer *writer, const struct page_source *source)
{
    struct json *json = &writer->json;
    struct hang hang;
    json_open(json_key(json, "hangs"), '[');
    for (size_t cursor = 0; profile_next_hang(source->profile, &cursor, &hang);) {
        json_open(json, '{');
        json_bool(json_key(json, "isDeadlock"), hang.kind == HANG_DEADLOCK);
        json_number(json_key(json, "firstTick"), hang.first_tick);
        json_number(json_key(json, "endTick"), hang.end_tick);
        json_bool(json_key(json, "mayBeOlder"), hang.may_be_older);
        json_bool(json_key(json, "isOpen"), hang.is_open);
        json_bool(json_key(json, "mayHaveMore"), hang.may_have_more);
        json_bool(json_key(json, "isMeantToEnd"), hang_is_meant_to_end(source->profile, &hang));
        json_bool(json_key(json, "isOfOnePool"), hang_is_of_one_pool(&hang));
        json_number(json_key(json, "threads"), hang.threads);
        json_number(json_key(json, "heldUp"), hang.held_up);
        json_open(json_key(json, "rows"), '[');
        for (uint32_t i = 0; i < hang.row_count; i++)
            put_hang_row(json, source, &hang.rows[i]);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}
