/* Creates, copies and frees a profile, and keeps its comments and settings. Ticks are in samples.c, and times
 * in timeline.c. */
#include "profile/profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/minmax.h"
#include "base/oom.h"
#include "profile/model.h"

/* The tree's budget depends on the limit, so call this whenever the limit is set. */
static void update_tree_budget(struct profile *profile)
{
    profile->tree.budget = budget_for_stacks(profile);
}

static struct profile *allocate(size_t limit_bytes)
{
    struct profile *profile = malloc(sizeof *profile);
    if (!profile)
        return NULL;
    *profile = (struct profile){
        .tree = call_tree_empty(),
        .samples = EMPTY_TABLE(struct sample_row, 3),
        .pools = EMPTY_TABLE(struct pool_row, 1),
        .hops = EMPTY_TABLE(struct hop_ids, HOP_IDS_WORDS),
        .timeline.deltas = EMPTY_TABLE(struct timeline_delta, 2),
        .latency = {.texts = strings_empty(), .rows = EMPTY_TABLE(struct stored_latency, 5)},
        .limit_bytes = limit_bytes,
        .earlier_ooms = oom_count(),
        .totals.bytes = sizeof *profile,
    };
    update_tree_budget(profile);
    for (int kind = 0; kind < LABEL_KINDS; kind++)
        profile->labels[kind] =
            (struct label_store){strings_empty(), EMPTY_TABLE(struct label_set, LABEL_IDS_WORDS)};
    for (int scope = 0; scope < FIGURE_SCOPES; scope++)
        profile->figures[scope] = (struct figure_store){.texts = strings_empty(),
                                                        .keys = EMPTY_TABLE(struct figure_key_row, 3),
                                                        .rows = EMPTY_TABLE(struct figure_row, 2)};
    for (int list = 0; list < REQUEST_LISTS; list++)
        profile->requests[list] = request_store_empty();
    return profile;
}

struct profile *profile_new(size_t limit_bytes, struct error *err)
{
    struct profile *profile = allocate(limit_bytes);
    if (!profile || !call_tree_init(&profile->tree, budget_for_stacks(profile)) || !samples_init(profile)) {
        profile_free(profile);
        fail(err, "out of memory for a profile");
        return NULL;
    }
    return profile;
}

static void clear_tables(struct profile *profile)
{
    call_tree_clear(&profile->tree);
    for (int kind = 0; kind < LABEL_KINDS; kind++) {
        strings_clear(&profile->labels[kind].names);
        table_clear(&profile->labels[kind].sets);
    }
    table_clear(&profile->samples);
    table_clear(&profile->pools);
    table_clear(&profile->hops);
    table_clear(&profile->timeline.deltas);
    hang_list_clear(&profile->hangs);
    for (int list = 0; list < REQUEST_LISTS; list++)
        request_store_clear(&profile->requests[list]);
    strings_clear(&profile->latency.texts);
    table_clear(&profile->latency.rows);
    for (int scope = 0; scope < FIGURE_SCOPES; scope++) {
        strings_clear(&profile->figures[scope].texts);
        table_clear(&profile->figures[scope].keys);
        table_clear(&profile->figures[scope].rows);
    }
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    if (!profile->is_view)
        clear_tables(profile);
    free(profile->window.sample_ticks);
    free(profile->focus.bits);
    for (size_t i = 0; i < profile->comment_count; i++)
        free(profile->comments[i].text);
    free(profile->comments);
    free(profile);
}

static bool copy_figures(struct figure_store *copy, const struct figure_store *store)
{
    copy->bucket_ticks = store->bucket_ticks;
    copy->end_tick = store->end_tick;
    return strings_copy(&copy->texts, &store->texts) && table_copy(&copy->keys, &store->keys) &&
           table_copy(&copy->rows, &store->rows);
}

static bool copy_requests(struct profile *copy, const struct profile *profile)
{
    for (int list = 0; list < REQUEST_LISTS; list++)
        if (!request_store_copy(&copy->requests[list], &profile->requests[list]))
            return false;
    return strings_copy(&copy->latency.texts, &profile->latency.texts) &&
           table_copy(&copy->latency.rows, &profile->latency.rows);
}

static bool copy_contents(struct profile *copy, const struct profile *profile, struct error *err)
{
    copy->totals = profile->totals;
    copy->times = profile->times;
    copy->threads = profile->threads;
    copy->sampling = profile->sampling;
    copy->timeline.bucket_ticks = profile->timeline.bucket_ticks;
    copy->timeline.buckets = profile->timeline.buckets;
    copy->top = profile->top;
    copy->drops_idle = profile->drops_idle;
    copy->tree.max_depth = profile->tree.max_depth;
    for (size_t i = 0; i < profile->comment_count; i++)
        if (!profile_comment_of_kind(copy, profile->comments[i].kind, profile->comments[i].text, err))
            return false;
    for (int kind = 0; kind < LABEL_KINDS; kind++)
        if (!strings_copy(&copy->labels[kind].names, &profile->labels[kind].names) ||
            !table_copy(&copy->labels[kind].sets, &profile->labels[kind].sets))
            return false;
    if (!strings_copy(&copy->tree.names, &profile->tree.names) ||
        !table_copy(&copy->tree.frames, &profile->tree.frames) ||
        !table_copy(&copy->tree.nodes, &profile->tree.nodes))
        return false;
    if (!table_copy(&copy->hops, &profile->hops))
        return false;
    if (!table_copy(&copy->samples, &profile->samples) || !table_copy(&copy->pools, &profile->pools))
        return false;
    for (int scope = 0; scope < FIGURE_SCOPES; scope++)
        if (!copy_figures(&copy->figures[scope], &profile->figures[scope]))
            return false;
    if (!hang_list_copy(&copy->hangs, &profile->hangs) || !copy_requests(copy, profile))
        return false;
    return table_copy(&copy->timeline.deltas, &profile->timeline.deltas);
}

struct profile *profile_copy(const struct profile *profile, struct error *err)
{
    struct profile *copy = allocate(profile->limit_bytes);
    if (!copy || !copy_contents(copy, profile, err)) {
        profile_free(copy);
        fail(err, "out of memory for a snapshot of the profile");
        return NULL;
    }
    return copy;
}

size_t profile_limit(const struct profile *profile)
{
    return profile->limit_bytes;
}

void profile_set_limit(struct profile *profile, size_t limit_bytes)
{
    size_t needed_bytes = profile->totals.bytes + profile->totals.bytes / 7; /* see budget_for_stacks */
    profile->limit_bytes = max_u64(limit_bytes, min_u64(needed_bytes, profile->limit_bytes));
    update_tree_budget(profile);
}

struct call_tree *profile_tree(struct profile *profile)
{
    return &profile->tree;
}

uint32_t profile_push(struct profile *profile, uint32_t caller, const struct profile_frame *frame)
{
    return call_tree_push(&profile->tree, caller, frame);
}

struct profile_times profile_times(const struct profile *profile)
{
    return profile->times;
}

void profile_drop_idle(struct profile *profile)
{
    profile->drops_idle = true;
}

void profile_set_top(struct profile *profile, uint32_t rows)
{
    profile->top = rows;
}

void profile_set_threads(struct profile *profile, const struct profile_threads *threads)
{
    profile->threads = *threads;
}

void profile_add_sampling(struct profile *profile, const struct profile_sampling *sampling)
{
    if (sampling->max_weight > profile->sampling.max_weight)
        profile->sampling.max_weight = sampling->max_weight;
    profile->sampling.states_left_out |= sampling->states_left_out;
}

bool profile_comment(struct profile *profile, const char *text, struct error *err)
{
    return profile_comment_of_kind(profile, COMMENT_PLAIN, text, err);
}

bool profile_comment_of_kind(struct profile *profile, enum comment_kind kind, const char *text,
                             struct error *err)
{
    char *comment = strdup(text);
    struct comment *comments =
        comment ? realloc(profile->comments, (profile->comment_count + 1) * sizeof *comments) : NULL;
    if (!comments) {
        free(comment);
        return fail(err, "out of memory for a comment in the profile");
    }
    comments[profile->comment_count++] = (struct comment){comment, kind};
    profile->comments = comments;
    return true;
}

bool profile_set_application(struct profile *profile, const char *pattern, struct error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < profile->comment_count; i++) {
        if (profile->comments[i].kind == COMMENT_APPLICATION)
            free(profile->comments[i].text);
        else
            profile->comments[kept++] = profile->comments[i];
    }
    profile->comment_count = kept;
    char *text;
    if (asprintf(&text, PROFILE_APPLICATION "%s", pattern) < 0)
        return fail(err, "out of memory for a comment in the profile");
    bool ok = profile_comment_of_kind(profile, COMMENT_APPLICATION, text, err);
    free(text);
    return ok;
}

const char *profile_application(const struct profile *profile)
{
    for (size_t i = profile->comment_count; i-- > 0;)
        if (profile->comments[i].kind == COMMENT_APPLICATION)
            return profile->comments[i].text + strlen(PROFILE_APPLICATION);
    return NULL;
}

struct profile_totals profile_totals(const struct profile *profile)
{
    return profile->totals;
}

bool profile_saw_oom(const struct profile *profile)
{
    return oom_count() != profile->earlier_ooms;
}
