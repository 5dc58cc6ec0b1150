#include "profile/time/gaps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "profile/model.h"

#define GAP_COMMENT "gap_ns: "

struct gap_comment gap_comment_of(struct gap gap)
{
    struct gap_comment comment;
    snprintf(comment.text, sizeof comment.text, GAP_COMMENT "%" PRId64 " %" PRId64, gap.from_unix_ns,
             gap.length_ns);
    return comment;
}

bool profile_next_gap(const struct profile *profile, size_t *cursor, struct gap *gap)
{
    while (*cursor < profile->comment_count) {
        const struct comment *comment = &profile->comments[(*cursor)++];
        if (comment->kind != COMMENT_GAP || !starts_with(comment->text, GAP_COMMENT))
            continue;
        char *rest;
        gap->from_unix_ns = strtoll(comment->text + strlen(GAP_COMMENT), &rest, 10);
        gap->length_ns = strtoll(rest, NULL, 10);
        if (gap->length_ns > 0 && gap->from_unix_ns > profile->times.start_unix_ns)
            return true;
    }
    return false;
}

int64_t profile_unix_ns(const struct profile *profile, uint64_t tick)
{
    const struct profile_times *times = &profile->times;
    int64_t unix_ns = 0;
    if (times->start_unix_ns <= 0 || __builtin_mul_overflow(tick, times->interval_ns, &unix_ns))
        return 0;
    if (__builtin_add_overflow(unix_ns, times->start_unix_ns, &unix_ns))
        return 0;
    struct gap gap;
    for (size_t cursor = 0; profile_next_gap(profile, &cursor, &gap) && gap.from_unix_ns <= unix_ns;)
        if (__builtin_add_overflow(unix_ns, gap.length_ns, &unix_ns))
            return 0;
    return unix_ns;
}
