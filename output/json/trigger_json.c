#include "output/json/trigger_json.h"

#include "base/text.h"
#include "base/trigger.h"
#include "profile/trigger_reasons.h"

/* NULL for a trigger of a later version. */
static const char *trigger_of(const char *reason)
{
    for (enum trigger_kind kind = 0; kind < TRIGGER_KINDS; kind++)
        if (starts_with(reason, trigger_name(kind)))
            return trigger_name(kind);
    return NULL;
}

void json_put_triggers(struct json *json, const struct profile *profile)
{
    json_open(json_key(json, "triggers"), '[');
    size_t cursor = 0;
    for (const char *reason; (reason = profile_next_trigger_reason(profile, &cursor));) {
        json_open(json, '{');
        json_text(json_key(json, "trigger"), trigger_of(reason));
        json_text(json_key(json, "reason"), reason);
        json_close(json, '}');
    }
    json_close(json, ']');
}
