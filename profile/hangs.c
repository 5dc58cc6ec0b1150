#include "profile/hangs.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "profile/model.h"

/* One block, in which the texts follow the rows. */
struct stored_hang {
    struct stored_hang *next;
    size_t bytes;
    struct hang hang;
    struct hang_row rows[];
};

static size_t text_bytes(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static size_t stored_bytes(const struct hang *hang)
{
    size_t bytes = sizeof(struct stored_hang);
    for (const struct hang_row *row = hang->rows; row < hang->rows + hang->row_count; row++)
        bytes += sizeof *row + text_bytes(row->thread) + text_bytes(row->pool) + text_bytes(row->lock) +
                 text_bytes(row->owner) + text_bytes(row->peer);
    return bytes;
}

/* Copies *text to *space, points it at the copy, and moves *space past that. */
static void move_text(const char **text, char **space)
{
    size_t bytes = text_bytes(*text);
    if (bytes > 0)
        *text = memcpy(*space, *text, bytes);
    *space += bytes;
}

/* False if memory is short. */
static bool append(struct hang_list *list, const struct hang *hang)
{
    size_t bytes = stored_bytes(hang);
    struct stored_hang *stored = malloc(bytes);
    if (!stored)
        return false;
    *stored = (struct stored_hang){.bytes = bytes, .hang = *hang};
    stored->hang.rows = memcpy(stored->rows, hang->rows, hang->row_count * sizeof *hang->rows);
    char *space = (char *)(stored->rows + hang->row_count);
    for (struct hang_row *row = stored->rows; row < stored->rows + hang->row_count; row++) {
        move_text(&row->thread, &space);
        move_text(&row->pool, &space);
        move_text(&row->lock, &space);
        move_text(&row->owner, &space);
        move_text(&row->peer, &space);
    }
    struct stored_hang **end = &list->first;
    while (*end)
        end = &(*end)->next;
    *end = stored;
    list->count++;
    list->bytes += bytes;
    return true;
}

static void remove_hang(struct hang_list *list, struct stored_hang **link)
{
    struct stored_hang *stored = *link;
    *link = stored->next;
    list->count--;
    list->bytes -= stored->bytes;
    free(stored);
}

void hang_list_clear(struct hang_list *list)
{
    while (list->first)
        remove_hang(list, &list->first);
}

bool hang_list_copy(struct hang_list *copy, const struct hang_list *list)
{
    for (const struct stored_hang *stored = list->first; stored; stored = stored->next)
        if (!append(copy, &stored->hang))
            return false;
    return true;
}

void hang_list_visit_stacks(struct hang_list *list, void (*visit)(void *context, uint32_t *stack),
                            void *context)
{
    for (struct stored_hang *stored = list->first; stored; stored = stored->next)
        for (uint32_t i = 0; i < stored->hang.row_count; i++)
            visit(context, &stored->rows[i].stack);
}

bool hang_outranks(const struct hang *a, const struct hang *b)
{
    if (a->kind != b->kind)
        return a->kind == HANG_DEADLOCK;
    if (hang_ticks(a) != hang_ticks(b))
        return hang_ticks(a) > hang_ticks(b);
    return a->threads > b->threads;
}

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
    if (hang->kind == HANG_STUCK)
        stored->rows[0].threads = hang->threads;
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
    remove_hang(&profile->hangs, lowest);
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
    size_t bytes = stored_bytes(hang);
    while (profile->hangs.count == MAX_HANGS || profile->totals.bytes + bytes > ceiling_bytes)
        if (!make_room(profile, hang))
            return;
    if (append(&profile->hangs, hang))
        profile->totals.bytes += bytes;
    else
        oom_note();
}

bool hang_clip(struct hang *hang, int64_t first_tick, int64_t end_tick)
{
    if (hang->end_tick <= first_tick || hang->first_tick >= end_tick || first_tick >= end_tick)
        return false;
    if (hang->end_tick > end_tick) {
        hang->end_tick = end_tick;
        hang->is_open = true;
    }
    hang->first_tick -= first_tick;
    hang->end_tick -= first_tick;
    return true;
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
