#include "analysis/cause/root_causes.h"

static bool add_samples(struct root_causes *roots, struct owner_table *table, const struct profile *profile)
{
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);) {
        if (sample.labels.idle || sample.labels.out_of_focus)
            continue;
        if (sample.labels.chain != NO_CHAIN)
            roots->chain_ticks += sample.ticks;
        if (!owner_table_add_last(table, 0, &sample))
            return false;
    }
    return true;
}

bool root_causes_find(struct root_causes *roots, const struct profile *profile,
                      const struct call_sites *sites)
{
    *roots = (struct root_causes){0};
    if (profile->labels[LABELS_DETAILED].sets.count == 0)
        return true;
    const struct side_source sources[SIDES] = {[AFTER] = {.sites = sites, .tick_value = 1}};
    struct owner_table table;
    bool ok = owner_table_init(&table, sources);
    if (ok)
        ok = add_samples(roots, &table, profile);
    if (ok)
        roots->count =
            owner_table_find_first(&table, 0, profile->totals.ticks, roots->rows, ROOT_CAUSES_KEPT);
    owner_table_clear(&table);
    return ok;
}
