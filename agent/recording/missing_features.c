#include "agent/recording/missing_features.h"

#include <inttypes.h>

#include "base/clock.h"

static const char *const consequences[JVM_FEATURE_COUNT] = {
    [JVM_LOCK_OWNERS] = "lock owners are missing",
    [JVM_VIRTUAL_THREADS] = "virtual threads show only as their carriers",
    [JVM_DESCRIPTORS] = "some I/O waits may have no peer",
    [JVM_RENAME_HOOK] = "renames are seen up to a second late",
    [JVM_EXIT_HOOK] = "some kinds of exit would lose the profile",
};

/* Whether the recording would use the feature. The fallback never has lock owners, peers or virtual threads,
 * and its own note says so. */
static bool is_wanted(const struct options *options, const struct engine_stats *now, enum jvm_feature feature)
{
    bool uses_walker = !now->sampler.uses_fallback;
    if (feature == JVM_LOCK_OWNERS)
        return uses_walker && options->owners;
    if (feature == JVM_VIRTUAL_THREADS)
        return uses_walker && options->virtual;
    if (feature == JVM_DESCRIPTORS)
        return uses_walker;
    return true;
}

static void print_features(const struct options *options, const struct engine_stats *at_start,
                           const struct engine_stats *now, const char *prefix, FILE *out)
{
    for (enum jvm_feature feature = 0; feature < JVM_FEATURE_COUNT; feature++) {
        if (!(at_start->sampler.missing_features & 1U << feature) || !is_wanted(options, now, feature))
            continue;
        bool is_still_missing = now->sampler.missing_features & 1U << feature;
        fprintf(out, "%s%s%s: %s\n", prefix, is_still_missing ? "" : "in the first part of the recording, ",
                consequences[feature], jvm_why_missing(feature));
    }
}

static void print_fallback(const struct options *options, const struct engine_stats *at_start,
                           const struct engine_stats *now, const char *prefix, FILE *out)
{
    const uint64_t notable_ticks = 20;
    fprintf(out, "%sthe fallback took the stacks, since %s\n", prefix, jvm_fallback_cause());
    fprintf(
        out,
        "%sthe fallback shows running code at its next safepoint, no lock owners or peers, and carriers for "
        "virtual threads\n",
        prefix);
    uint64_t ticks = now->sampler.ticks - at_start->sampler.ticks;
    if (ticks < notable_ticks)
        return;
    /* Rounds come in bursts, as the budgets allow, so their plain average would hide the long gaps. */
    double squared_gaps = now->sampler.fallback.squared_gaps - at_start->sampler.fallback.squared_gaps;
    uint64_t period_ns = (uint64_t)(squared_gaps / ((double)ticks * (double)options->interval_ns));
    if (period_ns <= 2 * (uint64_t)options->interval_ns)
        return;
    fprintf(out,
            "%sthe fallback could look at a thread only every %" PRIu64
            " ms: totals hold, but shares are rough\n",
            prefix, period_ns / NS_PER_MS);
}

/* A lookup is not repeated while its thread waits. So even one can stand for much time, also if an earlier
 * recording of the same engine made it. */
static void print_peers(const struct peer_stats *at_start, const struct peer_stats *now, const char *prefix,
                        FILE *out)
{
    if (now->hidden > 0)
        fprintf(out,
                "%swaits in native libraries have no peer, since this process cannot read "
                "/proc/self/task/TID/syscall\n",
                prefix);
    if (now->inferred > 0)
        fprintf(out,
                "%sa wait in a native library had already begun, so its peer is inferred: it is wrong if the "
                "library has closed that descriptor since\n",
                prefix);
    uint64_t lookups = now->lookups - at_start->lookups;
    uint64_t skipped = now->over_budget - at_start->over_budget;
    if (skipped > lookups / 20)
        fprintf(out,
                "%s%" PRIu64
                "%% of the I/O waits have no peer, since native libraries made too many to look up\n",
                prefix, 100 * skipped / lookups);
}

void missing_features_print(const struct options *options, const struct engine_stats *at_start,
                            const struct engine_stats *now, const char *prefix, FILE *out)
{
    if (now->sampler.uses_fallback)
        print_fallback(options, at_start, now, prefix, out);
    print_features(options, at_start, now, prefix, out);
    if (options->owners && jvm_unreadable_waits())
        fprintf(out, "%s%s\n", prefix, jvm_unreadable_waits());
    print_peers(&at_start->peers, &now->peers, prefix, out);
    if (now->unreadable_requests)
        fprintf(out,
                "%srequests lack some labels or boundaries, since the agent cannot read this version of %s\n",
                prefix, now->unreadable_requests);
    if (now->unreadable_queue[0] != '\0')
        fprintf(out, "%sa queue has no length, since the agent cannot read a %s\n", prefix,
                now->unreadable_queue);
}
