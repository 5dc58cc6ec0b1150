#include "analysis/request/distribution.h"

#include "profile/request/latency.h"

/* A tail needs so many requests in all, and is at most this share of them. */
#define TAIL_MIN_REQUESTS 10
#define TAIL_MAX_SHARE 0.25
/* A slow request has at least so many ticks, and so many times the median. */
#define SLOW_MIN_TICKS 6
#define SLOW_MIN_MEDIANS 3
/* A tick in a slow request must be in a request so many times as long as a tick in another one. That ratio is
 * 3 for an exponential distribution, which thus has no tail. */
#define TAIL_MIN_RATIO 3.5
#define TAIL_MIN_TIME_SHARE 0.005

#define CLASS_WIDTH 0.07 /* above 32 ticks; see struct latency_row */

static const struct {
    const char *name;
    double share;
    double min_requests; /* with fewer, the figure would be that of the longest */
} percentiles[PERCENTILES] = {
    [MEDIAN] = {"median", 0.5, 0},   [P90] = {"p90", 0.9, 10},         [P99] = {"p99", 0.99, 100},
    [P99_5] = {"p99.5", 0.995, 200}, [P99_9] = {"p99.9", 0.999, 1000}, [LONGEST] = {"longest", 1, 0},
};

const char *percentile_name(enum percentile percentile)
{
    return percentiles[percentile].name;
}

double distribution_count_over(const struct distribution *distribution, double ticks)
{
    double count = 0;
    for (size_t i = 0; i < distribution->class_count; i++)
        if (distribution->classes[i].mean_ticks > ticks)
            count += distribution->classes[i].count;
    return count;
}

double distribution_count(const struct distribution *distribution)
{
    return distribution->unseen + distribution_count_over(distribution, -1);
}

/* The class of the request that has this share of all requests up to it. NULL if that one is unseen. */
static const struct length_class *class_at(const struct distribution *distribution, double share)
{
    double rank = share * distribution_count(distribution);
    double count = distribution->unseen;
    if (count >= rank)
        return NULL;
    size_t index = 0;
    for (; index + 1 < distribution->class_count; index++) {
        count += distribution->classes[index].count;
        if (count >= rank)
            break;
    }
    return &distribution->classes[index];
}

static const struct length_class *longest_class(const struct distribution *distribution)
{
    const struct length_class *longest = distribution->classes;
    for (size_t i = 1; i < distribution->class_count; i++)
        if (distribution->classes[i].max_ticks >= longest->max_ticks)
            longest = &distribution->classes[i];
    return longest;
}

/* Ticks fall at random moments of their intervals. So of requests that take half an interval, 2% have two
 * ticks, and a high percentile of two ticks says only that the requests are short. */
struct length distribution_percentile(const struct distribution *distribution, enum percentile percentile)
{
    if (distribution->class_count == 0 ||
        distribution_count(distribution) < percentiles[percentile].min_requests)
        return (struct length){0};
    const struct length_class *class = percentile == LONGEST
                                           ? longest_class(distribution)
                                           : class_at(distribution, percentiles[percentile].share);
    if (!class)
        return (struct length){1, LENGTH_BELOW};
    double ticks = percentile == LONGEST ? (double)class->max_ticks : class->mean_ticks;
    if (class->max_ticks <= (percentile == MEDIAN ? 1U : 2U))
        return (struct length){class->max_ticks + 1, LENGTH_BELOW};
    return (struct length){ticks, class->flags & LATENCY_IS_OPEN ? LENGTH_AT_LEAST : LENGTH_ABOUT};
}

/* Exact at powers of two, and linear between them. */
static double rough_log2(double value)
{
    int exponent = 0;
    for (; value >= 2 && exponent < 64; exponent++)
        value /= 2;
    return exponent + value - 1;
}

/* Sums over some classes. The last two are weighted by time. */
struct sums {
    double count, ticks, lengths, logs;
};

static void add_class(struct sums *sums, const struct length_class *class, double sign)
{
    double ticks = sign * class->count * class->mean_ticks;
    sums->count += sign * class->count;
    sums->ticks += ticks;
    sums->lengths += ticks * class->mean_ticks;
    sums->logs += ticks * rough_log2(class->mean_ticks);
}

/* The largest time with the fewest digits that is at least low_ticks and below high_ticks. */
static double round_time_between(double low_ticks, double high_ticks, int64_t interval_ns)
{
    double high_ns = high_ticks * (double)interval_ns;
    for (int64_t step_ns = INT64_C(1000000000000); step_ns >= 1000 && high_ns < 1e18; step_ns /= 10) {
        int64_t time_ns = ((int64_t)high_ns - 1) / step_ns * step_ns;
        if ((double)time_ns >= low_ticks * (double)interval_ns)
            return (double)time_ns / (double)interval_ns;
    }
    return low_ticks;
}

/* The least that a request of the class can have. */
static double min_ticks_of(const struct length_class *class)
{
    if (class->max_ticks < 32 || class->count <= 1)
        return class->mean_ticks;
    return class->max_ticks * (1 - CLASS_WIDTH);
}

static bool is_real_tail(const struct sums *usual, const struct sums *slow)
{
    return slow->ticks >= TAIL_MIN_TIME_SHARE * (usual->ticks + slow->ticks) &&
           slow->lengths / slow->ticks >= TAIL_MIN_RATIO * usual->lengths / usual->ticks;
}

/* This is Otsu's method, on the logarithms of the lengths and weighted by time: we take the split with the
 * largest variance between its two sides. Unlike the widest gap, that is not misled by a few stragglers. */
struct tail_split distribution_split(const struct distribution *distribution, int64_t interval_ns)
{
    double count = distribution_count(distribution);
    if (count < TAIL_MIN_REQUESTS || interval_ns <= 0)
        return (struct tail_split){0};
    struct length median = distribution_percentile(distribution, MEDIAN);
    double min_slow_ticks = SLOW_MIN_MEDIANS * median.ticks;
    struct sums usual = {0};
    struct sums slow = {0};
    for (size_t i = 0; i < distribution->class_count; i++)
        add_class(&slow, &distribution->classes[i], 1);

    struct tail_split best = {0};
    double best_variance = 0;
    double usual_max_ticks = 0;
    for (size_t i = 1; i < distribution->class_count; i++) {
        const struct length_class *last_usual = &distribution->classes[i - 1];
        add_class(&usual, last_usual, 1);
        add_class(&slow, last_usual, -1);
        if (last_usual->max_ticks > usual_max_ticks)
            usual_max_ticks = last_usual->max_ticks;
        double first_ticks = min_ticks_of(last_usual + 1);
        bool is_slow = first_ticks >= SLOW_MIN_TICKS && first_ticks >= min_slow_ticks;
        if (!is_slow || last_usual[1].mean_ticks <= usual_max_ticks || slow.count > TAIL_MAX_SHARE * count)
            continue;
        double distance = slow.logs / slow.ticks - usual.logs / usual.ticks;
        double variance = usual.ticks * slow.ticks * distance * distance;
        if (!(variance > best_variance))
            continue;
        best_variance = variance;
        best = (struct tail_split){0};
        if (is_real_tail(&usual, &slow))
            best = (struct tail_split){round_time_between(usual_max_ticks, first_ticks, interval_ns),
                                       slow.count, slow.ticks};
    }
    return best;
}
