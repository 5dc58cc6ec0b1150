#include "output/text/number_text.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/pool/pool_usage.h"
#include "base/clock.h"

struct number_text number_text_of(double value, int decimals, const char *unit)
{
    uint64_t scale = 1;
    for (int i = 0; i < decimals; i++)
        scale *= 10;
    double scaled = value * (double)scale + 0.5;
    uint64_t rounded = scaled < 1e18 ? (uint64_t)scaled : UINT64_C(1000000000000000000);
    bool is_tiny = rounded == 0 && value > 0;
    if (is_tiny)
        rounded = 1;
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%s%" PRIu64 "%s%.*" PRIu64 "%s", is_tiny ? "<" : "",
             rounded / scale, decimals ? "." : "", decimals, rounded % scale, unit);
    return number;
}

struct number_text number_text_of_interval(int64_t interval_ns)
{
    int decimals = 3;
    for (int64_t step_ns = 10000; decimals > 0 && interval_ns % step_ns == 0; step_ns *= 10)
        decimals--;
    return number_text_of((double)interval_ns / NS_PER_MS, decimals, " ms");
}

struct number_text percent_text(uint64_t part, uint64_t whole, int decimals)
{
    return number_text_of(100 * (double)part / (double)whole, decimals, "%");
}

struct number_text threads_text(const struct profile *profile, uint64_t ticks)
{
    if (profile->times.duration_ns <= 0)
        return (struct number_text){"-"};
    return number_text_of(average_threads(profile, ticks), 1, "");
}
