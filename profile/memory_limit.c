#include "profile/memory_limit.h"

#include <stdlib.h>

#include "profile/model.h"

/* The working memory that a write needs for each row, in bytes. Each figure is that of the writer which needs
 * the most, and includes the compact file that is sent to the command. tests/unit/output/write_memory_test.c
 * checks that the writers stay within these. */
enum {
    NODE_RESERVE = 6,          /* a new id or a call site, and its bytes in the file */
    SAMPLE_RESERVE = 88,       /* the summary's time series, if each sample has a cause of its own */
    DELTA_RESERVE = 8,         /* its entry in the sorted index of deltas */
    FIGURE_RESERVE = 48,       /* its bytes in the file */
    FRAME_RESERVE = 48,        /* a location and a function */
    POOL_LABELS_RESERVE = 256, /* the usage and the time series of a pool */
    HOP_RESERVE = 512,         /* its line below a cause, with its callers */
    REQUEST_RESERVE = 2,       /* for each byte of the kept requests */
    LATENCY_RESERVE = 64,      /* its bytes in the file, or its place in a sorted list */
    STRING_RESERVE = 32,       /* a writer's own table of names */
    WINDOW_RESERVE = 8,        /* the ticks of a sample or label set after profile_keep_last */
    SLOTS_RESERVE = 16,        /* at most, for a row of a copy */
    /* pprof's set, beyond the reserve of its sample */
    DETAILED_LABELS_RESERVE = 6 * LABEL_COUNT - 16,
};

static void reserve_for_table(struct intern_table *table, uint32_t writer_bytes, bool is_copied)
{
    table->reserve_bytes = writer_bytes;
    if (is_copied) /* most rows of a tree have no slot, and about one for each sample has */
        table->reserve_bytes += table->row_bytes + (table->is_tree ? 1 : SLOTS_RESERVE);
}

static void reserve_for_strings(struct string_table *strings, bool is_copied)
{
    reserve_for_table(&strings->index, STRING_RESERVE, is_copied);
    strings->text_reserve_bytes = is_copied ? 3 : 2; /* in the writer's table and in the file */
}

void profile_reserve_for_writing(struct profile *profile, bool is_merged)
{
    reserve_for_strings(&profile->tree.names, is_merged);
    reserve_for_table(&profile->tree.frames, FRAME_RESERVE, is_merged);
    reserve_for_table(&profile->tree.nodes, NODE_RESERVE, is_merged);
    for (int kind = 0; kind < LABEL_KINDS; kind++)
        reserve_for_strings(&profile->labels[kind].names, is_merged);
    reserve_for_table(&profile->labels[LABELS_POOL].sets, POOL_LABELS_RESERVE + WINDOW_RESERVE, is_merged);
    reserve_for_table(&profile->labels[LABELS_DETAILED].sets, DETAILED_LABELS_RESERVE + WINDOW_RESERVE,
                      is_merged);
    profile->pool_reserve_bytes = POOL_LABELS_RESERVE;
    reserve_for_table(&profile->samples, SAMPLE_RESERVE + WINDOW_RESERVE, is_merged);
    reserve_for_table(&profile->pools, 0, is_merged);
    reserve_for_table(&profile->hops, HOP_RESERVE, is_merged);
    reserve_for_table(&profile->timeline.deltas, DELTA_RESERVE, is_merged);
    for (int list = 0; list < REQUEST_LISTS; list++)
        profile->requests[list].array.reserve_bytes = is_merged ? REQUEST_RESERVE + 1 : REQUEST_RESERVE;
    reserve_for_strings(&profile->latency.texts, is_merged);
    reserve_for_table(&profile->latency.rows, LATENCY_RESERVE, is_merged);
    for (int scope = 0; scope < FIGURE_SCOPES; scope++) {
        reserve_for_strings(&profile->figures[scope].texts, is_merged);
        reserve_for_table(&profile->figures[scope].keys, 0, is_merged);
        reserve_for_table(&profile->figures[scope].rows, FIGURE_RESERVE, is_merged);
    }
}

static size_t bytes_of_strings(const struct string_table *strings)
{
    return strings->text_capacity + table_allocated_bytes(&strings->index);
}

size_t profile_allocated_bytes(const struct profile *profile)
{
    size_t bytes = sizeof *profile + bytes_of_strings(&profile->tree.names) +
                   table_allocated_bytes(&profile->tree.frames) + table_allocated_bytes(&profile->tree.nodes);
    bytes += table_allocated_bytes(&profile->hops);
    for (int kind = 0; kind < LABEL_KINDS; kind++)
        bytes += bytes_of_strings(&profile->labels[kind].names) +
                 table_allocated_bytes(&profile->labels[kind].sets);
    for (int scope = 0; scope < FIGURE_SCOPES; scope++)
        bytes += bytes_of_strings(&profile->figures[scope].texts) +
                 table_allocated_bytes(&profile->figures[scope].keys) +
                 table_allocated_bytes(&profile->figures[scope].rows);
    bytes += profile->hangs.bytes;
    for (int list = 0; list < REQUEST_LISTS; list++)
        bytes += request_store_allocated_bytes(&profile->requests[list]);
    bytes += bytes_of_strings(&profile->latency.texts) + table_allocated_bytes(&profile->latency.rows);
    return bytes + table_allocated_bytes(&profile->samples) + table_allocated_bytes(&profile->pools) +
           table_allocated_bytes(&profile->timeline.deltas);
}

struct profile *profile_view(const struct profile *profile, struct error *err)
{
    struct profile *view = malloc(sizeof *view);
    if (!view) {
        fail(err, "out of memory for a snapshot of the profile");
        return NULL;
    }
    *view = *profile;
    view->is_view = true;
    view->comments = NULL;
    view->comment_count = 0;
    return view;
}

void profile_add_totals(struct profile *profile, const struct profile_totals *totals)
{
    profile->totals.ticks += totals->ticks;
    profile->totals.unknown_ticks += totals->unknown_ticks;
    profile->totals.overflow_ticks += totals->overflow_ticks;
}
