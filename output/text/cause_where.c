#include "output/text/cause_where.h"

#include "base/special_frames.h"
#include "output/text/call_site_text.h"
#include "output/text/cause_details.h"
#include "output/text/cause_parts_text.h"
#include "output/text/number_text.h"

/* The shares of a cause from which its hottest line stands for all of it, and from which it is mentioned. */
#define DOMINANT_LINE_SHARE 0.95
#define NOTABLE_LINE_SHARE 0.3

struct text_line cause_where_text(const struct profile *profile, const struct cause *cause)
{
    if (cause->state == STATE_BLOCKED) {
        struct call_site first = cause->site;
        first.line = cause->first_line;
        return call_site_text(profile, &first, cause->last_line, cause->lock);
    }
    const struct call_site *hottest = &cause->hottest;
    double share = (double)cause->hottest_ticks / (double)cause->ticks;
    bool is_dominant = share >= DOMINANT_LINE_SHARE;
    struct text_line where = call_site_text(profile, is_dominant ? hottest : &cause->site, 0, cause->lock);
    if (!is_dominant && share >= NOTABLE_LINE_SHARE && (int32_t)hottest->line > 0) {
        line_format(&where, " (%s at line %u", percent_text(cause->hottest_ticks, cause->ticks, 0).text,
                    hottest->line);
        line_add_callee(&where, profile, hottest);
        line_add(&where, ")");
    }
    if (main_peer_of(cause))
        line_add_peer(&where, is_dominant ? hottest : &cause->site, main_peer_of(cause));
    if (cause->ticks_without_debug_data > cause->ticks / 20)
        line_format(&where, " (%s " NO_DEBUG_DATA_FRAME ")",
                    percent_text(cause->ticks_without_debug_data, cause->ticks, 0).text);
    return where;
}
