#include "agent/recording/missing_features.h"

#include <inttypes.h>

#include "base/clock.h"

static const char *const losses[JVM_FEATURE_COUNT] = {
    [JVM_LOCK_OWNERS] = "lock owners are missing",
    [JVM_VIRTUAL_THREADS] = "virtual threads show only as their carriers",
    [JVM_RENAME_HOOK] = "renames are seen up to a second late",
    [JVM_EXIT_HOOK] = "some kinds of exit would lose the profile",
};

/* The fallback's own note covers what it never has. */
static bool is_wanted(const struct recording_stats *stats, enum jvm_feature feature)
{
    bool uses_walker = !stats->now.sampler.uses_fallback;
    if (feature == JVM_LOCK_OWNERS)
        return uses_walker && stats->options->owners;
    if (feature == JVM_VIRTUAL_THREADS)
        return uses_walker && stats->options->virtual;
    return true;
}

static void print_missing_features(const struct recording_stats *stats, const char *prefix, FILE *out)
{
    for (enum jvm_feature feature = 0; feature < JVM_FEATURE_COUNT; feature++) {
        if (!(stats->at_start.sampler.missing_features & 1U << feature) || !is_wanted(stats, feature))
            continue;
        bool is_still_missing = stats->now.sampler.missing_features & 1U << feature;
        fprintf(out, "%s%s%s: %s\n", prefix, is_still_missing ? "" : "in the first part of the recording, ",
                losses[feature], jvm_why_missing(feature));
    }
}

static void print_fallback(const struct recording_stats *stats, const char *prefix, FILE *out)
{
    const uint64_t notable_ticks = 20;
    fprintf(out, "%sthe fallback took the stacks, since %s\n", prefix, jvm_fallback_cause());
    fprintf(out,
            "%sthe fallback shows running code at its next safepoint, no lock owners, and carriers for "
            "virtual threads\n",
            prefix);
    uint64_t ticks = stats->now.sampler.ticks - stats->at_start.sampler.ticks;
    uint64_t rounds = stats->now.sampler.fallback.rounds - stats->at_start.sampler.fallback.rounds;
    if (ticks < notable_ticks || rounds >= ticks / 2)
        return;
    uint64_t period_ns = ticks * (uint64_t)stats->options->interval_ns / (rounds > 0 ? rounds : 1);
    fprintf(out,
            "%sthe fallback could look at a thread only every %" PRIu64
            " ms: totals hold, but shares are rough\n",
            prefix, period_ns / NS_PER_MS);
}

void shortfalls_print(const struct recording_stats *stats, const char *prefix, FILE *out)
{
    if (stats->now.sampler.uses_fallback)
        print_fallback(stats, prefix, out);
    print_missing_features(stats, prefix, out);
}
