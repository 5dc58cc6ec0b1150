#include "profile/trigger_reasons.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "profile/model.h"

bool profile_add_trigger_reason(struct profile *profile, const char *reason, struct error *err)
{
    char *text = NULL;
    if (asprintf(&text, PROFILE_TRIGGER "%s", reason) < 0)
        return fail(err, "out of memory for a comment in the profile");
    bool ok = profile_comment(profile, text, err);
    free(text);
    return ok;
}

const char *profile_next_trigger_reason(const struct profile *profile, size_t *cursor)
{
    while (*cursor < profile->comment_count) {
        const char *text = profile->comments[(*cursor)++].text;
        if (starts_with(text, PROFILE_TRIGGER))
            return text + strlen(PROFILE_TRIGGER);
    }
    return NULL;
}
