#include "input/pprof/migrate.h"

#include <stdlib.h>

#include "base/text.h"

/* The notes as formats 1 and 2 worded them. They are stored data: never reword them. */
#define OLD_WEIGHT "note: virtual threads without a carrier are a random sample, weighted by up to "
#define OLD_STATES "note: only time that is "
#define OLD_WINDOW "note: the window is "
#define OLD_NO_DURATION "note: a file does not say how long it covers"

enum comment_kind pprof_migrate_note(struct profile *profile, const char *comment)
{
    struct profile_sampling sampling = {.states_left_out = starts_with(comment, OLD_STATES)};
    if (starts_with(comment, OLD_WEIGHT))
        sampling.max_weight = strtoull(comment + strlen(OLD_WEIGHT), NULL, 10);
    profile_add_sampling(profile, &sampling);
    if (starts_with(comment, OLD_WINDOW))
        return COMMENT_WINDOW;
    return starts_with(comment, OLD_NO_DURATION) ? COMMENT_NO_DURATION : COMMENT_PLAIN;
}
