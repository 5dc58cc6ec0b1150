#include "input/pools/rename.h"

#include <stdlib.h>
#include <string.h>

#include "input/reader/limits.h"
#include "profile/merge.h"
#include "profile/model.h"
#include "profile/request/latency.h"
#include "profile/time/figures.h"
#include "profile/wait/chain.h"

/* Texts are ids in struct renaming.names. */
struct renamed_pool {
    uint32_t thread; /* or NO_ID */
    uint32_t pool;
    uint32_t new_pool;
};

struct renaming {
    const struct pool_renamer *renamer;
    const struct profile *profile; /* with the old names */
    struct string_table names;
    struct intern_table pools; /* struct renamed_pool, by thread and pool */
    bool changes_a_name;
};

/* Asks the renamer, once for each pair of names. pool may be NULL. False if memory is short. */
static bool learn_name(struct renaming *renaming, const char *thread, const char *pool)
{
    if (!pool)
        return true;
    struct renamed_pool row = {
        .thread = thread ? strings_intern(&renaming->names, thread, NO_BUDGET) : NO_ID,
        .pool = strings_intern(&renaming->names, pool, NO_BUDGET),
    };
    if (row.pool == NO_ID || (thread && row.thread == NO_ID))
        return false;
    if (table_find(&renaming->pools, &row) != NO_ID)
        return true;
    char *name = renaming->renamer->new_name(renaming->renamer->context, thread, pool);
    row.new_pool = name ? strings_intern(&renaming->names, name, NO_BUDGET) : NO_ID;
    free(name);
    renaming->changes_a_name |= row.new_pool != row.pool;
    return row.new_pool != NO_ID && table_intern(&renaming->pools, &row, NO_BUDGET) != NO_ID;
}

/* The thread's name, if the samples have it too. Its pool must be renamed as theirs is. */
static const char *thread_of_row(const struct renaming *renaming, const struct hang_row *row)
{
    return profile_knows_name(renaming->profile, row->thread) ? row->thread : NULL;
}

static bool learn_names_of_hangs(struct renaming *renaming)
{
    struct hang hang;
    for (size_t cursor = 0; profile_next_hang(renaming->profile, &cursor, &hang);) {
        for (const struct hang_row *row = hang.rows; row < hang.rows + hang.row_count; row++) {
            if (!learn_name(renaming, thread_of_row(renaming, row), row->pool))
                return false;
            if (row->wait == HANG_WAIT_QUEUE && !learn_name(renaming, NULL, row->owner))
                return false;
        }
    }
    return true;
}

/* Goes through the label sets, which are far fewer than the samples. */
static bool learn_names(struct renaming *renaming, const struct profile *profile)
{
    for (enum label_store_kind kind = 0; kind < LABEL_KINDS; kind++) {
        const struct label_store *store = &profile->labels[kind];
        for (uint32_t id = 0; id < store->sets.count; id++) {
            const struct label_set *set = table_row(&store->sets, id);
            struct profile_labels labels = labels_from_ids(&set->ids, &store->names);
            if (!learn_name(renaming, labels.thread, labels.pool) ||
                !learn_name(renaming, NULL, labels.home) ||
                !learn_name(renaming, labels.lock.owner_thread, labels.lock.owner_pool))
                return false;
        }
    }
    for (uint32_t chain = 1; chain <= profile->hops.count; chain++) {
        struct hop hop =
            hop_from_ids(chain_last_hop(profile, chain), &profile->labels[LABELS_DETAILED].names);
        if (!learn_name(renaming, hop.target.owner_thread, hop.target.owner_pool))
            return false;
    }
    for (uint32_t id = 0; id < profile->pools.count; id++) {
        const struct pool_row *row = table_row(&profile->pools, id);
        const char *pool = strings_text(&profile->labels[LABELS_POOL].names, row->name);
        if (!learn_name(renaming, NULL, pool) ||
            !learn_name(renaming, NULL, profile_home_of_pool(profile, pool)))
            return false;
    }
    struct figure_key key;
    for (size_t cursor = 0; profile_next_figure_key(profile, &cursor, &key);)
        if (!learn_name(renaming, NULL, key.pool))
            return false;
    struct latency_row row;
    for (size_t cursor = 0; profile_next_latency(profile, &cursor, &row);)
        if (!learn_name(renaming, NULL, row.pool))
            return false;
    return true;
}

/* The names must have been learnt. */
static const char *new_name_of(const struct renaming *renaming, const char *thread, const char *pool)
{
    if (!pool)
        return NULL;
    struct renamed_pool key = {.thread = thread ? strings_find(&renaming->names, thread) : NO_ID,
                               .pool = strings_find(&renaming->names, pool)};
    const struct renamed_pool *row = table_row(&renaming->pools, table_find(&renaming->pools, &key));
    return strings_text(&renaming->names, row->new_pool);
}

static void rename_hop(void *context, struct hop *hop)
{
    hop->target.owner_pool = new_name_of(context, hop->target.owner_thread, hop->target.owner_pool);
}

static void rename_labels(void *context, struct profile_labels *labels)
{
    labels->pool = new_name_of(context, labels->thread, labels->pool);
    labels->home = new_name_of(context, NULL, labels->home);
    labels->lock.owner_pool = new_name_of(context, labels->lock.owner_thread, labels->lock.owner_pool);
}

static bool rename_sample(void *context, struct profile_labels *labels, uint32_t stack, uint64_t ticks)
{
    (void)stack;
    (void)ticks;
    rename_labels(context, labels);
    return true;
}

static bool rename_hang_row(void *context, struct hang_row *row)
{
    row->pool = new_name_of(context, thread_of_row(context, row), row->pool);
    if (row->wait == HANG_WAIT_QUEUE)
        row->owner = new_name_of(context, NULL, row->owner);
    return true;
}

static void rename_step(void *context, struct profile_labels *labels, uint32_t stack)
{
    (void)stack;
    rename_labels(context, labels);
}

static bool recount_any_pool(void *context, const char *pool)
{
    (void)context;
    (void)pool;
    return true;
}

/* Whether some thread gets another pool than the pool's own name does. Stored counts of requests know no
 * threads, so they are then made anew from the kept requests. */
static bool splits_a_pool(const struct renaming *renaming)
{
    for (uint32_t id = 0; id < renaming->pools.count; id++) {
        const struct renamed_pool *row = table_row(&renaming->pools, id);
        uint32_t whole =
            table_find(&renaming->pools, &(struct renamed_pool){.thread = NO_ID, .pool = row->pool});
        if (whole != NO_ID &&
            ((const struct renamed_pool *)table_row(&renaming->pools, whole))->new_pool != row->new_pool)
            return true;
    }
    return false;
}

static const char *rename_pool(void *context, const char *pool)
{
    return new_name_of(context, NULL, pool);
}

/* profile_merge adds the facts of the pools that keep their names. This adds those of the others. */
static void add_renamed_facts(const struct renaming *renaming, struct profile *to, const struct profile *from)
{
    for (uint32_t id = 0; id < from->pools.count; id++) {
        const struct pool_row *row = table_row(&from->pools, id);
        const char *pool = strings_text(&from->labels[LABELS_POOL].names, row->name);
        const char *name = new_name_of(renaming, NULL, pool);
        if (strcmp(name, pool) == 0)
            continue;
        profile_add_facts(to, name, &row->facts);
    }
}

static bool copy_renamed(struct renaming *renaming, struct profile *to, const struct profile *from,
                         struct error *err)
{
    profile_begin_timeline(to, from->timeline.bucket_ticks);
    profile_set_times(to, &from->times);
    profile_set_threads(to, &from->threads);
    profile_add_sampling(to, &from->sampling);
    if (from->drops_idle)
        profile_drop_idle(to);
    for (size_t i = 0; i < from->comment_count; i++)
        if (!profile_comment_of_kind(to, from->comments[i].kind, from->comments[i].text, err))
            return false;
    struct merge merge = {.context = renaming,
                          .choose = rename_sample,
                          .change_step = rename_step,
                          .recounts_pool = splits_a_pool(renaming) ? recount_any_pool : NULL,
                          .change_hop = rename_hop,
                          .choose_hang_row = rename_hang_row,
                          .rename_pool = rename_pool};
    if (!profile_merge(to, from, &merge, err))
        return false;
    add_renamed_facts(renaming, to, from);
    if (!profile_fits_read_limit(to))
        return fail(err, "out of memory for the names of pools");
    return true;
}

static bool replace_profile(struct renaming *renaming, struct profile **profile, struct error *err)
{
    struct profile *renamed = profile_new(profile_limit(*profile), err);
    if (!renamed || !copy_renamed(renaming, renamed, *profile, err)) {
        profile_free(renamed);
        return false;
    }
    profile_free(*profile);
    *profile = renamed;
    return true;
}

bool pools_rename(struct profile **profile, const struct pool_renamer *renamer, struct error *err)
{
    struct renaming renaming = {.renamer = renamer,
                                .profile = *profile,
                                .names = strings_empty(),
                                .pools = EMPTY_TABLE(struct renamed_pool, 2)};
    bool ok = learn_names(&renaming, *profile) && learn_names_of_hangs(&renaming);
    if (!ok)
        fail(err, "out of memory for the names of pools");
    else if (renaming.changes_a_name)
        ok = replace_profile(&renaming, profile, err);
    strings_clear(&renaming.names);
    table_clear(&renaming.pools);
    return ok;
}
