/* The functions of hangs.h that take a profile. */
#include "base/oom.h"
#include "profile/model.h"
#include "profile/wait/hangs_internal.h"

static void extend(struct stored_hang *stored, const struct hang *part)
{
    struct hang *hang = &stored->hang;
    hang->may_be_older |= part->may_be_older && part->first_tick <= hang->first_tick;
    if (part->first_tick < hang->first_tick)
        hang->first_tick = part->first_tick;
    if (part->end_tick > hang->end_tick) {
        hang->end_tick = part->end_tick;
        hang->is_open = part->is_open;
    } else if (part->end_tick == hang->end_tick) {
        hang->is_open |= part->is_open;
    }
    hang->held_up = (uint32_t)max_u64(hang->held_up, part->held_up);
    hang->threads = (uint32_t)max_u64(hang->threads, part->threads);
    hang->may_have_more |= part->may_have_more;
    hang->was_idle |= part->was_idle;
    if (hang->kind != HANG_STUCK)
        return;
    stored->rows[0].threads = hang->threads;
    if (part->rows[0].wait == HANG_WAIT_CONNECTION_CYCLE) /* the holders may be found late */
        stored->rows[0].wait = HANG_WAIT_CONNECTION_CYCLE;
}

/* Removes the hang of the lowest rank, if the new one outranks it. */
static bool make_room(struct profile *profile, const struct hang *hang)
{
    struct stored_hang **lowest = &profile->hangs.first;
    for (struct stored_hang **link = lowest; *link; link = &(*link)->next)
        if (hang_outranks(&(*lowest)->hang, &(*link)->hang))
            lowest = link;
    if (!*lowest || !hang_outranks(hang, &(*lowest)->hang))
        return false;
    profile->totals.bytes -= (*lowest)->bytes;
    hang_list_remove(&profile->hangs, lowest);
    return true;
}

void profile_add_hang(struct profile *profile, const struct hang *hang)
{
    for (struct stored_hang *stored = profile->hangs.first; stored; stored = stored->next) {
        if (stored->hang.id == hang->id) {
            extend(stored, hang);
            return;
        }
    }
    /* A deadlock may use the last bytes of a full profile, as a pool may. */
    enum label_store_kind kind = hang->kind == HANG_DEADLOCK ? LABELS_POOL : LABELS_DETAILED;
    size_t ceiling_bytes = budget_for_labels(profile, kind).ceiling_bytes;
    size_t bytes = hang_stored_bytes(hang);
    while (profile->hangs.count == MAX_HANGS || profile->totals.bytes + bytes > ceiling_bytes)
        if (!make_room(profile, hang))
            return;
    if (hang_list_append(&profile->hangs, hang))
        profile->totals.bytes += bytes;
    else
        oom_note();
}

bool profile_next_hang(const struct profile *profile, size_t *cursor, struct hang *hang)
{
    int64_t first_tick = (int64_t)(profile->window.first_bucket * profile->timeline.bucket_ticks);
    size_t position = 0;
    for (const struct stored_hang *stored = profile->hangs.first; stored; stored = stored->next) {
        if (++position <= *cursor)
            continue;
        *hang = stored->hang;
        if (hang_clip(hang, first_tick, INT64_MAX)) {
            *cursor = position;
            return true;
        }
    }
    return false;
}
