#include "output/text/summary/summary_root_causes.h"

#include "output/text/hop_text.h"
#include "output/text/number_text.h"

#define ROOT_ROW "%6s  %7s  %8s  "

enum {
    USUAL_ROWS = 3,
    NOTABLE_DIVISOR = 50, /* without --top, the table and each further row need 1/50 of busy time */
};

static void put_root(struct text_out *out, const struct profile *profile, const struct cause_owner *root,
                     uint64_t busy_ticks)
{
    struct text_line line = {0};
    line_format(&line, ROOT_ROW, percent_text(root->ticks, busy_ticks, 1).text,
                threads_text(profile, root->direct_ticks).text,
                threads_text(profile, root->ticks - root->direct_ticks).text);
    line_begin_last_column(&line);
    line_add_root_cause(&line, profile, root);
    text_out_put_line(out, &line);
}

static uint64_t indirect_ticks(const struct root_causes *roots)
{
    uint64_t ticks = 0;
    for (size_t i = 0; i < roots->count; i++)
        ticks += roots->rows[i].ticks - roots->rows[i].direct_ticks;
    return ticks;
}

void summary_put_root_causes(struct text_out *out, const struct profile *profile,
                             const struct root_causes *roots, uint64_t busy_ticks)
{
    uint64_t min_ticks = out->top > 0 ? 0 : busy_ticks / NOTABLE_DIVISOR;
    if ((out->top > 0 ? roots->chain_ticks : indirect_ticks(roots)) <= min_ticks)
        return;
    struct text_line line = {0};
    line_format(&line, ROOT_ROW "ROOT CAUSE  (and the threads that it holds up)", "SHARE", "DIRECT",
                "INDIRECT");
    text_out_put_styled(out, STYLE_QUIET, line.text);
    size_t rows = min_u64(roots->count, out->top > 0 ? out->top : USUAL_ROWS);
    for (size_t i = 0; i < rows && (i == 0 || roots->rows[i].ticks > min_ticks); i++)
        put_root(out, profile, &roots->rows[i], busy_ticks);
    text_out_put(out, "");
}
