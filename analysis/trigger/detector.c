#include "analysis/trigger/detector.h"

#include <stdlib.h>

#include "analysis/hang_findings.h"
#include "analysis/trigger/saturation_watch.h"
#include "analysis/trigger/slow_watch.h"
#include "analysis/trigger/spike_watch.h"
#include "filter/regex.h"

struct detector {
    bool is_on[TRIGGER_KINDS];
    int64_t time_ns[TRIGGER_KINDS];
    /* It has no host. Each window could find another, and then all causes would seem new. */
    struct application application;
    struct level_history history;
    struct saturation_watch saturation;
    struct slow_watch slow;
    struct window_check check;
};

struct detector *detector_new(const struct detector_config *config, struct error *err)
{
    struct detector *detector = calloc(1, sizeof *detector);
    if (!detector) {
        fail(err, "out of memory");
        return NULL;
    }
    for (const struct trigger *trigger = config->triggers; trigger < config->triggers + config->trigger_count;
         trigger++) {
        detector->is_on[trigger->kind] = true;
        detector->time_ns[trigger->kind] = trigger->time_ns;
    }
    detector->check = (struct window_check){.context = config->context, .report = config->report};
    detector->saturation = saturation_watch_empty(detector->time_ns[TRIGGER_SATURATED]);
    detector->slow = slow_watch_empty(detector->time_ns[TRIGGER_SLOWER_THAN]);
    detector->application.guests = strings_empty();
    bool ok = level_history_init(&detector->history, config->limit_bytes);
    if (!ok)
        fail(err, "out of memory");
    if (ok && config->app) {
        detector->application.given = regex_new("app", config->app, err);
        ok = detector->application.given != NULL;
    }
    if (ok)
        return detector;
    detector_free(detector);
    return NULL;
}

void detector_free(struct detector *detector)
{
    if (!detector)
        return;
    application_clear(&detector->application);
    level_history_clear(&detector->history);
    saturation_watch_clear(&detector->saturation);
    slow_watch_clear(&detector->slow);
    free(detector);
}

/* Each row is a symptom, since a deadlock may have threads of several pools. */
static void check_hang(const struct detector *detector, const struct hang *hang)
{
    const struct window_check *check = &detector->check;
    const struct profile_times *times = &check->profile->times;
    enum trigger_kind kind = hang->kind == HANG_DEADLOCK ? TRIGGER_DEADLOCK : TRIGGER_STUCK;
    if (!detector->is_on[kind] || hang_ticks(hang) * times->interval_ns < detector->time_ns[kind])
        return;
    for (const struct hang_row *row = hang->rows; row < hang->rows + hang->row_count; row++) {
        struct symptom symptom = {
            .kind = kind,
            .pool = hang_pool_name(check->profile, row->pool),
            .age_ns = times->duration_ns - hang->first_tick * times->interval_ns,
            .size = hang->threads,
            .hang = hang,
            .row = row,
            .site = call_site_of(check->sites, row->stack),
        };
        symptom.key = key_with_site(key_with_text(kind, row->pool), check->profile, &symptom.site);
        check->report(check->context, check->profile, &symptom);
    }
}

static bool check_pools(struct detector *detector)
{
    const struct window_check *check = &detector->check;
    struct pool_usages usages;
    bool is_found = pool_usages_find(&usages, check->profile, check->sites);
    bool ok = is_found;
    if (is_found && detector->is_on[TRIGGER_SPIKE])
        ok &= spike_watch_check(&detector->history, check, &usages);
    if (is_found && detector->is_on[TRIGGER_SATURATED])
        ok &= saturation_watch_check(&detector->saturation, check, &usages);
    pool_usages_clear(&usages);
    return ok;
}

bool detector_check(struct detector *detector, const struct profile *window)
{
    struct call_sites *sites = call_sites_of_application(window, &detector->application);
    if (!sites)
        return false;
    detector->check.profile = window;
    detector->check.sites = sites;
    struct hang hang;
    for (size_t cursor = 0; profile_next_hang(window, &cursor, &hang);)
        check_hang(detector, &hang);
    bool ok = true;
    if (detector->is_on[TRIGGER_SPIKE] || detector->is_on[TRIGGER_SATURATED])
        ok = check_pools(detector);
    if (detector->is_on[TRIGGER_SLOWER_THAN])
        ok &= slow_watch_check(&detector->slow, &detector->check);
    call_sites_free(sites);
    return ok;
}
