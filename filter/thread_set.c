#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/oom.h"
#include "filter/thread_set_internal.h"

#define ALL_FILTERS UINT16_MAX

struct thread_set *thread_set_new(const char *group, struct error *err)
{
    struct thread_set *set = calloc(1, sizeof *set);
    if (!set) {
        fail(err, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&set->members_lock, NULL);
    pthread_rwlock_init(&set->filters_lock, NULL);
    pthread_mutex_init(&set->queue_lock, NULL);
    set->queue_end = &set->queue;
    set->namer = pool_namer_new(group, err);
    if (!set->namer) {
        thread_set_free(set);
        return NULL;
    }
    return set;
}

void thread_change_free(struct thread_change *change)
{
    if (!change)
        return;
    free(change->name);
    free(change->pool);
    free(change);
}

void thread_set_free(struct thread_set *set)
{
    if (!set)
        return;
    while (set->members)
        thread_set_end(set, set->members->id);
    for (struct thread_change *change = set->queue, *next; change; change = next) {
        next = change->next;
        thread_change_free(change);
    }
    for (int slot = 0; slot < MAX_FILTERS; slot++)
        name_filter_free(set->filters[slot]);
    pool_counts_free(set->virtual_counts.pools);
    pool_namer_free(set->namer);
    pthread_mutex_destroy(&set->members_lock);
    pthread_rwlock_destroy(&set->filters_lock);
    pthread_mutex_destroy(&set->queue_lock);
    free(set);
}

struct thread_change *thread_set_take(struct thread_set *set, int64_t *now_ns)
{
    pthread_mutex_lock(&set->queue_lock);
    *now_ns = monotonic_ns();
    struct thread_change *changes = set->queue;
    set->queue = NULL;
    set->queue_end = &set->queue;
    pthread_mutex_unlock(&set->queue_lock);
    return changes;
}

/* pool is the name's pool, or NULL if it has yet to be computed. Returns NULL if memory is short. */
static struct thread_change *new_change(const struct thread_set *set, const struct set_member *member,
                                        const char *name, const char *pool, struct match_state match_state)
{
    bool matched = member->match_state.matches != 0;
    bool matches = match_state.matches != 0;
    bool keeps_name = name == member->name && matches == matched;
    bool has_name = matches && !keeps_name;
    struct thread_change *change = malloc(sizeof *change);
    if (!change)
        return NULL;
    *change = (struct thread_change){.id = member->id,
                                     .tid = member->tid,
                                     .name = has_name ? strdup(name) : NULL,
                                     .match_state = match_state,
                                     .keeps_name = keeps_name,
                                     .was_known = member->name != NULL};
    if (has_name)
        change->pool = pool ? strdup(pool) : pool_namer_name(set->namer, name);
    if (!has_name || (change->name && change->pool))
        return change;
    thread_change_free(change);
    return NULL;
}

/* Whether the sampler would see a difference. A rename that stays outside all filters makes none. */
static bool needs_change(const struct set_member *member, const char *name, struct match_state state)
{
    if (state.matches != member->match_state.matches)
        return true;
    if (name == member->name)
        return state.has_left != member->match_state.has_left;
    return state.matches != 0;
}

/* NULL if the sampler has never been told of the thread. */
static struct thread_change *take_last_change(struct set_member *member)
{
    struct thread_change *change = member->last_change;
    member->last_change = NULL;
    if (change)
        change->id = member->id;
    return change;
}

static void update_counts(struct thread_set *set, filter_bits before, filter_bits after)
{
    for (int slot = 0; slot < MAX_FILTERS; slot++) {
        if (before >> slot & 1)
            set->counts[slot].matching--;
        if (after >> slot & 1) {
            set->counts[slot].matching++;
            set->counts[slot].ever_matched = true;
        }
    }
}

/* Gives a member a new name and match state, and queues a change if the sampler needs one. Takes ownership of
 * name, which may be member->name. If memory is short, the thread leaves every filter. Hold members_lock. */
static void update_member(struct thread_set *set, struct set_member *member, char *name, const char *pool,
                          struct match_state state)
{
    struct thread_change *change = NULL;
    bool is_tracked = state.matches || state.has_left; /* the sampler needs to know of the thread */
    if (is_tracked && needs_change(member, name, state)) {
        if (!member->last_change)
            member->last_change = calloc(1, sizeof *change);
        if (member->last_change)
            change = new_change(set, member, name, pool, state);
        if (!change) {
            oom_note();
            is_tracked = false;
        }
    }
    if (!is_tracked) {
        state = (struct match_state){0};
        change = take_last_change(member);
    }
    update_counts(set, member->match_state.matches, state.matches);

    char *earlier_name = member->name;
    pthread_mutex_lock(&set->queue_lock);
    member->name = name;
    member->match_state = state;
    if (change) {
        change->time_ns = monotonic_ns();
        *set->queue_end = change;
        set->queue_end = &change->next;
    }
    pthread_mutex_unlock(&set->queue_lock);
    if (earlier_name != name)
        free(earlier_name);
}

/* Returns those of the wanted filters that name matches. name may be NULL. Adds the undecided matches to
 * counts, unless counts is NULL. */
static filter_bits match_name(struct thread_set *set, const char *name, filter_bits wanted,
                              struct thread_counts *counts)
{
    unsigned matches = 0;
    for (int slot = 0; name && slot < MAX_FILTERS; slot++) {
        if (!set->filters[slot] || !(wanted >> slot & 1))
            continue;
        uint64_t earlier_ooms = oom_count();
        enum match_result result = name_filter_match(set->filters[slot], name);
        matches |= (unsigned)(result == MATCH_YES) << slot;
        /* A match is also undecided if an allocation fails. That is not the regex's fault. */
        if (counts && oom_count() == earlier_ooms)
            counts[slot].undecided += result == MATCH_UNDECIDED;
    }
    return (filter_bits)matches;
}

filter_bits thread_set_match(struct thread_set *set, const char *name)
{
    pthread_rwlock_rdlock(&set->filters_lock);
    filter_bits matches = match_name(set, name, ALL_FILTERS, NULL);
    pthread_rwlock_unlock(&set->filters_lock);
    return matches;
}

static struct set_member *find(const struct thread_set *set, uintptr_t id)
{
    struct set_member *member = NULL;
    HASH_FIND(hh, set->members, &id, sizeof id, member);
    return member;
}

uintptr_t *thread_set_list_ids(struct thread_set *set)
{
    pthread_mutex_lock(&set->members_lock);
    uintptr_t *ids = calloc(HASH_COUNT(set->members) + (size_t)1, sizeof *ids);
    size_t count = 0;
    for (const struct set_member *member = set->members; ids && member; member = member->hh.next)
        ids[count++] = member->id;
    pthread_mutex_unlock(&set->members_lock);
    return ids;
}

/* Puts filter, which may be NULL, in the slot. Runs no regex, so no thread matches the slot afterwards. */
static void replace_filter(struct thread_set *set, int slot, struct name_filter *filter)
{
    filter_bits other_slots = (filter_bits) ~(1U << slot);
    pthread_mutex_lock(&set->members_lock);
    pthread_rwlock_wrlock(&set->filters_lock);
    name_filter_free(set->filters[slot]);
    set->filters[slot] = filter;
    pthread_rwlock_unlock(&set->filters_lock);
    for (struct set_member *member = set->members; member; member = member->hh.next) {
        struct match_state was = member->match_state;
        update_member(set, member, member->name, NULL,
                      (struct match_state){.matches = was.matches & other_slots,
                                           .has_left = was.has_left & other_slots,
                                           .has_returned = was.has_returned & other_slots});
    }
    set->counts[slot] = (struct thread_counts){0};
    set->virtual_counts.matching[slot] = 0;
    pthread_mutex_unlock(&set->members_lock);
}

/* NULL if the thread has ended or memory is short. */
static char *copy_name(struct thread_set *set, uintptr_t id)
{
    pthread_mutex_lock(&set->members_lock);
    const struct set_member *member = find(set, id);
    bool is_named = member && member->name;
    char *name = is_named ? strdup(member->name) : NULL;
    pthread_mutex_unlock(&set->members_lock);
    if (is_named && !name)
        oom_note();
    return name;
}

/* Applies a new filter to one thread. The regexes run on a copy of its name and outside members_lock, which
 * every thread start waits for. If the thread is renamed meanwhile, the rename applies the filter. */
static void apply_filter(struct thread_set *set, int slot, uintptr_t id)
{
    char *name = copy_name(set, id);
    struct thread_counts counts[MAX_FILTERS] = {0};
    filter_bits matches = match_name(set, name, (filter_bits)(1U << slot), counts);
    char *pool = matches ? pool_namer_name(set->namer, name) : NULL;

    pthread_mutex_lock(&set->members_lock);
    set->counts[slot].undecided += counts[slot].undecided;
    struct set_member *member = matches ? find(set, id) : NULL;
    if (member && member->name && strcmp(member->name, name) == 0) {
        struct match_state match_state = member->match_state;
        match_state.matches |= matches;
        update_member(set, member, member->name, pool, match_state);
    }
    pthread_mutex_unlock(&set->members_lock);
    free(pool);
    free(name);
}

static bool apply_filter_to_all(struct thread_set *set, int slot, struct error *err)
{
    enum { MAX_CPU_S = 5, NAMES_PER_CHECK = 64 }; /* other requests wait meanwhile */
    uintptr_t *ids = thread_set_list_ids(set);
    if (!ids)
        return fail(err, "out of memory for the filter");
    int64_t limit_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + MAX_CPU_S * NS_PER_S;
    size_t done = 0;
    while (ids[done] && (done % NAMES_PER_CHECK != 0 || clock_ns(CLOCK_THREAD_CPUTIME_ID) < limit_ns))
        apply_filter(set, slot, ids[done++]);
    bool finished = !ids[done];
    free(ids);
    if (!finished)
        return fail(err,
                    "the regexes took %d s of CPU for the first %zu thread names; make filter, skip and "
                    "group backtrack less, as by leaving out a leading .*",
                    MAX_CPU_S, done);
    return true;
}

int thread_set_add_filter(struct thread_set *set, const char *filter, const char *skip, struct error *err)
{
    int slot = 0;
    while (slot < MAX_FILTERS && set->filters[slot])
        slot++;
    if (slot == MAX_FILTERS) {
        fail(err, "there are %d filters already", MAX_FILTERS);
        return -1;
    }
    struct name_filter *compiled = name_filter_new(filter, skip, err);
    if (!compiled)
        return -1;
    replace_filter(set, slot, compiled);
    if (apply_filter_to_all(set, slot, err))
        return slot;
    replace_filter(set, slot, NULL);
    return -1;
}

void thread_set_remove_filter(struct thread_set *set, int slot)
{
    replace_filter(set, slot, NULL);
}

static struct set_member *find_or_add(struct thread_set *set, uintptr_t id)
{
    struct set_member *member = find(set, id);
    if (member)
        return member;
    member = calloc(1, sizeof *member);
    if (!member)
        return NULL;
    member->id = id;
    pthread_mutex_lock(&set->queue_lock);
    HASH_ADD(hh, set->members, id, sizeof id, member);
    pthread_mutex_unlock(&set->queue_lock);
    if (member->hh.tbl)
        return member;
    free(member);
    return NULL;
}

static void rename_member(struct thread_set *set, struct set_member *member, const char *name)
{
    char *copy = strdup(name);
    if (!copy)
        oom_note();
    struct match_state was = member->match_state;
    filter_bits matches = match_name(set, copy, ALL_FILTERS, set->counts);
    update_member(set, member, copy, NULL,
                  (struct match_state){.matches = matches,
                                       .has_left = (was.has_left | was.matches) & (filter_bits)~matches,
                                       .has_returned = was.has_returned | (was.has_left & matches)});
}

void thread_set_name(struct thread_set *set, uintptr_t id, pid_t tid, const char *name)
{
    pthread_mutex_lock(&set->members_lock);
    struct set_member *member = find_or_add(set, id);
    if (!member) {
        oom_note();
    } else if (!member->name || strcmp(member->name, name) != 0) {
        member->tid = tid;
        rename_member(set, member, name);
    }
    pthread_mutex_unlock(&set->members_lock);
}

void thread_set_end(struct thread_set *set, uintptr_t id)
{
    pthread_mutex_lock(&set->members_lock);
    struct set_member *member = find(set, id);
    if (member) {
        update_member(set, member, NULL, NULL, (struct match_state){0});
        pthread_mutex_lock(&set->queue_lock);
        HASH_DEL(set->members, member);
        pthread_mutex_unlock(&set->queue_lock);
        free(member);
    }
    pthread_mutex_unlock(&set->members_lock);
}

char *thread_set_name_of(struct thread_set *set, uintptr_t id, pid_t tid, filter_bits *matches)
{
    pthread_mutex_lock(&set->queue_lock);
    const struct set_member *member = find(set, id);
    if (member && tid && member->tid && member->tid != tid)
        member = NULL;
    char *name = member && member->name ? oom_check(strdup(member->name)) : NULL;
    *matches = name ? member->match_state.matches : 0;
    pthread_mutex_unlock(&set->queue_lock);
    return name;
}

char *thread_set_pool_of(const struct thread_set *set, const char *name)
{
    return pool_namer_name(set->namer, name);
}
