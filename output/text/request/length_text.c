#include "output/text/request/length_text.h"

#include <stdio.h>
#include <string.h>

struct number_text time_text(const struct profile *profile, double ticks)
{
    double ms = ticks_in_ms(profile, ticks);
    if (ms >= 999.5)
        return number_text_of(ms / 1000, (ms < 9995) + (ms < 99950), " s");
    bool has_fraction = ms < 9.95 && (int64_t)(10 * ms + 0.5) % 10 != 0;
    return number_text_of(ms, has_fraction || (ms > 0 && ms < 1) ? 1 : 0, " ms");
}

static struct number_text with_sign(const char *sign, struct number_text number)
{
    if (*number.text == '<')
        return number;
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%.2s%.29s", sign, number.text);
    return result;
}

struct number_text length_text(const struct profile *profile, struct length length)
{
    static const char *const signs[] = {
        [LENGTH_ABOUT] = "", [LENGTH_BELOW] = "<", [LENGTH_AT_MOST] = "<=", [LENGTH_AT_LEAST] = ">="};
    if (length.kind == LENGTH_UNKNOWN)
        return (struct number_text){"-"};
    return with_sign(signs[length.kind], time_text(profile, length.ticks));
}

struct number_text rate_text(const struct profile *profile, const struct latency *latency, const char *unit)
{
    double per_s = latency_per_s(latency, profile);
    if (per_s == 0 && latency->earlier == 0)
        return (struct number_text){"-"};
    if (per_s == 0)
        return number_text_of(0, 0, unit);
    struct number_text number = number_text_of(per_s, (per_s < 9.95) + (per_s < 0.095), unit);
    if (latency->misses_short)
        return with_sign(">=", number);
    return with_sign(latency->is_estimate ? "~" : "", number);
}

struct number_text small_percent_text(double part, double whole)
{
    double percent = part > 0 && whole > 0 ? 100 * part / whole : 0;
    return number_text_of(percent, percent == 0 ? 0 : (percent < 0.95) + (percent < 0.095), "%");
}

const char *boundary_text(enum request_boundary boundary)
{
    static const char *const texts[BOUNDARIES] = {
        [BOUNDARY_HTTP] = "HTTP requests",
        [BOUNDARY_TASK] = "executor tasks",
        [BOUNDARY_THREAD] = "whole threads",
        [BOUNDARY_IDLE] = "work between idle times",
        [BOUNDARY_TRACE] = "work under one trace id",
        [BOUNDARY_NAME] = "work under one thread name",
    };
    return texts[boundary];
}

const char *endpoint_text(const struct latency *latency)
{
    return latency->endpoint ? latency->endpoint : "[no endpoint]";
}
