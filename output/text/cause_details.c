#include "output/text/cause_details.h"

#include "output/text/cause_parts_text.h"
#include "output/text/hop_text.h"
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

/* The hops that get a line, as in cause_details.hops. Without branches, only the largest chain's do. */
static uint32_t hops_worth_a_line(const struct cause *cause, bool with_branches)
{
    uint32_t shown = cause->owners[0].ticks > 0 ? 1 : 0;
    size_t last = 0;
    for (size_t i = 1; i < HOPS_KEPT; i++) {
        const struct cause_owner *hop = &cause->owners[i];
        if (hop->ticks > cause->ticks / MIN_PART_DIVISOR && (with_branches || hop->parent == last)) {
            shown |= 1U << i;
            last = i;
        }
    }
    return shown;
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
    struct cause_details details = {.hops = hops_worth_a_line(cause, /* with_branches: */ true)};
    if (rank > 0 && cause->ticks < busy_ticks / NOTABLE_CAUSE_DIVISOR)
        return details;
    details.peers = peers_worth_a_line(cause);
    details.counts_other_peers = details.peers > 0 && cause->parts.peers.count > details.peers;
    bool is_large = rank == 0 || cause->ticks >= busy_ticks / LARGE_CAUSE_DIVISOR;
    if (cause->is_shared || (is_large && details.hops == 0)) /* an owner explains a wait better */
        details.callers = callers_found(cause);
    return details;
}

struct cause_details details_of_spike(const struct cause *cause)
{
    struct cause_details details = {.hops = hops_worth_a_line(cause, /* with_branches: */ false)};
    if (details.hops == 0)
        details.peers = min_u64(peers_worth_a_line(cause), 1);
    if (details.hops == 0 || cause->is_shared)
        details.callers = min_u64(callers_found(cause), 1);
    return details;
}

size_t lines_of_details(const struct cause_details *details)
{
    return details->peers + details->counts_other_peers + details->callers +
           (size_t)__builtin_popcount(details->hops);
}

static bool is_nearly_all(const struct cause *cause, uint64_t ticks)
{
    return cause->ticks - ticks <= cause->ticks / MIN_PART_DIVISOR;
}

static void add_share(struct text_line *line, const struct cause *cause, uint64_t ticks)
{
    if (!is_nearly_all(cause, ticks))
        line_format(line, "%s ", percent_text(ticks, cause->ticks, 0).text);
}

/* Begins with the part's share of the cause, unless that is nearly all of it. */
static struct text_line line_for_part(const struct cause *cause, uint64_t ticks)
{
    struct text_line line = {0};
    line_pad(&line, WHERE_COLUMN);
    add_share(&line, cause, ticks);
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

static bool is_shown(const struct cause_details *details, size_t hop)
{
    return details->hops >> hop & 1;
}

static size_t depth_of(const struct cause *cause, size_t hop)
{
    size_t depth = 0;
    for (; cause->owners[hop].parent != NO_PARENT; hop = cause->owners[hop].parent)
        depth++;
    return depth;
}

/* Whether one hop is followed by several that are shown. */
static bool has_branches(const struct cause *cause, const struct cause_details *details)
{
    uint32_t parents = 0;
    for (size_t i = OWNERS_KEPT; i < HOPS_KEPT; i++) {
        if (!is_shown(details, i))
            continue;
        if (parents >> cause->owners[i].parent & 1)
            return true;
        parents |= 1U << cause->owners[i].parent;
    }
    return false;
}

/* Where chains branch, each hop is indented below the one before it. */
static void put_hop(struct text_out *out, const struct profile *profile, const struct cause *cause,
                    const struct cause_details *details, size_t index)
{
    const struct cause_owner *hop = &cause->owners[index];
    struct text_line line = {0};
    line_pad(&line, WHERE_COLUMN + (has_branches(cause, details) ? 2 * depth_of(cause, index) : 0));
    uint64_t parent_ticks = hop->parent == NO_PARENT ? cause->ticks : cause->owners[hop->parent].ticks;
    if (hop->total == 0 || !is_nearly_all(cause, parent_ticks)) /* or "3 of 4 connections" gives the share */
        add_share(&line, cause, hop->ticks);
    line_add_hop(&line, profile, hop);
    text_out_put_line(out, &line);
}

/* The shown hop after `hop` in the order of the lines, or NO_PARENT. Begin with NO_PARENT. */
static size_t next_hop(const struct cause *cause, const struct cause_details *details, size_t hop)
{
    for (size_t from = 0;; from = hop + 1, hop = cause->owners[hop].parent) {
        for (size_t i = from; i < HOPS_KEPT; i++)
            if (is_shown(details, i) && cause->owners[i].parent == hop)
                return i;
        if (hop == NO_PARENT)
            return NO_PARENT;
    }
}

/* The owners come first, since they are why the threads waited. */
void put_cause_details(struct text_out *out, const struct profile *profile, const struct cause *cause,
                       const struct cause_details *details)
{
    for (size_t i = next_hop(cause, details, NO_PARENT); i != NO_PARENT; i = next_hop(cause, details, i))
        put_hop(out, profile, cause, details, i);
    put_peers(out, cause, details);
    for (size_t i = 0; i < details->callers; i++)
        put_caller(out, cause, &cause->parts.callers[i]);
}
