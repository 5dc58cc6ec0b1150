#include "input/combine/request_profile.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "input/reader/limits.h"
#include "profile/merge.h"
#include "profile/model.h"
#include "profile/request/pool_roles.h"
#include "profile/request/traces.h"

struct narrowing {
    const struct profile *from;
    struct profile *to;
    int64_t slower_than_ns;
    struct pool_roles roles;
    struct request *parts; /* of the chosen requests, by the address of their steps */
    size_t part_count;
    size_t kept;         /* the chosen requests */
    double count;        /* that those stand for */
    bool is_estimate;    /* some part has a weight */
    size_t background;   /* tasks that are long enough, and were left out */
    uint32_t most_ticks; /* of any other request */
};

static int compare_parts(const void *left, const void *right)
{
    const struct request *a = left;
    const struct request *b = right;
    return (a->steps > b->steps) - (a->steps < b->steps);
}

/* A loop or a nightly job is slower than any request. The user means those only if there is nothing else. */
static bool is_background(const struct narrowing *narrowing, const struct request *request)
{
    if (narrowing->slower_than_ns == 0 || request->texts[REQUEST_TRACE_ID])
        return false;
    if (request_is_endless(narrowing->from, request))
        return true;
    const char *pool = request_pool(narrowing->from, request);
    return narrowing->roles.some_pool_serves &&
           role_of_pool(&narrowing->roles, pool, request->boundary) == ROLE_HOUSEKEEPING;
}

static void choose_if_slow(struct narrowing *narrowing, const struct joined_request *joined)
{
    const struct profile *from = narrowing->from;
    struct request first = request_of_part(from, joined->parts);
    bool is_slow = joined->ticks > narrowing->slower_than_ns / from->times.interval_ns;
    if (is_background(narrowing, &first)) {
        narrowing->background += is_slow;
        return;
    }
    narrowing->most_ticks = (uint32_t)max_u64(narrowing->most_ticks, joined->ticks);
    if (!is_slow)
        return;
    float least_weight = first.weight;
    for (uint32_t i = 0; i < joined->part_count; i++) {
        struct request part = request_of_part(from, &joined->parts[i]);
        narrowing->parts[narrowing->part_count++] = part;
        if (part.weight > 1)
            narrowing->is_estimate = true;
        if (part.weight < least_weight)
            least_weight = part.weight;
    }
    narrowing->kept++;
    narrowing->count += least_weight;
}

static bool choose_requests(struct narrowing *narrowing)
{
    struct joined_requests joined;
    if (joined_requests_find(&joined, narrowing->from))
        narrowing->parts = calloc(joined.part_count + 1, sizeof *narrowing->parts);
    if (narrowing->parts) {
        for (size_t i = 0; i < joined.count; i++)
            choose_if_slow(narrowing, &joined.rows[i]);
        qsort(narrowing->parts, narrowing->part_count, sizeof *narrowing->parts, compare_parts);
    }
    joined_requests_clear(&joined);
    return narrowing->parts != NULL;
}

static bool is_wait_of(const struct request *wait, const struct request *request)
{
    const char *thread = wait->texts[REQUEST_THREAD];
    return request_overlaps(request, wait->first_tick, request_end_tick(wait)) &&
           wait->source == request->source && thread && request->texts[REQUEST_THREAD] &&
           strcmp(thread, request->texts[REQUEST_THREAD]) == 0;
}

static bool choose_wait(const struct narrowing *narrowing, struct request *wait)
{
    for (size_t i = 0; i < narrowing->part_count; i++) {
        if (is_wait_of(wait, &narrowing->parts[i])) {
            wait->weight *= narrowing->parts[i].weight;
            return true;
        }
    }
    return false;
}

static bool choose_request(void *context, enum request_list list, struct request *request)
{
    const struct narrowing *narrowing = context;
    if (list == LIST_OF_WAITS)
        return choose_wait(narrowing, request);
    /* No request that is longer than two intervals can fall between ticks. */
    request->unseen = 0;
    request->flags &= ~(unsigned)REQUEST_COUNTS_UNSEEN;
    if (narrowing->slower_than_ns >= 2 * narrowing->from->times.interval_ns || request->ticks > 2)
        request->flags |= REQUEST_COUNTS_UNSEEN;
    return bsearch(request, narrowing->parts, narrowing->part_count, sizeof *request, compare_parts) != NULL;
}

static bool choose_step(void *context, struct profile_labels *labels, uint32_t stack, uint64_t ticks)
{
    (void)context;
    (void)stack;
    (void)ticks;
    return !labels->out_of_focus;
}

static bool choose_hang_row(void *context, struct hang_row *row)
{
    const struct narrowing *narrowing = context;
    return profile_knows_name(narrowing->to, row->pool);
}

static bool recount_any_pool(void *context, const char *pool)
{
    (void)context;
    (void)pool;
    return true;
}

static double in_ms(int64_t time_ns)
{
    return (double)time_ns / NS_PER_MS;
}

static bool add_note(const struct narrowing *narrowing, struct error *err)
{
    char slower[64] = "";
    if (narrowing->slower_than_ns > 0)
        snprintf(slower, sizeof slower, " slower than %.10g ms", in_ms(narrowing->slower_than_ns));
    char estimate[64] = "";
    if (narrowing->is_estimate)
        snprintf(estimate, sizeof estimate, ", estimated from the %zu that were kept", narrowing->kept);
    char background[80] = "";
    if (narrowing->background > 0)
        snprintf(background, sizeof background, "; %zu periodic, rare or endless %s left out",
                 narrowing->background, narrowing->background == 1 ? "task is" : "tasks are");
    char note[400];
    snprintf(note, sizeof note,
             PROFILE_NOTE "only the time of %.0f request%s%s counts, also for a pool's size%s%s",
             narrowing->count, narrowing->count == 1 ? "" : "s", slower, estimate, background);
    return profile_comment_of_kind(narrowing->to, COMMENT_REQUESTS, note, err);
}

static bool fill_profile(struct narrowing *narrowing, struct error *err)
{
    const struct profile *from = narrowing->from;
    struct profile *to = narrowing->to;
    profile_begin_timeline(to, from->timeline.bucket_ticks);
    profile_set_times(to, &from->times);
    profile_set_threads(to, &from->threads);
    profile_add_sampling(to, &from->sampling);
    profile_add_sampling(to, &(struct profile_sampling){.states_left_out = true});
    for (size_t i = 0; i < from->comment_count; i++)
        if (!profile_comment_of_kind(to, from->comments[i].kind, from->comments[i].text, err))
            return false;
    struct merge merge = {.context = narrowing,
                          .makes_samples_of_steps = true,
                          .choose = choose_step,
                          .choose_hang_row = choose_hang_row,
                          .choose_request = choose_request,
                          .recounts_pool = recount_any_pool};
    if (!profile_merge(to, from, &merge, err))
        return false;
    if (profile_saw_oom(to))
        return fail(err, "out of memory for the requests");
    if (!profile_fits_read_limit(to) || to->totals.ticks > most_ticks(to->times.interval_ns))
        return fail(err, "the requests do not fit into a profile");
    return add_note(narrowing, err);
}

static void explain_empty(const struct narrowing *narrowing, struct error *err)
{
    double longest_ms = in_ms(narrowing->from->times.interval_ns) * narrowing->most_ticks;
    if (narrowing->kept > 0)
        fail(err, "the other options leave no time of those requests");
    else if (narrowing->most_ticks > 0)
        fail(err, "no request took longer than %.10g ms; the longest took about %.10g ms%s",
             in_ms(narrowing->slower_than_ns), longest_ms,
             narrowing->background > 0 ? " (periodic, rare and endless tasks do not count)" : "");
    else if (narrowing->background > 0)
        fail(err, "there are no requests, only tasks that ran for the whole recording");
    else
        fail(err, "there are no requests among the threads and times that were chosen");
}

bool profile_narrow_to_requests(struct profile **profile, int64_t slower_than_ns, struct error *err)
{
    struct narrowing narrowing = {
        .from = *profile, .to = profile_new(MAX_PROFILE_BYTES, err), .slower_than_ns = slower_than_ns};
    if (!narrowing.to)
        return false;
    bool ok = pool_roles_find(&narrowing.roles, *profile) && choose_requests(&narrowing);
    ok = ok ? fill_profile(&narrowing, err) : fail(err, "out of memory");
    pool_roles_clear(&narrowing.roles);
    free(narrowing.parts);
    if (!ok) {
        profile_free(narrowing.to);
        return false;
    }
    err->message[0] = '\0';
    if (narrowing.to->totals.ticks == 0)
        explain_empty(&narrowing, err);
    profile_free(*profile);
    *profile = narrowing.to;
    return true;
}
