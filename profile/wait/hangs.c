#include "profile/wait/hangs.h"

#include <stdlib.h>
#include <string.h>

#include "profile/wait/hangs_internal.h"

static size_t text_bytes(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

size_t hang_stored_bytes(const struct hang *hang)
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

bool hang_list_append(struct hang_list *list, const struct hang *hang)
{
    size_t bytes = hang_stored_bytes(hang);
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

void hang_list_remove(struct hang_list *list, struct stored_hang **link)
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
        hang_list_remove(list, &list->first);
}

bool hang_list_copy(struct hang_list *copy, const struct hang_list *list)
{
    for (const struct stored_hang *stored = list->first; stored; stored = stored->next)
        if (!hang_list_append(copy, &stored->hang))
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
