#include "analysis/findings.h"

#include "analysis/site/package_name.h"

static bool has_application_frame(const struct profile *profile, const struct call_sites *sites)
{
    for (uint32_t frame = 0; frame < profile->tree.frames.count; frame++)
        if (origin_of_frame(sites, frame) == ORIGIN_APPLICATION)
            return true;
    return false;
}

/* NULL if memory is short. */
static struct call_sites *find_application(struct application_finding *finding, const struct profile *profile)
{
    struct application application;
    struct call_sites *sites = NULL;
    if (application_find(&application, &profile, 1))
        sites = call_sites_of_application(profile, &application);
    *finding = (struct application_finding){
        .pattern = profile_application(profile),
        .pattern_matches = sites && application.given && has_application_frame(profile, sites),
        .host = application.host,
        .host_has_main = application.host_has_main,
    };
    application_clear(&application);
    return sites;
}

static uint64_t ticks_in_host(const struct profile *profile, const struct causes *causes, const char *host)
{
    uint64_t ticks = 0;
    for (size_t i = 0; host && i < causes->count; i++) {
        uint32_t function = causes->rows[i].site.function;
        if (function != NO_ID && is_same_product(strings_text(&profile->tree.names, function), host))
            ticks += causes->rows[i].ticks;
    }
    return ticks;
}

bool findings_find(struct findings *findings, const struct profile *profile, size_t usual_causes)
{
    *findings = (struct findings){0};
    struct call_sites *sites = find_application(&findings->application, profile);
    if (!sites)
        return false;
    findings->sites = sites;
    struct cause_query query = {.max_causes = profile->top > 0 ? profile->top : usual_causes};
    bool ok = pool_usages_find(&findings->usages, profile, sites);
    if (ok)
        ok = causes_find(&findings->causes, profile, sites, &query);
    if (ok)
        ok = root_causes_find(&findings->root_causes, profile, sites);
    if (ok)
        ok = spikes_find(&findings->spikes, profile, sites);
    if (ok)
        ok = hang_findings_find(&findings->hangs, profile, sites);
    if (ok)
        ok = request_findings_find(&findings->requests, sites, max_u64(profile->top, USUAL_LATENCY_ROWS));
    findings->application.host_ticks = ticks_in_host(profile, &findings->causes, findings->application.host);
    return ok;
}

void findings_clear(struct findings *findings)
{
    request_findings_clear(&findings->requests);
    call_sites_free(findings->sites);
    findings->sites = NULL;
    causes_clear(&findings->causes);
    hang_findings_clear(&findings->hangs);
    pool_usages_clear(&findings->usages);
}
