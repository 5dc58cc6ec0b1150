#include "analysis/diff_waits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *method_of(const struct profile *profile, const struct cause_owner *root)
{
    return root->site.function == NO_ID ? "" : strings_text(&profile->tree.names, root->site.function);
}

static bool is_same_root(const struct root_change *change, const struct profile *profile,
                         const struct cause_owner *root)
{
    return change->root.kind == root->kind && strcmp(change->root.pool, root->pool) == 0 &&
           strcmp(method_of(change->profile, &change->root), method_of(profile, root)) == 0;
}

static void add_root(struct wait_changes *changes, enum side side, const struct profile *profile,
                     const struct cause_owner *root, double tick_value)
{
    size_t at = 0;
    while (at < changes->root_count && !is_same_root(&changes->roots[at], profile, root))
        at++;
    if (at == changes->root_count)
        changes->root_count++;
    struct root_change *change = &changes->roots[at];
    if (change->values[side] == 0) {
        change->profile = profile;
        change->root = *root;
    }
    change->values[side] += tick_value * (double)root->ticks;
}

/* The most ticks that a root cause may have although it is not among the roots. */
static uint64_t hidden_ticks(const struct profile *profile, const struct root_causes *roots)
{
    uint64_t ticks = roots->count == ROOT_CAUSES_KEPT ? roots->rows[roots->count - 1].ticks : 0;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);) {
        const struct profile_labels *labels = &sample.labels;
        bool may_have_owner = labels->state == STATE_BLOCKED || labels->state == STATE_WAITING ||
                              labels->state == STATE_UNKNOWN;
        bool has_owner = labels->chain != NO_CHAIN || labels->lock.owner_pool;
        if (may_have_owner && !has_owner && !labels->idle && !labels->out_of_focus)
            ticks += sample.ticks;
    }
    return ticks;
}

static int compare_roots(const void *left, const void *right)
{
    const struct root_change *a = left;
    const struct root_change *b = right;
    double a_size = fabs(a->values[AFTER] - a->values[BEFORE]);
    double b_size = fabs(b->values[AFTER] - b->values[BEFORE]);
    if (a_size != b_size)
        return a_size > b_size ? -1 : 1;
    int order = strcmp(a->root.pool, b->root.pool);
    return order != 0 ? order : strcmp(method_of(a->profile, &a->root), method_of(b->profile, &b->root));
}

bool wait_changes_find(struct wait_changes *changes, const struct profile *const profiles[SIDES],
                       const struct side_source sources[SIDES])
{
    *changes = (struct wait_changes){0};
    double hidden[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        struct root_causes roots;
        if (!hang_findings_find(&changes->hangs[side], profiles[side], sources[side].sites) ||
            !root_causes_find(&roots, profiles[side], sources[side].sites))
            return false;
        for (size_t i = 0; i < roots.count; i++)
            add_root(changes, side, profiles[side], &roots.rows[i], sources[side].tick_value);
        hidden[side] = sources[side].tick_value * (double)hidden_ticks(profiles[side], &roots);
    }
    for (struct root_change *root = changes->roots; root < changes->roots + changes->root_count; root++) {
        root->is_unknown[BEFORE] = root->values[BEFORE] == 0 && 2 * hidden[BEFORE] > root->values[AFTER];
        root->is_unknown[AFTER] = root->values[AFTER] == 0 && 2 * hidden[AFTER] > root->values[BEFORE];
    }
    qsort(changes->roots, changes->root_count, sizeof *changes->roots, compare_roots);
    return true;
}

void wait_changes_clear(struct wait_changes *changes)
{
    for (enum side side = BEFORE; side < SIDES; side++)
        hang_findings_clear(&changes->hangs[side]);
}
