#include "output/text/cause_parts_text.h"

#include "output/text/call_site_text.h"
#include "output/text/number_text.h"

enum { MIN_POOL_DIVISOR = 5 }; /* among many pools, one is named with its share from 1/5 of the cause */

static void add_other_pools(struct text_line *line, size_t count)
{
    if (count > 0)
        line_format(line, " and %zu other pool%s", count, count == 1 ? "" : "s");
}

struct text_line pool_names_text(const struct label_parts *pools)
{
    struct text_line line = {0};
    line_add(&line, pools->largest[0].name);
    if (pools->count == 2)
        line_format(&line, ", %s", pools->largest[1].name);
    else
        add_other_pools(&line, pools->count - 1);
    return line;
}

struct text_line pools_text(const struct label_parts *pools)
{
    size_t named = pools->count;
    if (named > PARTS_KEPT)
        for (named = 0; named < PARTS_KEPT && pools->largest[named].ticks >= pools->ticks / MIN_POOL_DIVISOR;)
            named++;
    if (named == 0 || pools->count == 1)
        return pool_names_text(pools);
    struct text_line line = {0};
    for (size_t i = 0; i < named; i++)
        line_format(&line, "%s%s %s", i > 0 ? ", " : "", pools->largest[i].name,
                    percent_text(pools->largest[i].ticks, pools->ticks, 0).text);
    add_other_pools(&line, pools->count - named);
    return line;
}

struct text_line caller_text(const struct caller *caller)
{
    struct text_line line = {0};
    for (size_t i = 0; i < caller->frame_count; i++) {
        const struct caller_frame *frame = &caller->frames[i];
        if (i > 0)
            line_add(&line, caller->frames[i - 1].has_gap ? " > ... > " : " > ");
        line_add_method(&line, frame->function);
        if (frame->line > 0)
            line_format(&line, ":%u", frame->line);
    }
    return line;
}

void line_add_peer(struct text_line *line, const struct call_site *site, const char *peer)
{
    line_add(line, site->io_operation ? " " : " on ");
    line_add(line, peer);
}

struct text_line peer_text(const struct call_site *site, const char *peer)
{
    struct text_line line = {0};
    line_format(&line, "%s %s", site->io_operation ? io_operation_name(site->io_operation) : "on", peer);
    return line;
}
