#include "tests/jvm/harness/judge.h"

#include <inttypes.h>
#include <math.h>

#include "tests/jvm/harness/runner.h"
#include "tests/jvm/harness/stalls.h"

struct truth truth_of(struct jvm *jvm, const char *pool)
{
    const char *cursor = jvm_call(jvm, "GroundTruth.truth %s", pool);
    struct truth truth = {.pool = text_of("%s-*", pool)};
    truth.threads = next_number(&cursor);
    truth.periods = next_number(&cursor);
    truth.total.min_ns = next_number(&cursor);
    truth.total.max_ns = next_number(&cursor);
    truth.first_ns = next_number(&cursor);
    truth.second_ns = next_number(&cursor);
    ck_assert_msg(truth.threads > 0, "the workload has no pool %s", pool);
    return truth;
}

static int64_t time_of(const struct folded *profile, const char *owner, const char *part)
{
    return ticks_of(profile, owner, part) * profile->interval_ns;
}

/* How far ns lies outside the range; negative if below. */
static int64_t error_ns(int64_t ns, struct range truth)
{
    if (ns < truth.min_ns)
        return ns - truth.min_ns;
    return ns > truth.max_ns ? ns - truth.max_ns : 0;
}

static double in_ms(int64_t ns)
{
    return (double)ns / (double)NS_PER_MS;
}

static void expect_within(const struct folded *profile, const char *owner, struct range truth, int64_t ticks)
{
    int64_t ns = time_of(profile, owner, NULL);
    ck_assert_msg(imaxabs(error_ns(ns, truth)) <= ticks * profile->interval_ns,
                  "[%.100s] has %.0f ms; the truth is %.1f to %.1f, give or take %" PRId64 " ticks",
                  owner ? owner : "all", in_ms(ns), in_ms(truth.min_ns), in_ms(truth.max_ns), ticks);
}

/* A tick falls at a random moment of its interval, so each end of a period under one name is rounded on its
 * own, by less than a tick. */
enum { ENDS_OF_A_PERIOD = 2 };

void expect_time(const struct folded *profile, const char *owner, int threads, struct range each)
{
    expect_within(profile, owner, (struct range){each.min_ns * threads, each.max_ns * threads},
                  threads * ENDS_OF_A_PERIOD);
}

void expect_total(const struct folded *profile, struct truth truth)
{
    /* When threads have many periods, the roundings at their ends are independent and mostly cancel. Each end
     * has a variance of at most 1/4 tick squared. */
    int64_t ticks = truth.periods * ENDS_OF_A_PERIOD;
    if (truth.periods > truth.threads)
        ticks = (int64_t)fmin((double)ticks, 5 * sqrt((double)truth.periods / 2));
    expect_within(profile, truth.pool, truth.total, ticks);
}

/* GroundTruth reads the clock inside its two frames, so the time that it counted for neither may belong to
 * either. */
static struct share share_of(struct truth truth, int64_t part_ns)
{
    int64_t between_ns = truth.total.min_ns - truth.first_ns - truth.second_ns;
    return (struct share){
        .part = {part_ns, part_ns + between_ns},
        .whole_ns = truth.total.min_ns,
        .sample_period_ns = truth.sample_period_ns,
    };
}

struct share first_share(struct truth truth)
{
    return share_of(truth, truth.first_ns);
}

static double percent(int64_t part_ns, int64_t whole_ns)
{
    return 100 * (double)part_ns / (double)whole_ns;
}

/* A stall of the machine is one sample however long it lasts, so it can move a share by as many points as it
 * took percent of the run. A tolerance grows by that much, but by no more than this. */
static const double MAX_STALL_POINTS = 2;

static double widened_for_stalls(const struct folded *profile, double points)
{
    return points + fmin(profile->stalled_percent, MAX_STALL_POINTS);
}

/* By how much late ticks can raise a standard error. A sample that counts for g ticks adds g squared to the
 * variance, where independent ticks would add g. That is g more for each of the g - 1 late ticks, and g is
 * limited because a longer delay counts as a stall. */
static double late_tick_factor(const struct folded *profile)
{
    double longest_delay_ticks = (double)LEAST_STALL_NS / (double)profile->interval_ns;
    return sqrt(1 + longest_delay_ticks * profile->late_percent / 100);
}

/* If an error is too large to pass, but stalls and late ticks could account for it, the run shows nothing
 * either way. */
static void void_if_stalls_explain(const struct folded *profile, double error, double points)
{
    double explained = points * late_tick_factor(profile) + profile->stalled_percent;
    if (error > widened_for_stalls(profile, points) && error <= explained)
        void_test(text_of("for %.1f%% of the run, %.1f%% of the ticks were late, and a figure is off by %.2f",
                          profile->stalled_percent, profile->late_percent, error));
}

void expect_share_error(const struct folded *profile, double error, double points)
{
    void_if_stalls_explain(profile, fabs(error), points);
    ck_assert_msg(fabs(error) <= widened_for_stalls(profile, points), "a share is off by %+.2f points",
                  error);
}

void expect_share(const struct folded *profile, const char *owner, const char *frame, struct share truth)
{
    int64_t period_ns = truth.sample_period_ns ? truth.sample_period_ns : profile->interval_ns;
    double samples = (double)truth.whole_ns / (double)period_ns;
    double share = percent(truth.part.min_ns, truth.whole_ns);
    double points = 5 * sqrt(share * (100 - share) / samples);
    double allowed = widened_for_stalls(profile, points);
    double error = percent(error_ns(time_of(profile, owner, frame), truth.part), truth.whole_ns);

    printf("  %-18s %-20s %5.1f%%, off by %+5.2f points of %.2f allowed; unknown %.2f%%\n", owner, frame,
           share, error, allowed, percent(time_of(profile, owner, ";[unknown"), truth.whole_ns));
    fflush(stdout);
    void_if_stalls_explain(profile, fabs(error), points);
    ck_assert_msg(fabs(error) <= allowed, "the share of [%s] in %s is off by %+.2f points; %.2f are allowed",
                  owner, frame, error, allowed);
}

void expect_exact(const struct folded *profile, struct truth truth)
{
    printf("  %-18s total off by %+.3f%%\n", truth.pool,
           percent(error_ns(time_of(profile, truth.pool, NULL), truth.total), truth.total.min_ns));
    fflush(stdout);
    expect_total(profile, truth);
    expect_share(profile, truth.pool, ";GroundTruth.first;", share_of(truth, truth.first_ns));
    expect_share(profile, truth.pool, ";GroundTruth.second;", share_of(truth, truth.second_ns));
}

static double error_percent(const struct folded *profile, struct truth truth, const char *frame,
                            struct range part)
{
    return percent(error_ns(time_of(profile, truth.pool, frame), part), truth.total.min_ns);
}

void expect_close_total(const struct folded *profile, struct truth truth, double total_percent)
{
    const char *owner = truth.pool ? truth.pool : "all";
    double allowed = widened_for_stalls(profile, total_percent);
    double error = error_percent(profile, truth, NULL, truth.total);
    printf("  %-18s total off by %+.2f%% of %.1f allowed\n", owner, error, allowed);
    fflush(stdout);
    void_if_stalls_explain(profile, fabs(error), total_percent);
    ck_assert_msg(fabs(error) <= allowed, "the total of [%s] is off by %+.2f%%", owner, error);
}

void expect_close(const struct folded *profile, struct truth truth, double total_percent, double points)
{
    expect_close_total(profile, truth, total_percent);
    double allowed = widened_for_stalls(profile, points);
    double first = error_percent(profile, truth, ";GroundTruth.first;", share_of(truth, truth.first_ns).part);
    double second =
        error_percent(profile, truth, ";GroundTruth.second;", share_of(truth, truth.second_ns).part);
    printf("  %-18s shares off by %+.2f and %+.2f points of %.1f allowed\n", truth.pool, first, second,
           allowed);
    fflush(stdout);
    double worst = fmax(fabs(first), fabs(second));
    void_if_stalls_explain(profile, worst, points);
    ck_assert_msg(worst <= allowed, "the shares of [%s] are off by %+.2f and %+.2f points", truth.pool, first,
                  second);
}
