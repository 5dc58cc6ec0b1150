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
static bool is_wanted(const struct health *health, enum jvm_feature feature)
{
    bool uses_walker = !health->now.sampler.uses_fallback;
    if (feature == JVM_LOCK_OWNERS)
        return uses_walker && health->options->owners;
    if (feature == JVM_VIRTUAL_THREADS)
        return uses_walker && health->options->virtual;
    return true;
}

static void print_missing_features(const struct health *health, const char *prefix, FILE *out)
{
    for (enum jvm_feature feature = 0; feature < JVM_FEATURE_COUNT; feature++) {
        if (!(health->at_start.sampler.missing_features & 1U << feature) || !is_wanted(health, feature))
            continue;
        bool is_still_missing = health->now.sampler.missing_features & 1U << feature;
        fprintf(out, "%s%s%s: %s\n", prefix, is_still_missing ? "" : "in the first part of the recording, ",
                losses[feature], jvm_why_missing(feature));
    }
}

static void print_fallback(const struct health *health, const char *prefix, FILE *out)
{
    const uint64_t notable_ticks = 20;
    fprintf(out, "%sthe fallback took the stacks, since %s\n", prefix, jvm_fallback_cause());
    fprintf(out,
            "%sthe fallback shows running code at its next safepoint, no lock owners, and carriers for "
            "virtual threads\n",
            prefix);
    uint64_t ticks = health->now.sampler.ticks - health->at_start.sampler.ticks;
    uint64_t rounds = health->now.sampler.fallback.rounds - health->at_start.sampler.fallback.rounds;
    if (ticks < notable_ticks || rounds >= ticks / 2)
        return;
    uint64_t period_ns = ticks * (uint64_t)health->options->interval_ns / (rounds > 0 ? rounds : 1);
    fprintf(out,
            "%sthe fallback could look at a thread only every %" PRIu64
            " ms: totals hold, but shares are rough\n",
            prefix, period_ns / NS_PER_MS);
}

void shortfalls_print(const struct health *health, const char *prefix, FILE *out)
{
    if (health->now.sampler.uses_fallback)
        print_fallback(health, prefix, out);
    print_missing_features(health, prefix, out);
}
