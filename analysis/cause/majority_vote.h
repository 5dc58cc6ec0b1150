/* Boyer and Moore's majority vote. It finds the text that has more than half of the ticks, if there is one,
 * without a table of texts. */
#pragma once

#include <stdint.h>
#include <string.h>

/* It starts zeroed. */
struct vote {
    const char *text;
    uint64_t lead_ticks;
};

static inline void vote_for(struct vote *vote, const char *text, uint64_t ticks)
{
    if (vote->text && strcmp(vote->text, text) == 0) {
        vote->lead_ticks += ticks;
    } else if (vote->lead_ticks >= ticks) {
        vote->lead_ticks -= ticks;
    } else {
        vote->lead_ticks = ticks - vote->lead_ticks;
        vote->text = text;
    }
}
