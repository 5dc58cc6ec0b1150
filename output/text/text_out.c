#include "output/text/text_out.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/minmax.h"
#include "base/text.h"
#include "output/text/number_text.h"

bool text_out_open(struct text_out *out)
{
    *out = (struct text_out){0};
    out->stream = open_memstream(&out->text, &out->length);
    return out->stream != NULL;
}

void text_out_put(struct text_out *out, const char *text)
{
    if (fprintf(out->stream, "%s\n", text) < 0)
        out->failed = true;
    out->lines++;
}

char *text_out_close(struct text_out *out)
{
    if (fclose(out->stream) == 0 && !out->failed)
        return out->text;
    free(out->text);
    return NULL;
}

void line_add_duration(struct text_line *line, const struct profile *profile)
{
    struct profile_times times = profile_times(profile);
    uint64_t ticks = profile_totals(profile).ticks;
    if (times.duration_ns <= 0 && ticks > 0)
        line_format(line, "%" PRIu64 " samples, no duration", ticks);
    else
        line_format(line, "%s at %s", number_text_of((double)times.duration_ns / NS_PER_S, 1, " s").text,
                    number_text_of_interval(times.interval_ns).text);
}

struct text_line pool_tag(const char *pool, size_t columns)
{
    struct text_line tag = {0};
    bool has_brackets = *pool == '[' && find_suffix(pool, "]");
    line_add(&tag, has_brackets ? "  " : "  [");
    line_add_cut(&tag, pool, columns);
    line_add(&tag, has_brackets ? "" : "]");
    return tag;
}

void line_add_site_and_pool(struct text_line *line, const char *site, const struct text_line *tag,
                            size_t tag_column)
{
    size_t site_end = LINE_COLUMNS - tag->columns;
    line_add_cut(line, site, site_end > line->columns ? site_end - line->columns : 0);
    if (tag->columns > 0)
        line_pad(line, min_u64(tag_column, site_end));
    line_add(line, tag->text);
}
