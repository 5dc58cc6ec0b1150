#include "output/text/summary/summary_causes.h"

#include "analysis/pool/pool_usage.h"
#include "output/text/cause_details.h"
#include "output/text/cause_parts_text.h"
#include "output/text/number_text.h"
#include "output/text/request/latency_text.h"
#include "profile/focus.h"

#define CAUSE_ROW "%6s  %7s  %-8s  "

/* Without --top, a cause gets a row from the first share of busy time. One that has fewer threads than show
 * as 0.1 needs the second. */
#define MIN_CAUSE_SHARE 0.001
#define MIN_SMALL_CAUSE_SHARE 0.01
#define MIN_VISIBLE_THREADS 0.05

#define MIN_SHARE_FOR_WAITS 0.02 /* of busy time, for a cause to get a line about its single waits */

/* A profile is nearly idle with fewer busy threads than this, if they are at most this share of all. */
#define NEARLY_IDLE_THREADS 0.1
#define NEARLY_IDLE_SHARE 0.01
#define NOTABLE_WAIT_SHARE 0.1 /* of the busy time of such a profile */

static struct text_line tag_of(const struct cause *cause)
{
    return pool_tag(pools_text(&cause->parts.pools).text);
}

static struct text_line waits_text(const struct profile *profile, const struct single_waits *waits,
                                   const struct cause *cause, uint64_t busy_ticks)
{
    if ((double)cause->ticks < MIN_SHARE_FOR_WAITS * (double)busy_ticks)
        return (struct text_line){0};
    return single_wait_text(profile, waits, cause);
}

/* A pool_column of 0 leaves the pool out. */
static void put_cause(struct text_out *out, const struct profile *profile, const struct cause *cause,
                      size_t rank, uint64_t busy_ticks, size_t pool_column)
{
    struct text_line tag = pool_column ? tag_of(cause) : (struct text_line){0};
    struct text_line line = {0};
    line_format(&line, CAUSE_ROW, percent_text(cause->ticks, busy_ticks, 1).text,
                threads_text(profile, cause->ticks).text, thread_state_name(cause->state));
    text_out_put_cause(out, &line, cause_where_text(profile, cause).text, tag.text, pool_column);
    struct cause_details details = details_of_cause(cause, rank, busy_ticks);
    put_cause_details(out, profile, cause, &details);
}

void summary_put_spike_cause(struct text_out *out, const struct profile *profile, const struct cause *cause,
                             const char *share)
{
    struct text_line line = {0};
    line_format(&line, CAUSE_ROW, "", share, thread_state_name(cause->state));
    text_out_put_cause(out, &line, cause_where_text(profile, cause).text, "", 0);
    struct cause_details details = details_of_spike(cause);
    put_cause_details(out, profile, cause, &details);
}

static bool is_negligible(const struct profile *profile, const struct cause *cause, uint64_t busy_ticks)
{
    bool is_small =
        profile->times.duration_ns > 0 && average_threads(profile, cause->ticks) < MIN_VISIBLE_THREADS;
    return (double)cause->ticks < (is_small ? MIN_SMALL_CAUSE_SHARE : MIN_CAUSE_SHARE) * (double)busy_ticks;
}

/* Only a profile that shows all of its threads' time can be called so. */
static bool is_nearly_idle(const struct profile *profile, uint64_t busy_ticks)
{
    if (profile->times.duration_ns <= 0 || profile->sampling.states_left_out || profile_has_focus(profile))
        return false;
    return average_threads(profile, busy_ticks) < NEARLY_IDLE_THREADS &&
           (double)busy_ticks <= NEARLY_IDLE_SHARE * (double)profile->totals.ticks;
}

static bool has_notable_wait(const struct causes *causes, uint64_t busy_ticks)
{
    for (size_t i = 0; i < causes->count; i++) {
        const struct cause *cause = &causes->rows[i];
        bool is_wait = cause->state != STATE_RUNNING && cause->state != STATE_PAUSED;
        if (is_wait && (double)cause->ticks >= NOTABLE_WAIT_SHARE * (double)busy_ticks)
            return true;
    }
    return false;
}

/* An idle server's threads run a little whenever they wake, and the shares of that time would look like a
 * finding. Says so, and returns whether the table is still wanted. */
static bool put_nearly_idle(struct text_out *out, const struct causes *causes, uint64_t busy_ticks)
{
    bool has_table = out->top > 0 || has_notable_wait(causes, busy_ticks);
    struct text_line line = {0};
    line_format(&line, "Nearly all recorded time was idle: under 0.1 thread was busy%s",
                has_table ? ", in these places." : ". --top 10 shows where.");
    text_out_put(out, line.text);
    return has_table;
}

/* Whether the cause gets a row even if the sections above, such as deadlocks, have used up the lines. Only
 * --top or a short screen can prevent that. */
static bool is_main_cause(const struct text_out *out, const struct cause *cause, size_t rank,
                          uint64_t busy_ticks)
{
    enum { MAIN_CAUSES = 3, MIN_PERCENT = 10 };
    if (out->top > 0 || (out->screen_lines > 0 && out->screen_lines < SCREEN_LINES))
        return false;
    return rank < MAIN_CAUSES && 100 * cause->ticks >= MIN_PERCENT * busy_ticks;
}

/* How many causes get a row, below what out already has. */
static size_t causes_shown(const struct text_out *out, const struct profile *profile,
                           const struct causes *causes, const struct single_waits *waits, uint64_t busy_ticks)
{
    size_t lines = out->lines;
    size_t count = 0;
    for (; count < causes->count; count++) {
        const struct cause *cause = &causes->rows[count];
        size_t lines_for_others = count + 1 < causes->all_count ? 1 : 0;
        struct cause_details details = details_of_cause(cause, count, busy_ticks);
        lines += 1 + lines_of_details(&details) + (waits_text(profile, waits, cause, busy_ticks).bytes > 0);
        bool fits = text_out_takes_row(out, count, lines + lines_for_others);
        if (count > 0 && !fits && !is_main_cause(out, cause, count, busy_ticks))
            break;
        if (out->top == 0 && count > 0 && is_negligible(profile, cause, busy_ticks))
            break;
    }
    return count;
}

/* The pools start after the widest call site. One whose row is too wide is ignored, so that it does not push
 * the pools of the other rows far to the right. */
static size_t column_of_pools(const struct text_out *out, const struct profile *profile,
                              const struct causes *causes, size_t shown)
{
    size_t widest = 0;
    for (size_t i = 0; i < shown; i++) {
        size_t columns = cause_where_text(profile, &causes->rows[i]).columns;
        size_t row_columns = WHERE_COLUMN + columns + tag_of(&causes->rows[i]).columns;
        if (out->terminal.columns == 0) /* a file's rows may be of any length */
            row_columns = WHERE_COLUMN + columns;
        if (columns > widest && row_columns <= text_out_table_columns(out))
            widest = columns;
    }
    return WHERE_COLUMN + widest;
}

void summary_put_causes(struct text_out *out, const struct profile *profile, const struct causes *causes,
                        const struct single_waits *waits, uint64_t busy_ticks)
{
    if (is_nearly_idle(profile, busy_ticks) && !put_nearly_idle(out, causes, busy_ticks))
        return;
    struct text_line line = {0};
    line_format(&line, CAUSE_ROW "WHERE  (SHARE is of %s)", "SHARE", "THREADS", "STATE",
                profile_has_focus(profile) ? "the busy time in focus" : "all busy time");
    text_out_put_styled(out, STYLE_QUIET, line.text);
    size_t shown = causes_shown(out, profile, causes, waits, busy_ticks);
    size_t pool_column = causes->has_several_pools ? column_of_pools(out, profile, causes, shown) : 0;
    uint64_t other_ticks = busy_ticks;
    for (size_t i = 0; i < shown; i++) {
        put_cause(out, profile, &causes->rows[i], i, busy_ticks, pool_column);
        line = waits_text(profile, waits, &causes->rows[i], busy_ticks);
        if (line.bytes > 0)
            text_out_put_line(out, &line);
        other_ticks -= causes->rows[i].ticks;
    }
    size_t others = causes->all_count - shown;
    if (others == 0)
        return;
    line = (struct text_line){0};
    line_format(&line, CAUSE_ROW "%zu other cause%s", percent_text(other_ticks, busy_ticks, 1).text,
                threads_text(profile, other_ticks).text, "", others, others == 1 ? "" : "s");
    text_out_put(out, line.text);
}
