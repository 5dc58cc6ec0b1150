/* Formats numbers for people, the same in every locale. */
#pragma once

#include "profile/profile.h"

struct number_text {
    char text[32];
};

/* value, which must not be negative, followed by unit. A value above 0 that would round to 0 is written as in
 * "<0.1". */
struct number_text number_text_of(double value, int decimals, const char *unit);

/* In ms, to the microsecond, without trailing zeros: "10 ms", "0.25 ms". */
struct number_text number_text_of_interval(int64_t interval_ns);

/* whole must be above 0. */
struct number_text percent_text(uint64_t part, uint64_t whole, int decimals);

/* The average number of threads that ticks stand for, or "-" if the profile has no duration. */
struct number_text threads_text(const struct profile *profile, uint64_t ticks);
