#include "output/profile_memory.h"

#include <stdlib.h>

#include "output/model.h"

/* The working memory that a write takes for each row, in bytes: that of the writer which takes the most,
 * the compact file that is sent to the command, and the copy of the samples that `last` makes.
 * tests/unit/write_memory_test.c holds the writers to these figures. */
enum {
    NODE_RESERVE = 7,          /* a new id or a place, and its bytes in the compact file */
    SAMPLE_RESERVE = 88,       /* a line or a merged sample, and the copy */
    MARK_RESERVE = 48,         /* its place in the order of marks, and the copy */
    FRAME_RESERVE = 160,       /* a location and a function, or the summary's cause at one frame in five */
    POOL_LABELS_RESERVE = 768, /* a cause and the tracks of a pool */
    DETAILED_LABELS_RESERVE = 256,
    POOL_RESERVE = 64,
    STRING_RESERVE = 40, /* a writer's own table of names, */
    TEXT_RESERVE = 2,    /* and their text there and in the compact file */
};

static void reserve_for_strings(struct strings *strings, uint32_t copies)
{
    strings->index.reserve_bytes = copies * STRING_RESERVE;
    strings->text_reserve_bytes = (size_t)copies * TEXT_RESERVE;
}

void profile_reserve_for_writing(struct profile *profile)
{
    reserve_for_strings(&profile->tree.names, 1);
    profile->tree.frames.reserve_bytes = FRAME_RESERVE;
    profile->tree.nodes.reserve_bytes = NODE_RESERVE;
    for (int kind = 0; kind < LABEL_KINDS; kind++)
        reserve_for_strings(&profile->labels[kind].names, 2);
    profile->labels[LABELS_POOL].sets.reserve_bytes = POOL_LABELS_RESERVE;
    profile->labels[LABELS_DETAILED].sets.reserve_bytes = DETAILED_LABELS_RESERVE;
    profile->samples.reserve_bytes = SAMPLE_RESERVE;
    profile->pools.reserve_bytes = POOL_RESERVE;
    profile->timeline.marks.reserve_bytes = MARK_RESERVE;
}

static size_t bytes_of_strings(const struct strings *strings)
{
    return strings->text_capacity + table_allocated_bytes(&strings->index);
}

size_t profile_allocated_bytes(const struct profile *profile)
{
    size_t bytes = sizeof *profile + bytes_of_strings(&profile->tree.names) +
                   table_allocated_bytes(&profile->tree.frames) + table_allocated_bytes(&profile->tree.nodes);
    for (int kind = 0; kind < LABEL_KINDS; kind++)
        bytes += bytes_of_strings(&profile->labels[kind].names) +
                 table_allocated_bytes(&profile->labels[kind].sets);
    return bytes + table_allocated_bytes(&profile->samples) + table_allocated_bytes(&profile->pools) +
           table_allocated_bytes(&profile->timeline.marks);
}

struct profile *profile_view(const struct profile *profile, struct error *err)
{
    struct profile *view = malloc(sizeof *view);
    if (!view) {
        fail(err, "out of memory for a snapshot of the profile");
        return NULL;
    }
    *view = *profile;
    view->borrows_tree = view->borrows_samples = true;
    view->comments = NULL;
    view->comment_count = 0;
    return view;
}

void profile_borrow_tree(struct profile *profile, const struct profile *lender)
{
    call_tree_clear(&profile->tree);
    profile->tree = lender->tree;
    profile->borrows_tree = true;
}

void profile_add_totals(struct profile *profile, const struct profile_totals *totals)
{
    profile->totals.ticks += totals->ticks;
    profile->totals.unknown_ticks += totals->unknown_ticks;
    profile->totals.overflow_ticks += totals->overflow_ticks;
    profile->totals.starved |= totals->starved;
}

bool profile_stack_is_unknown(const struct profile *profile, uint32_t stack)
{
    return node_at(profile, stack)->root_kind == ROOT_UNKNOWN;
}
