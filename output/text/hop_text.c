#include "output/text/hop_text.h"

#include "output/text/call_site_text.h"
#include "output/text/cause_parts_text.h"
#include "output/text/number_text.h"

static void add_who(struct text_line *line, const struct cause_owner *owner)
{
    line_add_styled(line, STYLE_POOL, owner->thread ? owner->thread : owner->pool);
    if (owner->ticks - owner->lead_ticks > owner->ticks / 10)
        line_add(line, " and others");
    if (owner->outside)
        line_add(line, " (outside the filter)");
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

static void add_where(struct text_line *line, const struct profile *profile, const struct cause_owner *owner)
{
    if (owner->site.function != NO_ID)
        add_place_of_owner(line, profile, owner);
    else if (owner->state != STATE_UNKNOWN)
        line_add(line, owner->state == STATE_RUNNING ? ", running Java code" : ", stack not known");
    if (owner->end == CHAIN_END_CYCLE)
        line_add(line, " (in a cycle)");
    else if (owner->end == CHAIN_END_LIMIT)
        line_format(line, " (not followed beyond %d hops)", MAX_HOPS);
}

/* The words before the thread's name. */
static void add_verb(struct text_line *line, const struct cause_owner *hop)
{
    const char *probably = hop->is_inferred ? "probably " : "";
    bool is_first = hop->parent == NO_PARENT;
    if (hop->kind != HOP_LOCK && hop->kind != HOP_READER) {
        line_format(line, "%s%swaits for %s", is_first ? "" : "which ", probably,
                    hop->kind == HOP_QUEUED ? "a task queued in " : "");
        return;
    }
    if (!is_first) { /* the cause's own row names its lock */
        line_add(line, "which waits for ");
        line_add_lock(line, hop->type);
        line_add(line, ", ");
    }
    line_format(line, "%sheld by ", probably);
}

void line_add_hop(struct text_line *line, const struct profile *profile, const struct cause_owner *hop)
{
    add_verb(line, hop);
    add_who(line, hop);
    if (hop->total > 0) {
        struct number_text total = number_text_of(hop->total, 0, "");
        line_format(line, ": %s of %s %s%s%s", number_text_of(hop->held, hop->held < 0.75, "").text,
                    total.text, hop->kind == HOP_READER ? "read lock" : "connection",
                    hop->total < 1.5 ? "" : "s", hop->site.function != NO_ID ? "," : "");
    }
    add_where(line, profile, hop);
}

void line_add_root_cause(struct text_line *line, const struct profile *profile,
                         const struct cause_owner *root)
{
    if (root->is_inferred)
        line_add(line, "probably ");
    if (root->kind == HOP_QUEUED)
        line_add(line, "the queue of ");
    add_who(line, root);
    add_where(line, profile, root);
}
