#include "analysis/findings.h"

bool findings_find(struct findings *findings, const struct profile *profile, size_t usual_causes)
{
    *findings = (struct findings){0};
    struct call_sites *sites = call_sites_new(profile);
    if (!sites)
        return false;
    struct cause_query query = {.max_causes = profile->top > 0 ? profile->top : usual_causes};
    bool ok = pool_usages_find(&findings->usages, profile, sites);
    if (ok)
        ok = causes_find(&findings->causes, profile, sites, &query);
    if (ok)
        ok = spikes_find(&findings->spikes, profile, sites);
    call_sites_free(sites);
    return ok;
}

void findings_clear(struct findings *findings)
{
    causes_clear(&findings->causes);
    pool_usages_clear(&findings->usages);
}
