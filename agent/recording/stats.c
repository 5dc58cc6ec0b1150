#include "agent/recording/stats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/recording/missing_features.h"
#include "base/clock.h"
#include "base/minmax.h"
#include "base/oom.h"
#include "profile/debug_data.h"

/* Avoids %f, whose decimal point follows the application's locale. */
static void print_tenths(FILE *out, const char *name, double value, const char *unit)
{
    uint64_t tenths = (uint64_t)(value * 20 + 1) / 2;
    fprintf(out, "%s: %" PRIu64 ".%" PRIu64 "%s\n", name, tenths / 10, tenths % 10, unit);
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static void print_unsampled_vthreads(const struct recording_stats *stats, const char *prefix, FILE *out)
{
    const struct vthread_stats *vthreads = &stats->now.vthreads;
    const char *carriers = "so they show only while they have a carrier, under its name";
    if (*vthreads->failure.message)
        fprintf(out, "%svirtual threads are not followed, %s: %s\n", prefix, carriers,
                vthreads->failure.message);
    else if (!stats->options->virtual && jvm_virtual_in_use())
        fprintf(out, "%svirtual threads are not followed with virtual=off, %s\n", prefix, carriers);
    else if (vthreads->began && !vthreads->sees_all)
        fprintf(out,
                "%swith -Djdk.trackAllThreads=false, the waits of virtual threads that no executor of the "
                "JDK started cannot be seen\n",
                prefix);
}

/* A dump does not wait for the sampler of virtual threads, so it is normal that a tick or two are missing. */
static void print_vthread_lag(const struct recording_stats *stats, const char *prefix, FILE *out)
{
    const uint64_t notable_ms = 100;
    uint64_t ticks = stats->end_tick - min_u64(stats->now.vthreads.done_ticks, stats->end_tick);
    uint64_t ms = ticks * (uint64_t)stats->options->interval_ns / NS_PER_MS;
    if (ticks > 2 && ms >= notable_ms)
        fprintf(out,
                "%svirtual threads are missing from up to the last %" PRIu64
                " ms, since the look at them was held up\n",
                prefix, ms);
}

static void print_losses(const struct recording_stats *stats, const char *prefix, FILE *out)
{
    if (stats->threads.undecided > 0)
        fprintf(out, "%s%" PRIu64 " thread names were left out because a regex backtracks too much on them\n",
                prefix, stats->threads.undecided);
    print_vthread_lag(stats, prefix, out);
    if (stats->ended_early)
        fprintf(out, "%smemory ran out, so the recording ended early\n", prefix);
    /* Read the count this late, since taking the snapshot can lose something too. */
    if (oom_count() != stats->now.earlier_ooms)
        fprintf(out, "%smemory was short, so some threads, stacks, labels or the timeline may be missing\n",
                prefix);
}

static int64_t cpu_ns_of(const struct engine_stats *engine)
{
    return engine->cpu_ns + engine->vthreads.cpu_ns + engine->sampler.fallback.cpu_ns;
}

/* A late sampler gets a CPU when other threads give it up. So its samples are not only fewer, but also
 * biased. */
static void print_lateness(const struct recording_stats *stats, FILE *out)
{
    const uint64_t notable_ticks = 500;
    uint64_t ticks = stats->now.sampler.ticks - stats->at_start.sampler.ticks;
    uint64_t late = stats->now.sampler.late_ticks - stats->at_start.sampler.late_ticks;
    if (late >= notable_ticks && ticks > 0 && late > ticks / 2)
        fprintf(
            out,
            PROFILE_NOTE
            "the sampler was late for %" PRIu64
            "%% of the ticks, for want of a CPU or a longer interval: totals hold, but shares are rough\n",
            100 * late / ticks);
}

uint64_t recording_stats_max_weight(const struct recording_stats *stats)
{
    return (uint64_t)(stats->now.vthreads.max_weight + 0.99);
}

static void print_unmatched_rules(const struct recording_stats *stats, const char *prefix, FILE *out)
{
    for (size_t i = 0; i < stats->options->idle_count; i++)
        if (!(stats->now.matched_idle_rules >> i & 1))
            fprintf(out, "%s" UNMATCHED_RULE_FORMAT "\n", prefix, stats->options->idle[i]);
}

static void print_notes(const struct recording_stats *stats, FILE *out)
{
    if (recording_stats_max_weight(stats) > 1)
        fprintf(out,
                PROFILE_NOTE
                "virtual threads without a carrier are a random sample, weighted by up to %" PRIu64 "\n",
                recording_stats_max_weight(stats));
    print_unsampled_vthreads(stats, PROFILE_NOTE, out);
    print_unmatched_rules(stats, PROFILE_NOTE, out);
    print_lateness(stats, out);
    uint64_t lookups = stats->now.owners.lookups;
    uint64_t skipped = stats->now.owners.skipped;
    if (skipped > lookups / 20)
        fprintf(out,
                PROFILE_NOTE "owners and chains are a random sample of %" PRIu64
                             "%% of the ticks, to limit CPU time: their shares are estimates\n",
                100 - 100 * skipped / lookups);
}

void recording_stats_print(const struct recording_stats *stats, const struct profile *profile, FILE *out)
{
    const struct sampler_stats *sampler = &stats->now.sampler;
    const struct sampler_stats *before = &stats->at_start.sampler;
    struct profile_totals totals = profile_totals(profile);
    struct profile_times times = profile_times(profile);
    fprintf(out, "options: %s\n", stats->options->text);
    fprintf(out, "jvm: %s\n", jvm_version());
    fprintf(out, "walker: %s\n", sampler->uses_fallback ? "fallback" : "wallprof");
    fprintf(out, "inlined frames: %s\n", jvm_inlining_is_approximate() ? "approximate" : "exact");
    fprintf(out, "signal: %d\n", stats->now.signal);
    fprintf(out, "threads: %zu matching of %zu\n", stats->threads.matching, stats->threads.total);
    fprintf(out, "resting threads: %zu\n", sampler->cold_threads);
    fprintf(out, "undecided names: %" PRIu64 "\n", stats->threads.undecided);
    print_tenths(out, "recorded", (double)times.duration_ns / NS_PER_S, " s");
    print_tenths(out, "without a stack",
                 percent((double)(totals.unknown_ticks + totals.overflow_ticks), (double)totals.ticks), "%");
    fprintf(out, "ticks: %" PRId64 "\n", times.duration_ns / times.interval_ns);
    fprintf(out, "late ticks: %" PRIu64 "\n", sampler->late_ticks - before->late_ticks);
    fprintf(out, "walks: %" PRIu64 "\n", sampler->walks - before->walks);
    fprintf(out, "signals: %" PRIu64 "\n", sampler->signals - before->signals);
    fprintf(out, "memory: %zu of %zu KB\n", stats->profile_bytes / 1024,
            stats->options->memlimit_bytes / 1024);
    fprintf(out, "memory overhead: %zu KB\n", stats->budget.overhead_bytes / 1024);
    fprintf(out, "memory bound: %zu KB\n", stats->budget.bound_bytes / 1024);
    print_tenths(out, "sampler cpu",
                 percent((double)(cpu_ns_of(&stats->now) - cpu_ns_of(&stats->at_start)),
                         (double)(sampler->ticks - before->ticks) * (double)times.interval_ns),
                 "% of a core");
    missing_features_print(stats->options, &stats->at_start, &stats->now, PROFILE_NOTE, out);
    if (totals.overflow_ticks > 0)
        fputs(PROFILE_NOTE
              "the profile reached memlimit, and the stacks that did not fit are under [overflow]\n",
              out);
    print_losses(stats, PROFILE_NOTE, out);
    if (stats->budget.bound_bytes > stats->budget.limit_bytes)
        fprintf(out,
                PROFILE_NOTE "memlimit is less than the threads and the buffers need, so the recording may "
                             "take up to %zu KB\n",
                stats->budget.bound_bytes / 1024);
    print_notes(stats, out);
}

void recording_stats_print_warnings(const struct recording_stats *stats, const struct profile *profile,
                                    FILE *out)
{
    enum { NOTABLE_PART = 10 }; /* a tenth of the time */
    struct profile_totals totals = profile_totals(profile);
    if (totals.overflow_ticks > 0)
        fprintf(out,
                "the profile reached memlimit, and %" PRIu64 " of %" PRIu64 " samples are under [overflow]\n",
                totals.overflow_ticks, totals.ticks);
    if (totals.unknown_ticks > totals.ticks / NOTABLE_PART)
        fprintf(out, "%" PRIu64 " of %" PRIu64 " samples have no stack; the [unknown: ...] frames say why\n",
                totals.unknown_ticks, totals.ticks);
    uint64_t unresolved_ticks = ticks_without_debug_data(profile);
    if (unresolved_ticks > totals.ticks / NOTABLE_PART)
        fprintf(out,
                "%" PRIu64 " of %" PRIu64 " samples end in " NO_DEBUG_DATA_FRAME
                "; to see inlined methods there, launch with " DEBUG_DATA_FLAGS "\n",
                unresolved_ticks, totals.ticks);
    if (stats->options->virtual)
        print_unsampled_vthreads(stats, "", out);
    missing_features_print(stats->options, &stats->at_start, &stats->now, "", out);
    print_unmatched_rules(stats, "", out);
    print_losses(stats, "", out);
}

/* Each line of text ends in a newline. Changes text. */
static bool add_each_line(struct profile *profile, char *text, struct error *err)
{
    for (char *line = strsep(&text, "\n"); text; line = strsep(&text, "\n"))
        if (!profile_comment(profile, line, err))
            return false;
    return true;
}

bool recording_stats_add_comments(const struct recording_stats *stats, struct profile *profile,
                                  struct error *err)
{
    profile_add_sampling(profile,
                         &(struct profile_sampling){.max_weight = recording_stats_max_weight(stats)});
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return fail(err, "out of memory");
    recording_stats_print(stats, profile, out);
    bool added;
    if (fclose(out) == 0 && text)
        added = add_each_line(profile, text, err);
    else
        added = fail(err, "out of memory");
    free(text);
    return added;
}
