#include "output/text/cause_details.h"

#include "output/text/call_site_text.h"
#include "output/text/cause_parts_text.h"
#include "output/text/number_text.h"

enum {
    MIN_PART_DIVISOR = 20, /* a further owner or peer gets a line from 1/20 of its cause */
    MAIN_PEER_DIVISOR = 20,
    /* From 1/10 of busy time, a cause's callers are always named, since a profile need not show that a method
     * is a helper. From 1/50, they are named if it does, and so are its peers. */
    LARGE_CAUSE_DIVISOR = 10,
    NOTABLE_CAUSE_DIVISOR = 50,
};

const char *main_peer_of(const struct cause *cause)
{
    const struct label_part *peer = &cause->parts.peers.largest[0];
    return cause->ticks - peer->ticks <= cause->ticks / MAIN_PEER_DIVISOR ? peer->name : NULL;
}

static size_t owners_worth_a_line(const struct cause *cause)
{
    size_t count = cause->owners[0].ticks > 0 ? 1 : 0;
    while (count < OWNERS_KEPT && cause->owners[count].ticks > cause->ticks / MIN_PART_DIVISOR)
        count++;
    return count;
}

static size_t peers_worth_a_line(const struct cause *cause)
{
    const struct label_parts *peers = &cause->parts.peers;
    if (peers->count == 0 || main_peer_of(cause))
        return 0;
    size_t count = 1;
    while (count < PARTS_KEPT && peers->largest[count].ticks > cause->ticks / MIN_PART_DIVISOR)
        count++;
    return count;
}

static size_t callers_found(const struct cause *cause)
{
    size_t count = 0;
    while (count < CALLERS_KEPT && cause->parts.callers[count].frame_count > 0)
        count++;
    return count;
}

struct cause_details details_of_cause(const struct cause *cause, size_t rank, uint64_t busy_ticks)
{
    struct cause_details details = {.owners = owners_worth_a_line(cause)};
    if (rank > 0 && cause->ticks < busy_ticks / NOTABLE_CAUSE_DIVISOR)
        return details;
    details.peers = peers_worth_a_line(cause);
    details.counts_other_peers = details.peers > 0 && cause->parts.peers.count > details.peers;
    bool is_large = rank == 0 || cause->ticks >= busy_ticks / LARGE_CAUSE_DIVISOR;
    if (cause->is_shared || (is_large && details.owners == 0)) /* an owner explains a wait better */
        details.callers = callers_found(cause);
    return details;
}

struct cause_details details_of_spike(const struct cause *cause)
{
    struct cause_details details = {.owners = min_u64(owners_worth_a_line(cause), 1)};
    if (details.owners == 0)
        details.peers = min_u64(peers_worth_a_line(cause), 1);
    if (details.owners == 0 || cause->is_shared)
        details.callers = min_u64(callers_found(cause), 1);
    return details;
}

size_t lines_of_details(const struct cause_details *details)
{
    return details->peers + details->counts_other_peers + details->callers + details->owners;
}

/* Begins with the part's share of the cause, unless that is nearly all of it. */
static struct text_line line_for_part(const struct cause *cause, uint64_t ticks)
{
    struct text_line line = {0};
    line_pad(&line, WHERE_COLUMN);
    if (cause->ticks - ticks > cause->ticks / MIN_PART_DIVISOR)
        line_format(&line, "%s ", percent_text(ticks, cause->ticks, 0).text);
    return line;
}

static void put_peers(struct text_out *out, const struct cause *cause, const struct cause_details *details)
{
    const struct label_parts *peers = &cause->parts.peers;
    uint64_t other_ticks = peers->ticks;
    for (size_t i = 0; i < details->peers; i++) {
        struct text_line line = line_for_part(cause, peers->largest[i].ticks);
        line_add(&line, peer_text(&cause->site, peers->largest[i].name).text);
        text_out_put_line(out, &line);
        other_ticks -= peers->largest[i].ticks;
    }
    if (!details->counts_other_peers)
        return;
    size_t others = peers->count - details->peers;
    struct text_line line = line_for_part(cause, other_ticks);
    line_format(&line, "on %zu other%s", others, others == 1 ? "" : "s");
    text_out_put_line(out, &line);
}

static void put_caller(struct text_out *out, const struct cause *cause, const struct caller *caller)
{
    struct text_line line = line_for_part(cause, caller->ticks);
    line_add(&line, "from ");
    line_add(&line, caller_text(caller).text);
    text_out_put_line(out, &line);
}

static void add_place_of_owner(struct text_line *line, const struct profile *profile,
                               const struct cause_owner *owner)
{
    line_add(line, owner->state == STATE_RUNNING ? " running in " : " in ");
    line_add(line, call_site_text(profile, &owner->site, 0, NULL).text);
    if (owner->peer)
        line_add_peer(line, &owner->site, owner->peer);
    if (owner->caller.frame_count > 0) {
        line_add(line, ", from ");
        line_add(line, caller_text(&owner->caller).text);
    } else if (owner->taken_in.function != NO_ID && owner->taken_in.function != owner->site.function) {
        line_add(line, owner->taken_in_is_exact ? ", taken in " : ", probably taken in ");
        line_add(line, call_site_text(profile, &owner->taken_in, 0, NULL).text);
    }
}

static void put_owner(struct text_out *out, const struct profile *profile, const struct cause *cause,
                      const struct cause_owner *owner)
{
    struct text_line line = line_for_part(cause, owner->ticks);
    line_add(&line, "held by ");
    line_add_styled(&line, STYLE_POOL, owner->thread ? owner->thread : owner->pool);
    if (owner->ticks - owner->lead_ticks > owner->ticks / 10)
        line_add(&line, " and others");
    if (owner->outside)
        line_add(&line, " (outside the filter)");
    if (owner->site.function != NO_ID)
        add_place_of_owner(&line, profile, owner);
    else if (owner->state != STATE_UNKNOWN)
        line_add(&line, owner->state == STATE_RUNNING ? ", running Java code" : ", stack not known");
    text_out_put_line(out, &line);
}

/* The owners come first, since they are why the threads waited. */
void put_cause_details(struct text_out *out, const struct profile *profile, const struct cause *cause,
                       const struct cause_details *details)
{
    for (size_t i = 0; i < details->owners; i++)
        put_owner(out, profile, cause, &cause->owners[i]);
    put_peers(out, cause, details);
    for (size_t i = 0; i < details->callers; i++)
        put_caller(out, cause, &cause->parts.callers[i]);
}
