/* Makes a row for each kept wait, sorts the rows by cause and length, and sums them in place. */
#include "analysis/request/single_waits.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/cause/cause_key.h"

static int compare_causes(const void *left, const void *right)
{
    const struct single_wait *a = left;
    const struct single_wait *b = right;
    int order = memcmp(&a->site, &b->site, sizeof a->site);
    if (order == 0)
        order = (int)a->state - (int)b->state;
    return order != 0 ? order : strcmp(a->lock ? a->lock : "", b->lock ? b->lock : "");
}

static int compare_waits(const void *left, const void *right)
{
    const struct single_wait *a = left;
    const struct single_wait *b = right;
    int order = compare_causes(a, b);
    if (order == 0)
        order = (a->longest_ticks > b->longest_ticks) - (a->longest_ticks < b->longest_ticks);
    return order != 0 ? order : a->longest_is_cut - b->longest_is_cut;
}

static struct single_wait row_of(const struct request *wait, const struct sample *step,
                                 const struct call_sites *sites)
{
    int64_t duration = (int64_t)duration_in_ticks(&call_sites_profile(sites)->times);
    int64_t first_tick = wait->first_tick > 0 ? wait->first_tick : 0;
    int64_t end_tick = request_end_tick(wait) < duration ? request_end_tick(wait) : duration;
    bool is_open = wait->flags & REQUEST_IS_OPEN;
    bool may_be_older = wait->flags & REQUEST_MAY_BE_OLDER;
    return (struct single_wait){
        .lock = step->labels.lock.type,
        .site = cause_site(step->labels.state, call_site_of(sites, step->stack)),
        .state = step->labels.state,
        .count = wait->weight,
        .ticks = end_tick > first_tick ? (double)wait->weight * (double)(end_tick - first_tick) : 0,
        .longest_ticks = wait->ticks,
        .longest_is_cut = is_open || may_be_older,
        .has_whole_wait = !(is_open && may_be_older),
        .is_estimate = wait->weight > 1,
    };
}

static struct single_wait sum_of(const struct single_wait *rows, size_t count)
{
    struct single_wait sum = rows[count - 1];
    for (size_t i = 0; i + 1 < count; i++) {
        sum.count += rows[i].count;
        sum.ticks += rows[i].ticks;
        sum.has_whole_wait |= rows[i].has_whole_wait;
        sum.is_estimate |= rows[i].is_estimate;
    }
    double counted = 0;
    for (size_t i = 0; i < count && counted < sum.count / 2; i++) {
        counted += rows[i].count;
        sum.median_ticks = rows[i].longest_ticks;
    }
    return sum;
}

bool single_waits_find(struct single_waits *waits, const struct call_sites *sites)
{
    const struct profile *profile = call_sites_profile(sites);
    struct request wait;
    size_t count = 0;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_WAITS, &cursor, &wait);)
        count++;
    struct single_wait *rows = calloc(count + 1, sizeof *rows);
    *waits = (struct single_waits){.rows = rows};
    if (!rows)
        return false;
    count = 0;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_WAITS, &cursor, &wait);) {
        struct sample step;
        request_step_read(profile, wait.steps, &step);
        if (!step.labels.idle && !step.labels.out_of_focus)
            rows[count++] = row_of(&wait, &step, sites);
    }
    qsort(rows, count, sizeof *rows, compare_waits);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_causes(&rows[first], &rows[end]) == 0)
            end++;
        rows[waits->count++] = sum_of(rows + first, end - first);
    }
    return true;
}

void single_waits_clear(struct single_waits *waits)
{
    free(waits->rows);
    *waits = (struct single_waits){0};
}

const struct single_wait *single_wait_of(const struct single_waits *waits, const struct cause *cause)
{
    struct single_wait key = {.lock = cause->lock, .site = cause->site, .state = cause->state};
    return waits->count > 0 ? bsearch(&key, waits->rows, waits->count, sizeof key, compare_causes) : NULL;
}

struct length longest_single_wait(const struct single_wait *wait)
{
    return (struct length){wait->longest_ticks, wait->longest_is_cut ? LENGTH_AT_LEAST : LENGTH_ABOUT};
}
