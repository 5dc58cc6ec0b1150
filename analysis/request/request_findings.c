#include "analysis/request/request_findings.h"

#include <stdlib.h>

static int compare_slowest(const void *left, const void *right)
{
    const struct joined_request *a = left;
    const struct joined_request *b = right;
    if (a->is_background != b->is_background)
        return a->is_background ? 1 : -1;
    if (a->ticks != b->ticks)
        return a->ticks > b->ticks ? -1 : 1;
    if (a->first_tick != b->first_tick)
        return a->first_tick < b->first_tick ? -1 : 1;
    return (a->parts->cursor > b->parts->cursor) - (a->parts->cursor < b->parts->cursor);
}

static void sort_slowest(struct request_findings *findings, const struct profile *profile)
{
    struct joined_requests *slowest = &findings->slowest;
    for (struct joined_request *row = slowest->rows; row < slowest->rows + slowest->count; row++) {
        struct request lead = lead_of_joined(profile, row);
        const struct latency *pool =
            latency_of_pool(&findings->latencies, request_pool(profile, &lead), lead.boundary);
        row->is_background = !pool || pool->is_background || request_is_endless(profile, &lead);
    }
    qsort(slowest->rows, slowest->count, sizeof *slowest->rows, compare_slowest);
}

bool request_findings_find(struct request_findings *findings, const struct call_sites *sites, size_t max_rows)
{
    const struct profile *profile = call_sites_profile(sites);
    *findings = (struct request_findings){0};
    if (!latencies_find(&findings->latencies, profile, max_rows))
        return false;
    if (!single_waits_find(&findings->waits, sites) || !joined_requests_find(&findings->slowest, profile))
        return false;
    double dropped = findings->latencies.seen - (double)findings->slowest.part_count;
    findings->dropped = dropped >= 0.5 ? dropped : 0;
    if (findings->slowest.count == 0)
        return true;
    sort_slowest(findings, profile);
    findings->analyser = step_analyser_new(sites);
    return findings->analyser && tails_find(&findings->tails, &findings->latencies, findings->analyser);
}

void request_findings_clear(struct request_findings *findings)
{
    tails_clear(&findings->tails);
    step_analyser_free(findings->analyser);
    joined_requests_clear(&findings->slowest);
    single_waits_clear(&findings->waits);
    latencies_clear(&findings->latencies);
    findings->analyser = NULL;
}
