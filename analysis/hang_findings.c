#include "analysis/hang_findings.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/pool/task_stacks.h"
#include "base/clock.h"
#include "base/text.h"
#include "profile/stack/frame_rules.h"
#include "profile/trigger_reasons.h"

double hang_seconds(const struct profile *profile, int64_t ticks)
{
    return (double)ticks * (double)profile->times.interval_ns / NS_PER_S;
}

/* In a long recording, a wait of some seconds is only a slow call. */
static bool is_long_enough(const struct profile *profile, const struct hang *hang)
{
    const double always_s = 30;
    if (hang->rows->wait == HANG_WAIT_CONNECTION_CYCLE)
        return true; /* a timeout of just 30 s may have ended it */
    if (hang->is_open && profile_next_trigger_reason(profile, &(size_t){0}))
        return true; /* the file was written as soon as something went wrong */
    double seconds = hang_seconds(profile, hang_ticks(hang));
    return seconds >= always_s || 2 * seconds >= (double)profile->times.duration_ns / NS_PER_S;
}

static bool is_same_place(const struct hang *a, const struct hang *b)
{
    return a->kind == HANG_STUCK && b->kind == HANG_STUCK && a->rows->stack == b->rows->stack &&
           is_same_text(a->rows->pool, b->rows->pool) && is_same_text(a->rows->peer, b->rows->peer);
}

/* Keeps the order of rank. Of the threads that were stuck at one place at different times, keeps the longest.
 */
static void insert(struct hang_findings *findings, const struct hang_finding *finding)
{
    size_t at = 0;
    while (at < findings->count && !is_same_place(&findings->rows[at].hang, &finding->hang))
        at++;
    if (at == findings->count)
        findings->count++;
    else if (!hang_outranks(&finding->hang, &findings->rows[at].hang))
        return;
    for (; at > 0 && hang_outranks(&finding->hang, &findings->rows[at - 1].hang); at--)
        findings->rows[at] = findings->rows[at - 1];
    findings->rows[at] = *finding;
}

/* Whether two groups were stuck at one call site at the same time, although their callers differ. */
static bool are_one_group(const struct profile *profile, const struct hang_finding *a,
                          const struct hang_finding *b)
{
    const struct hang_row *first = a->hang.rows;
    const struct hang_row *second = b->hang.rows;
    if (a->hang.first_tick >= b->hang.end_tick || b->hang.first_tick >= a->hang.end_tick)
        return false;
    return call_site_compare(profile, a->sites, b->sites) == 0 && is_same_text(first->peer, second->peer) &&
           is_same_text(first->owner, second->owner) && first->wait == second->wait &&
           is_same_text(hang_pool_name(profile, first->pool), hang_pool_name(profile, second->pool));
}

static void join_stuck_groups(struct hang_findings *findings, const struct profile *profile)
{
    size_t kept = findings->deadlocks;
    for (size_t i = findings->deadlocks; i < findings->count; i++) {
        size_t at = findings->deadlocks;
        while (at < kept && !are_one_group(profile, &findings->rows[at], &findings->rows[i]))
            at++;
        if (at == kept) {
            findings->rows[kept++] = findings->rows[i];
            continue;
        }
        struct hang *joined = &findings->rows[at].hang;
        joined->threads += findings->rows[i].hang.threads;
        joined->may_have_more |= findings->rows[i].hang.may_have_more;
        joined->was_idle |= findings->rows[i].hang.was_idle;
    }
    findings->count = kept;
}

static bool serves_request(const struct profile *profile, uint32_t stack)
{
    static const char *const patterns[] = {
        "*.servlet.http.HttpServlet.service", "*.CoyoteAdapter.service", "*jetty.server.Server.handle",
        "com.sun.net.httpserver.Filter$Chain.*", "java.util.concurrent.ThreadPerTaskExecutor$*"};
    for (; stack != STACK_ROOT; stack = node_at(profile, stack)->parent)
        for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
            if (frame_pattern_matches(patterns[i], function_at(profile, stack)))
                return true;
    return false;
}

/* A service is often the only task that an executor ever gets. */
static bool is_in_task(const struct profile *profile, const struct hang *hang)
{
    uint64_t evidence = profile_facts_of_pool(profile, hang_pool_name(profile, hang->rows->pool)).evidence;
    bool is_only_task = hang->threads == 1 && evidence & POOL_IN_FIRST_TASK &&
                        !(evidence & (POOL_TASKS_WAITED | POOL_FINISHED_TASKS));
    return !is_only_task && runs_finite_task(profile, hang->rows->stack);
}

static bool holds_awaited_lock(const struct hang_findings *findings, const struct hang_row *row)
{
    for (size_t i = findings->deadlocks; i < findings->count; i++) {
        const struct hang_row *waiter = findings->rows[i].hang.rows;
        if (waiter->wait == HANG_WAIT_LOCK && is_same_text(waiter->owner, row->thread))
            return true;
    }
    return false;
}

bool hang_is_meant_to_end(const struct profile *profile, const struct hang *hang)
{
    enum hang_wait wait = hang->rows->wait;
    if (wait == HANG_WAIT_LOCK || wait == HANG_WAIT_CONNECTION || wait == HANG_WAIT_CONNECTION_CYCLE)
        return true;
    if (hang->in_endless_task)
        return false;
    return hang->was_idle || serves_request(profile, hang->rows->stack) || is_in_task(profile, hang);
}

/* Keeps the order within each kind. */
static void move_long_waits_to_end(struct hang_findings *findings, const struct profile *profile)
{
    for (size_t i = findings->count; i-- > findings->deadlocks;) {
        struct hang_finding finding = findings->rows[i];
        if (hang_is_meant_to_end(profile, &finding.hang) || holds_awaited_lock(findings, finding.hang.rows))
            continue;
        findings->count--;
        findings->long_waits++;
        memmove(&findings->rows[i], &findings->rows[i + 1], (findings->count - i) * sizeof finding);
        findings->rows[findings->count] = finding;
    }
}

bool hang_findings_find(struct hang_findings *findings, const struct profile *profile,
                        const struct call_sites *sites)
{
    *findings = (struct hang_findings){0};
    if (profile->hangs.count == 0)
        return true;
    struct hang_findings found = {.rows = calloc(profile->hangs.count, sizeof *found.rows)};
    if (!found.rows)
        return false;
    struct hang_finding finding = {0};
    for (size_t cursor = 0; profile_next_hang(profile, &cursor, &finding.hang);) {
        if (finding.hang.kind == HANG_DEADLOCK)
            found.deadlocks++;
        else if (!is_long_enough(profile, &finding.hang))
            continue;
        for (uint32_t i = 0; i < finding.hang.row_count; i++)
            finding.sites[i] = call_site_of(sites, finding.hang.rows[i].stack);
        insert(&found, &finding);
    }
    join_stuck_groups(&found, profile);
    move_long_waits_to_end(&found, profile);
    *findings = found;
    return true;
}

void hang_findings_clear(struct hang_findings *findings)
{
    free(findings->rows);
    *findings = (struct hang_findings){0};
}

struct hang_row hang_finding_row(const struct hang_finding *finding, uint32_t index)
{
    struct hang_row row = finding->hang.rows[index];
    if (finding->hang.kind == HANG_STUCK)
        row.threads = finding->hang.threads;
    return row;
}

bool hang_lasts_until_end(const struct profile *profile, const struct hang *hang)
{
    return hang->is_open && hang->end_tick >= (int64_t)duration_in_ticks(&profile->times);
}

bool hang_is_of_one_pool(const struct hang *hang)
{
    uint64_t workers = 0;
    for (const struct hang_row *row = hang->rows; row < hang->rows + hang->row_count; row++)
        if (row->wait == HANG_WAIT_QUEUE && is_same_text(row->pool, row->owner) &&
            is_same_text(row->pool, hang->rows->pool))
            workers += row->threads;
    return workers == hang->threads;
}

const char *hang_pool_name(const struct profile *profile, const char *pool)
{
    return profile->joins ? pool_joined_name(profile->joins, profile, pool) : pool;
}
