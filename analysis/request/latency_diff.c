#include "analysis/request/latency_diff.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* A percentile has changed from the first factor. The longest of anything varies more by chance. */
#define MIN_FACTOR 1.25
#define MIN_FACTOR_OF_LONGEST 2
#define MIN_CHANGE_TICKS 2

enum { MAX_ROWS = 2000 }; /* of pools, and of endpoints, on each side */

static double change_of_lengths(const struct latency_diff *diff, const struct length lengths[SIDES],
                                double min_factor)
{
    if (lengths[BEFORE].kind == LENGTH_UNKNOWN || lengths[AFTER].kind == LENGTH_UNKNOWN)
        return 0;
    double ms[SIDES];
    double noise_ms = 0;
    for (enum side side = BEFORE; side < SIDES; side++) {
        ms[side] = ticks_in_ms(diff->profiles[side], lengths[side].ticks);
        if (ticks_in_ms(diff->profiles[side], MIN_CHANGE_TICKS) > noise_ms)
            noise_ms = ticks_in_ms(diff->profiles[side], MIN_CHANGE_TICKS);
    }
    enum side longer = ms[AFTER] > ms[BEFORE] ? AFTER : BEFORE;
    enum side shorter = longer == AFTER ? BEFORE : AFTER;
    if (lengths[shorter].kind == LENGTH_AT_LEAST) /* it may turn out to be the longer one */
        return 0;
    double shorter_ms = ms[shorter];
    if (lengths[longer].kind == LENGTH_BELOW || shorter_ms <= 0 || ms[longer] - shorter_ms < noise_ms)
        return 0;
    return ms[longer] >= min_factor * shorter_ms ? ms[longer] / shorter_ms : 0;
}

double length_change(const struct latency_diff *diff, const struct latency_change *change,
                     enum percentile percentile)
{
    if (!change->sides[BEFORE] || !change->sides[AFTER])
        return 0;
    struct length lengths[SIDES] = {change->sides[BEFORE]->lengths[percentile],
                                    change->sides[AFTER]->lengths[percentile]};
    return change_of_lengths(diff, lengths, percentile >= P99_9 ? MIN_FACTOR_OF_LONGEST : MIN_FACTOR);
}

/* A pool that has only one endpoint stands for it. */
static const struct latency *counterpart_of(const struct latency *row, const struct latencies *others)
{
    const struct latency *pool = latency_of_pool(others, row->pool, row->boundary);
    if (!pool || !row->is_endpoint)
        return pool;
    if (pool->endpoint_count == 1)
        return is_same_text(pool->endpoint, row->endpoint) ? pool : NULL;
    for (const struct latency *other = others->endpoints; other < others->endpoints + others->endpoint_count;
         other++)
        if (is_same_text(other->endpoint, row->endpoint) && is_same_pool(other, row))
            return other;
    return NULL;
}

/* Of BEFORE's rows, it skips those that AFTER's have taken. */
static void add_rows(struct latency_diff *diff, enum side side, const struct latency *rows, size_t count)
{
    enum side other = side == AFTER ? BEFORE : AFTER;
    for (size_t i = 0; i < count; i++) {
        const struct latency *row = &rows[i];
        struct latency_change change = {.named = row};
        change.sides[side] = row;
        change.sides[other] = counterpart_of(row, &diff->findings[other].latencies);
        if (side == BEFORE && change.sides[AFTER] && change.sides[AFTER]->is_endpoint == row->is_endpoint)
            continue;
        for (enum percentile percentile = 0; percentile < PERCENTILES; percentile++)
            if (length_change(diff, &change, percentile) > change.factor)
                change.factor = length_change(diff, &change, percentile);
        diff->rows[diff->count++] = change;
    }
}

static int compare_changes(const void *left, const void *right)
{
    const struct latency_change *a = left;
    const struct latency_change *b = right;
    if (a->factor != b->factor)
        return a->factor > b->factor ? -1 : 1;
    if (a->named->ticks != b->named->ticks)
        return a->named->ticks > b->named->ticks ? -1 : 1;
    int order = strcmp(a->named->pool, b->named->pool);
    return order != 0 ? order
                      : strcmp(a->named->endpoint ? a->named->endpoint : "",
                               b->named->endpoint ? b->named->endpoint : "");
}

static bool pair_rows(struct latency_diff *diff)
{
    const struct latencies *before = &diff->findings[BEFORE].latencies;
    const struct latencies *after = &diff->findings[AFTER].latencies;
    diff->rows =
        calloc(before->pool_count + before->endpoint_count + after->pool_count + after->endpoint_count + 1,
               sizeof *diff->rows);
    if (!diff->rows)
        return false;
    add_rows(diff, AFTER, after->pools, after->pool_count);
    add_rows(diff, BEFORE, before->pools, before->pool_count);
    size_t pools = diff->count;
    add_rows(diff, AFTER, after->endpoints, after->endpoint_count);
    add_rows(diff, BEFORE, before->endpoints, before->endpoint_count);
    qsort(diff->rows + pools, diff->count - pools, sizeof *diff->rows, compare_changes);
    return true;
}

static void add_tail(struct latency_diff *diff, enum side side, const struct tail *tail)
{
    struct tail_change row = {.side = side, .tail = tail, .change = diff->rows};
    while (row.change->sides[side] != tail->latency)
        if (++row.change == diff->rows + diff->count)
            return;
    double over_ms = ticks_in_ms(diff->profiles[side], tail->latency->split.ticks);
    for (enum side each = BEFORE; each < SIDES; each++) {
        const struct latency *latency = row.change->sides[each];
        const struct profile *profile = diff->profiles[each];
        row.shares[each] = -1;
        if (latency && latency->count > 0)
            row.shares[each] =
                latency_count_over(latency, profile, over_ms / ticks_in_ms(profile, 1)) / latency->count;
    }
    row.shares[side] = tail->latency->split.slow_count / tail->latency->count;
    diff->tails[diff->tail_count++] = row;
}

static const char *name_of(const struct profile *profile, uint32_t name)
{
    return name == NO_ID ? NULL : strings_text(&profile->tree.names, name);
}

static bool is_wait_of_change(const struct latency_diff *diff, const struct wait_change *change,
                              enum side side, const struct single_wait *wait)
{
    enum side known_side = change->sides[BEFORE] ? BEFORE : AFTER;
    const struct single_wait *known = change->sides[known_side];
    const struct profile *a = diff->profiles[known_side];
    const struct profile *b = diff->profiles[side];
    return known && known->state == wait->state && known->site.io_operation == wait->site.io_operation &&
           is_same_text(name_of(a, known->site.function), name_of(b, wait->site.function)) &&
           is_same_text(name_of(a, known->site.callee), name_of(b, wait->site.callee)) &&
           is_same_text(known->lock, wait->lock);
}

struct length longest_wait_on(const struct wait_change *change, enum side side)
{
    if (change->sides[side])
        return longest_single_wait(change->sides[side]);
    return (struct length){MIN_SINGLE_WAIT_TICKS, LENGTH_BELOW};
}

static int compare_waits(const void *left, const void *right)
{
    const struct wait_change *a = left;
    const struct wait_change *b = right;
    return (a->factor < b->factor) - (a->factor > b->factor);
}

static bool pair_waits(struct latency_diff *diff)
{
    diff->waits = calloc(diff->findings[BEFORE].waits.count + diff->findings[AFTER].waits.count + 1,
                         sizeof *diff->waits);
    if (!diff->waits)
        return false;
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct single_waits *waits = &diff->findings[side].waits;
        for (const struct single_wait *wait = waits->rows; wait < waits->rows + waits->count; wait++) {
            struct wait_change *change = diff->waits;
            while (change < diff->waits + diff->wait_count && !is_wait_of_change(diff, change, side, wait))
                change++;
            if (change == diff->waits + diff->wait_count)
                diff->wait_count++;
            if (!change->sides[side] || wait->longest_ticks > change->sides[side]->longest_ticks)
                change->sides[side] = wait;
        }
    }
    for (struct wait_change *change = diff->waits; change < diff->waits + diff->wait_count; change++) {
        struct length lengths[SIDES] = {longest_wait_on(change, BEFORE), longest_wait_on(change, AFTER)};
        change->factor = change_of_lengths(diff, lengths, MIN_FACTOR_OF_LONGEST);
    }
    qsort(diff->waits, diff->wait_count, sizeof *diff->waits, compare_waits);
    return true;
}

bool latency_diff_find(struct latency_diff *diff, struct call_sites *const sites[SIDES])
{
    *diff = (struct latency_diff){0};
    for (enum side side = BEFORE; side < SIDES; side++) {
        struct request_findings *findings = &diff->findings[side];
        diff->profiles[side] = call_sites_profile(sites[side]);
        if (!request_findings_find(findings, sites[side], MAX_ROWS))
            return false;
        joined_requests_clear(&findings->slowest);
        step_analyser_free(findings->analyser);
        findings->analyser = NULL;
    }
    if (!pair_rows(diff))
        return false;
    for (enum side side = BEFORE; side < SIDES; side++)
        for (size_t i = 0; i < diff->findings[side].tails.count; i++)
            add_tail(diff, side, &diff->findings[side].tails.rows[i]);
    /* A file without requests knows no single waits either, which is not the same as having none. */
    if (diff->findings[BEFORE].latencies.pool_count == 0 || diff->findings[AFTER].latencies.pool_count == 0)
        return true;
    return pair_waits(diff);
}

void latency_diff_clear(struct latency_diff *diff)
{
    for (enum side side = BEFORE; side < SIDES; side++)
        request_findings_clear(&diff->findings[side]);
    free(diff->rows);
    free(diff->waits);
    *diff = (struct latency_diff){0};
}
