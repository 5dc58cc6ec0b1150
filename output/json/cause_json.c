#include "output/json/cause_json.h"

#include "output/json/document.h"
#include "output/json/parts_json.h"
#include "output/text/call_site_text.h"
#include "output/text/summary/summary_causes.h"

void json_put_owner(struct json *json, const struct profile *profile, const struct cause_owner *owner)
{
    json_text(json_key(json, "pool"), owner->pool);
    json_text(json_key(json, "thread"), owner->thread);
    json_bool(json_key(json, "has_other_pools"), owner->lead_ticks < owner->ticks);
    json_bool(json_key(json, "outside_filter"), owner->outside);
    json_bool(json_key(json, "inferred"), owner->is_inferred);
    json_bool(json_key(json, "in_cycle"), owner->end == CHAIN_END_CYCLE);
    json_bool(json_key(json, "at_hop_limit"), owner->end == CHAIN_END_LIMIT);
    json_text(json_key(json, "state"), thread_state_name(owner->state));
    if (owner->site.function == NO_ID)
        json_null(json_key(json, "where"));
    else
        json_text(json_key(json, "where"), call_site_text(profile, &owner->site, 0, NULL).text);
    json_call_site(json_key(json, "site"), profile, &owner->site, 0);
    json_text(json_key(json, "peer"), owner->peer);
    if (owner->caller.frame_count > 0) {
        json_open(json_key(json, "caller"), '{');
        json_put_caller(json, &owner->caller);
        json_close(json, '}');
    } else {
        json_null(json_key(json, "caller"));
    }
}

static void put_hop(struct json *json, const struct profile *profile, const struct cause *cause,
                    const struct cause_owner *hop)
{
    json_text(json_key(json, "kind"), hop_kind_name(hop->kind));
    json_text(json_key(json, "class"), hop->type);
    json_percent(json_key(json, "cause_percent"), hop->ticks, cause->ticks);
    json_put_owner(json, profile, hop);
    json_call_site(json_key(json, "taken_in"), profile, &hop->taken_in, 0);
    json_bool(json_key(json, "taken_in_is_exact"), hop->taken_in_is_exact);
    json_decimal_if(json_key(json, "held"), hop->total > 0, hop->held);
    json_decimal_if(json_key(json, "held_of"), hop->total > 0, hop->total);
}

/* The hops that follow parent, each with those that follow it. */
// NOLINTNEXTLINE(misc-no-recursion): a chain has at most MAX_HOPS
static void put_chains(struct json *json, const struct profile *profile, const struct cause *cause,
                       size_t parent)
{
    json_open(json_key(json, "waits_for"), '[');
    for (size_t i = 0; i < HOPS_KEPT; i++) {
        if (cause->owners[i].ticks == 0 || cause->owners[i].parent != parent)
            continue;
        json_open(json, '{');
        put_hop(json, profile, cause, &cause->owners[i]);
        put_chains(json, profile, cause, i);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_lock_owners(struct json *json, const struct profile *profile, const struct cause *cause)
{
    json_open(json_key(json, "owners"), '[');
    for (size_t i = 0; i < OWNERS_KEPT && cause->owners[i].ticks > 0; i++) {
        if (cause->owners[i].kind != HOP_LOCK)
            continue;
        json_open(json, '{');
        put_hop(json, profile, cause, &cause->owners[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* The cause's method, with the range of lines at which it was seen. */
static void put_site(struct json *json, const struct profile *profile, const struct cause *cause)
{
    struct call_site site = cause->site;
    site.line = cause->first_line;
    json_call_site(json_key(json, "site"), profile, &site, cause->last_line);
}

static void put_part_size(struct json *json, const void *context, uint64_t ticks_before, uint64_t ticks)
{
    (void)ticks_before;
    const struct cause *cause = context;
    json_percent(json_key(json, "cause_percent"), ticks, cause->ticks);
}

void json_put_cause(struct json *json, const struct profile *profile, const struct cause *cause)
{
    json_text(json_key(json, "where"), cause_where_text(profile, cause).text);
    json_text(json_key(json, "state"), thread_state_name(cause->state));
    json_text(json_key(json, "pool"), cause->pool);
    json_text(json_key(json, "lock"), cause->lock);
    put_site(json, profile, cause);
    json_call_site(json_key(json, "hottest_site"), profile, &cause->hottest, 0);
    json_percent(json_key(json, "hottest_site_percent"), cause->hottest_ticks, cause->ticks);
    json_percent(json_key(json, "no_debug_data_percent"), cause->ticks_without_debug_data, cause->ticks);
    json_put_parts(json, &cause->parts, (struct part_size_writer){put_part_size, cause});
    json_percent(json_key(json, "with_peer_percent"), cause->parts.peers.ticks, cause->ticks);
    put_lock_owners(json, profile, cause);
    put_chains(json, profile, cause, NO_PARENT);
}
