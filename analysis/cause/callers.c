#include "analysis/cause/callers.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cause/row_range.h"
#include "analysis/site/package_name.h"

#define DOMINANT_SHARE 0.9 /* of a branch; the stacks do not differ where one caller has so much */
#define MIN_SHARE 0.05     /* of the row, for a branch of its own */
/* The part of a branch that its named callers must keep, or it is not split. The first split is the one that
 * says the most, so it may lose more. */
#define FIRST_SPLIT_COVERAGE 0.33
#define LATER_SPLIT_COVERAGE 0.67

enum {
    MAX_LEVELS = 32,
    MAX_HELPER_LEVELS = 6, /* a shared method further up is a dispatcher, and not a helper */
    MAX_SPLITS = CALLER_FRAMES - 1,
};

struct stack_row {
    uint32_t row, side;
    uint32_t stack; /* ends in the call site. caller_table_find moves it up, to STACK_ROOT at last */
    uint64_t ticks;
};

/* Why a frame is worth showing, the best reason first. */
enum reason {
    REASON_SPLIT,         /* the stacks differ here */
    REASON_NEAREST,       /* it called the call site */
    REASON_OTHER_PRODUCT, /* it called into another product, such as a driver that we do not know */
    REASON_IS_SHARED,     /* the stacks differ in its callers */
    REASON_CALLS_SHARED,  /* it called a method that has other callers too, somewhere in the profile */
    REASON_ENTERS_CLASS,  /* its own caller is in another class */
    REASON_NONE,
};

/* Neighbouring stacks that have the same frame at their current level. */
struct group {
    struct stack_row *begin, *end;
    uint64_t ticks[SIDES];
    double size; /* from change_of_ticks */
};

/* The stacks that share a path of callers, from the call site up. */
struct branch {
    struct group group;
    bool is_finished;
    enum frame_origin origin; /* of the frames at its current level */
    size_t splits;
    size_t levels;
    struct level {
        const char *function;
        uint32_t line;
        enum reason reason;
        uint64_t ticks[SIDES];
    } path[MAX_LEVELS];
};

/* How the stacks of a branch divide at the next level. */
struct division {
    struct group largest[CALLERS_KEPT]; /* unused entries have no size */
    double size;                        /* of all groups, and of the stacks that have no further caller */
};

struct caller_table caller_table_empty(const struct side_source sources[SIDES])
{
    return (struct caller_table){.sources = sources, .stacks = EMPTY_TABLE(struct stack_row, 3)};
}

void caller_table_clear(struct caller_table *table)
{
    table_clear(&table->stacks);
}

bool caller_table_add(struct caller_table *table, uint32_t row, enum side side, uint32_t stack,
                      uint64_t ticks)
{
    struct stack_row new_row = {
        .row = row, .side = side, .stack = call_site_stack(table->sources[side].sites, stack)};
    uint32_t id = table_intern(&table->stacks, &new_row, NO_BUDGET);
    if (id == NO_ID)
        return false;
    struct stack_row *found = table_row(&table->stacks, id);
    found->ticks += ticks;
    return true;
}

static const struct profile *profile_of(const struct caller_table *table, const struct stack_row *row)
{
    return call_sites_profile(table->sources[row->side].sites);
}

static const char *function_of(const struct caller_table *table, const struct stack_row *row)
{
    return row->stack == STACK_ROOT ? "" : function_at(profile_of(table, row), row->stack);
}

static uint32_t line_of(const struct caller_table *table, const struct stack_row *row)
{
    const struct profile *profile = profile_of(table, row);
    uint32_t line =
        row->stack == STACK_ROOT ? 0 : frame_at(profile, node_at(profile, row->stack)->frame)->line;
    return (int32_t)line > 0 ? line : 0;
}

/* A diff ignores lines, which an edit of the source moves. */
static int compare_frames(const void *left, const void *right, void *context)
{
    const struct caller_table *table = context;
    const char *a = function_of(table, left);
    const char *b = function_of(table, right);
    int order = a == b ? 0 : strcmp(a, b);
    if (order != 0 || table->sources[BEFORE].sites)
        return order;
    return (line_of(table, left) > line_of(table, right)) - (line_of(table, left) < line_of(table, right));
}

static struct group group_from(struct caller_table *table, struct stack_row *begin, struct stack_row *end)
{
    struct group group = {.begin = begin, .end = begin};
    for (; group.end < end && compare_frames(begin, group.end, table) == 0; group.end++)
        group.ticks[group.end->side] += group.end->ticks;
    group.size = change_of_ticks(table->sources, group.ticks);
    return group;
}

static void keep_if_large(struct group largest[CALLERS_KEPT], struct group group)
{
    for (size_t i = 0; i < CALLERS_KEPT; i++) {
        if (group.size > largest[i].size) {
            struct group displaced = largest[i];
            largest[i] = group;
            group = displaced;
        }
    }
}

/* Moves the stacks up to their next callers, and groups them by those. */
static struct division divide(struct caller_table *table, const struct group *group)
{
    for (struct stack_row *row = group->begin; row < group->end; row++)
        row->stack = call_site_caller(table->sources[row->side].sites, row->stack);
    qsort_r(group->begin, (size_t)(group->end - group->begin), sizeof *group->begin, compare_frames, table);
    struct division division = {0};
    for (struct stack_row *row = group->begin; row < group->end;) {
        struct group part = group_from(table, row, group->end);
        division.size += part.size;
        if (row->stack != STACK_ROOT)
            keep_if_large(division.largest, part);
        row = part.end;
    }
    return division;
}

/* The stack whose line is shown for a group: in a diff, one from AFTER if there is any. */
static const struct stack_row *example_of(const struct group *group)
{
    for (const struct stack_row *row = group->begin; row < group->end; row++)
        if (row->side == AFTER)
            return row;
    return group->begin;
}

static enum reason reason_for(const struct caller_table *table, const struct branch *branch,
                              const struct stack_row *row)
{
    if (branch->levels == 0)
        return REASON_NEAREST;
    const struct call_sites *sites = table->sources[row->side].sites;
    const char *function = function_of(table, row);
    const char *callee = branch->path[branch->levels - 1].function;
    if (!is_same_product(function, callee))
        return REASON_OTHER_PRODUCT;
    if (branch->levels <= MAX_HELPER_LEVELS && has_several_callers(sites, callee))
        return REASON_CALLS_SHARED;
    uint32_t caller = call_site_caller(sites, row->stack);
    if (caller == STACK_ROOT || !is_same_class(function, function_at(profile_of(table, row), caller)))
        return REASON_ENTERS_CLASS;
    return REASON_NONE;
}

static enum frame_origin origin_of(const struct caller_table *table, const struct stack_row *row)
{
    if (row->stack == STACK_ROOT)
        return ORIGIN_SYNTHETIC;
    return origin_of_frame(table->sources[row->side].sites,
                           node_at(profile_of(table, row), row->stack)->frame);
}

/* Narrows the branch to a group of its next level. */
static void extend(const struct caller_table *table, struct branch *branch, const struct group *group,
                   bool is_split)
{
    const struct stack_row *row = example_of(group);
    branch->path[branch->levels] = (struct level){
        .function = function_of(table, row),
        .line = line_of(table, row),
        .reason = is_split ? REASON_SPLIT : reason_for(table, branch, row),
        .ticks = {group->ticks[BEFORE], group->ticks[AFTER]},
    };
    if (is_split && branch->levels > 0 && branch->path[branch->levels - 1].reason > REASON_IS_SHARED)
        branch->path[branch->levels - 1].reason = REASON_IS_SHARED;
    branch->levels++;
    branch->splits += is_split;
    branch->group = *group;
    /* How the host came to call the user's code says little, so we stop at its first frame. */
    bool leaves_application =
        branch->origin == ORIGIN_APPLICATION && origin_of(table, row) != ORIGIN_APPLICATION;
    branch->origin = origin_of(table, row);
    branch->is_finished = leaves_application || branch->levels == MAX_LEVELS || branch->splits == MAX_SPLITS;
}

struct search {
    struct caller_table *table;
    double row_size; /* 0 until the first division */
    size_t count;
    struct branch branches[CALLERS_KEPT];
};

/* How many of the division's groups become branches. */
static size_t groups_to_split_into(const struct search *search, const struct branch *branch,
                                   const struct division *division)
{
    size_t room = CALLERS_KEPT - search->count + 1;
    size_t count = 0;
    double size = 0;
    while (count < room && division->largest[count].size >= MIN_SHARE * search->row_size)
        size += division->largest[count++].size;
    if (branch->levels == 0)
        return count;
    double coverage = branch->splits == 0 ? FIRST_SPLIT_COVERAGE : LATER_SPLIT_COVERAGE;
    return size >= coverage * division->size ? count : 0;
}

static void climb_one_level(struct search *search, struct branch *branch)
{
    struct division division = divide(search->table, &branch->group);
    if (search->count == 1 && division.size > search->row_size)
        search->row_size = division.size; /* in a diff, it grows where two changes cancel out */
    if (division.largest[0].size == 0) {
        branch->is_finished = true;
        return;
    }
    if (division.largest[0].size >= DOMINANT_SHARE * division.size) {
        extend(search->table, branch, &division.largest[0], /* is_split: */ false);
        return;
    }
    size_t count = groups_to_split_into(search, branch, &division);
    if (count == 0) {
        branch->is_finished = true;
        return;
    }
    for (size_t i = 1; i < count; i++) {
        struct branch *sibling = &search->branches[search->count++];
        *sibling = *branch;
        extend(search->table, sibling, &division.largest[i], /* is_split: */ true);
    }
    extend(search->table, branch, &division.largest[0], /* is_split: */ true);
}

/* NULL if all are finished. */
static struct branch *largest_open_branch(struct search *search)
{
    struct branch *largest = NULL;
    for (struct branch *branch = search->branches; branch < search->branches + search->count; branch++)
        if (!branch->is_finished && (!largest || branch->group.size > largest->group.size))
            largest = branch;
    return largest;
}

/* The levels that may be shown. The frame at which a branch split off names it, so one more is enough. */
static size_t levels_of_interest(const struct branch *branch)
{
    for (size_t level = branch->levels; level-- > 0;)
        if (branch->path[level].reason == REASON_SPLIT)
            return min_u64(level + 2, branch->levels);
    return branch->levels;
}

/* Chooses the frames with the best reasons, and among equals those nearest to the call site. */
static struct caller caller_of_branch(const struct branch *branch)
{
    bool is_shown[MAX_LEVELS] = {0};
    size_t levels = levels_of_interest(branch);
    size_t shown = 0;
    for (enum reason reason = REASON_SPLIT; reason <= REASON_NONE; reason++) {
        for (size_t level = 0; level < levels && shown < CALLER_FRAMES; level++) {
            if (branch->path[level].reason == reason) {
                is_shown[level] = true;
                shown++;
            }
        }
    }
    struct caller caller = {0};
    for (size_t level = levels; level-- > 0;) {
        const struct level *at = &branch->path[level];
        if (!is_shown[level])
            continue;
        if (caller.frame_count == 0) {
            caller.ticks = at->ticks[AFTER];
            caller.ticks_before = at->ticks[BEFORE];
        }
        caller.frames[caller.frame_count++] = (struct caller_frame){
            .function = at->function, .line = at->line, .has_gap = level > 0 && !is_shown[level - 1]};
    }
    return caller;
}

static int compare_callers(const void *left, const void *right, void *context)
{
    const struct caller_table *table = context;
    const struct caller *a = left;
    const struct caller *b = right;
    double size_a = change_of_ticks(table->sources, (uint64_t[]){a->ticks_before, a->ticks});
    double size_b = change_of_ticks(table->sources, (uint64_t[]){b->ticks_before, b->ticks});
    if (size_a != size_b)
        return size_a > size_b ? -1 : 1;
    for (size_t i = 0; i < a->frame_count && i < b->frame_count; i++) {
        int order = strcmp(a->frames[i].function, b->frames[i].function);
        if (order == 0)
            order = (a->frames[i].line > b->frames[i].line) - (a->frames[i].line < b->frames[i].line);
        if (order != 0)
            return order;
    }
    return (int)a->frame_count - (int)b->frame_count;
}

void caller_table_find(struct caller_table *table, uint32_t row, struct caller callers[CALLERS_KEPT])
{
    memset(callers, 0, CALLERS_KEPT * sizeof *callers);
    struct row_range range = rows_with_number(&table->stacks, &table->is_sorted, row);
    if (range.begin == range.end)
        return;
    struct search search = {.table = table, .count = 1};
    search.branches[0].group = (struct group){.begin = range.begin, .end = range.end};
    search.branches[0].origin = origin_of(table, range.begin);
    for (struct branch *branch; (branch = largest_open_branch(&search));)
        climb_one_level(&search, branch);
    for (size_t i = 0; i < search.count; i++)
        callers[i] = caller_of_branch(&search.branches[i]);
    qsort_r(callers, search.count, sizeof *callers, compare_callers, table);
}
