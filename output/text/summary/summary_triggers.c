#include "output/text/summary/summary_triggers.h"

#include "base/trigger.h"
#include "profile/trigger_reasons.h"

void summary_put_triggers(struct text_out *out, const struct profile *profile)
{
    size_t most = out->top > TRIGGER_KINDS ? out->top : TRIGGER_KINDS; /* only merged files have more */
    size_t count = 0;
    size_t cursor = 0;
    for (const char *reason; (reason = profile_next_trigger_reason(profile, &cursor));) {
        if (count++ >= most)
            continue;
        struct text_line line = {0};
        line_add_styled(&line, STYLE_ALERT, "TRIGGER");
        line_format(&line, " %s", reason);
        text_out_put_line(out, &line);
    }
    if (count > most) {
        struct text_line line = {0};
        line_format(&line, "and %zu more; --top lists them", count - most);
        text_out_put_line(out, &line);
    }
    if (count > 0)
        text_out_put(out, "");
}
