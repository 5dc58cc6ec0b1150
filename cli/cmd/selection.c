#include "cli/cmd/selection.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/util/util.h"
#include "filter/call_patterns.h"
#include "filter/regex.h"
#include "input/combine/combine.h"
#include "input/pools/regroup.h"
#include "input/reader/limits.h"
#include "options/syntax.h"
#include "options/values.h"
#include "profile/focus.h"
#include "profile/model.h"

/* clang-format off */
const struct option_spec selection_flags[] = {
    {.name = "filter", .kind = VALUE_REGEX, .placeholder = "REGEX", .default_help = "all threads",
     .help = "Keep the threads whose name it matches; where a file has no names, the pools."},
    {.name = "skip", .kind = VALUE_REGEX, .placeholder = "REGEX", .default_help = "none",
     .help = "Leave out the threads, or else the pools, whose name it matches."},
    {.name = "group", .kind = VALUE_REGEX, .placeholder = "REGEX", .default_help = "the file's pools",
     .help = "Its first capture in a thread's name, or else in a pool's, is the name of the pool."},
    {.name = "state", .kind = VALUE_TEXT, .placeholder = "STATE", .default_help = "all", .repeats = true,
     .help = "Keep the time in these states, as in running,blocked."},
    {.name = "label", .kind = VALUE_TEXT, .placeholder = "KEY=REGEX", .default_help = "all", .repeats = true,
     .help = "Keep the time whose label matches: endpoint, trace_id, span_id, a key of the MDC, peer or any "
             "other. May be repeated."},
    SLOWER_THAN_FLAG,
    {.name = "busy", .kind = VALUE_SWITCH, .default_value = "off",
     .help = "Leave out the stacks of idle time."},
    {.name = "focus", .kind = VALUE_REGEX, .placeholder = "REGEX", .default_help = "all stacks",
     .help = FOCUS_HELP},
    {.name = "ignore", .kind = VALUE_REGEX, .placeholder = "REGEX", .default_help = "none",
     .help = IGNORE_HELP},
    {.name = "idle", .kind = VALUE_REGEX, .placeholder = "RULE",
     .default_help = "what the file says, or else the built-in rules", .repeats = true,
     .help = "A thread is idle in this method, or call: 'Mailer.run > Object.wait'. Each part is a regex."},
    {.name = "infer", .kind = VALUE_SWITCH, .default_value = "on",
     .help = "With off, count as busy the idle time that no rule knows."},
    {.name = "app", .kind = VALUE_REGEX, .placeholder = "REGEX",
     .default_help = "what the file says, or else " APP_DEFAULT_HELP, .help = APP_HELP},
    {.name = "from", .kind = VALUE_TEXT, .placeholder = "WHEN", .default_help = "the start",
     .help = "Begin so long after the start (90s), or at a local time (14:05:30, 2026-01-31T14:05)."},
    {.name = "to", .kind = VALUE_TEXT, .placeholder = "WHEN", .default_help = "the end",
     .help = "End there."},
    {.name = "last", .kind = VALUE_TEXT, .placeholder = "TIME", .default_help = "all",
     .help = "Keep only the latest stretch of this length."},
    {.name = "interval", .short_flag = 'i', .kind = VALUE_TEXT, .placeholder = "TIME",
     .default_value = "10ms",
     .help = "What a count of 1 stands for in collapsed stacks, which do not say."},
    {.name = "duration", .short_flag = 'd', .kind = VALUE_TEXT, .placeholder = "TIME",
     .default_help = "unknown",
     .help = "How long each file of collapsed stacks covers."},
    {0},
};
/* clang-format on */

static bool read_state(const char *word, unsigned *states, struct error *err)
{
    const char *names[STATE_COUNT];
    for (enum thread_state state = 0; state < STATE_COUNT; state++) {
        names[state] = thread_state_name(state);
        if (strcasecmp(word, names[state]) == 0) {
            *states |= 1U << state;
            return true;
        }
    }
    char list[128] = "";
    char *end = list;
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        end = stpcpy(stpcpy(end, state > 0 ? ", " : ""), names[state]);
    return fail(err, "unknown state '%.200s'%s; the states are %s", word,
                suggest_word(word, names, STATE_COUNT, "").text, list);
}

static bool read_states(const struct arguments *arguments, unsigned *states, struct error *err)
{
    bool ok = true;
    const char *value;
    for (size_t i = 0; ok && (value = arguments_nth(arguments, "state", i)); i++) {
        char *list = xcheck(strdup(value));
        for (char *rest = list; ok && rest;)
            ok = read_state(strsep(&rest, ","), states, err);
        free(list);
    }
    return ok;
}

/* Parses [DATE(T| )]HH:MM[:SS[.FRACTION]]. With a date, a final Z means UTC. */
static bool parse_clock(const char *text, struct time_spec *when)
{
    struct tm time = {.tm_isdst = -1};
    const char *after_date = strptime(text, "%Y-%m-%d", &time);
    const char *rest = strptime(after_date ? after_date + (*after_date == 'T') : text, "%H:%M", &time);
    const char *after_seconds = rest ? strptime(rest, ":%S", &time) : NULL;
    int64_t fraction_ns = 0;
    rest = after_seconds ? after_seconds : rest;
    if (after_seconds && *rest == '.')
        for (int64_t digit_ns = NS_PER_S / 10; *++rest >= '0' && *rest <= '9'; digit_ns /= 10)
            fraction_ns += (*rest - '0') * digit_ns;
    bool is_utc = rest && after_date && strcmp(rest, "Z") == 0;
    if (!rest || (*rest && !is_utc))
        return false;
    int64_t seconds = (time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec;
    int day = time.tm_mday;
    if (after_date)
        seconds = is_utc ? timegm(&time) : mktime(&time); /* these turn 31 February into a day in March */
    if (time.tm_mday != day || seconds < 0 || seconds >= MAX_TIME_NS / NS_PER_S)
        return false;
    *when = (struct time_spec){after_date ? TIME_UNIX : TIME_OF_DAY, seconds * NS_PER_S + fraction_ns};
    return true;
}

static bool read_time_flag(const struct arguments *arguments, const char *flag, struct time_spec *when,
                           struct error *err)
{
    static const struct unit units[] = {{"", NS_PER_S},       {"ms", NS_PER_MS},      {"s", NS_PER_S},
                                        {"m", 60 * NS_PER_S}, {"h", 3600 * NS_PER_S}, {0}};
    const char *value = arguments_value(arguments, flag);
    uint64_t offset_ns;
    if (!value || parse_clock(value, when))
        return true;
    if (!parse_amount(value, units, &offset_ns))
        return fail(err,
                    "--%s %.200s is no time; use one from the start, as in 90s or 1.5m, or of the clock, as "
                    "in 14:05:30 or 2026-01-31T14:05",
                    flag, value);
    *when = (struct time_spec){TIME_OFFSET, offset_ns < MAX_TIME_NS ? (int64_t)offset_ns : MAX_TIME_NS};
    return true;
}

static bool read_last(const struct arguments *arguments, struct selection *selection, struct error *err)
{
    const char *last = arguments_value(arguments, "last");
    if (!last)
        return true;
    if (selection->from.kind || selection->to.kind)
        return fail(err, "--last goes with neither --from nor --to; give one or the other");
    selection->from.kind = TIME_BEFORE_END;
    return parse_period("last", last, &selection->from.ns, err);
}

static bool read_times(const struct arguments *arguments, struct selection *selection, struct error *err)
{
    const char *duration = arguments_value(arguments, "duration");
    const struct time_spec *from = &selection->from;
    const struct time_spec *to = &selection->to;
    if (!parse_interval("interval", arguments_value(arguments, "interval"), &selection->interval_ns, err))
        return false;
    if (duration && !parse_duration("duration", duration, &selection->duration_ns, err))
        return false;
    if (!read_time_flag(arguments, "from", &selection->from, err))
        return false;
    if (!read_time_flag(arguments, "to", &selection->to, err))
        return false;
    /* Two times of day can be in either order, because a recording may run past midnight. */
    bool are_comparable = to->kind && from->kind == to->kind && to->kind != TIME_OF_DAY;
    if (are_comparable && from->ns >= to->ns)
        return fail(err, "--to must be later than --from");
    return read_last(arguments, selection, err);
}

static bool read_names(const struct arguments *arguments, struct name_filter **names, struct error *err)
{
    const char *filter = arguments_value(arguments, "filter");
    const char *skip = arguments_value(arguments, "skip");
    if (!filter && !skip)
        return true;
    *names = name_filter_new(filter, skip, err);
    return *names != NULL;
}

static bool read_group(const struct arguments *arguments, struct pool_namer **namer, struct error *err)
{
    const char *group = arguments_value(arguments, "group");
    if (!group)
        return true;
    *namer = pool_namer_new(group, err);
    return *namer != NULL;
}

static bool read_idle(const struct arguments *arguments, struct selection *selection, struct error *err)
{
    const char *infer = arguments_value(arguments, "infer");
    selection->idle.no_inference = infer && !arguments_switch(arguments, "infer");
    size_t count = 0;
    for (const char *value; (value = arguments_nth(arguments, "idle", count)); count++) {
        if (count == MAX_IDLE_RULES)
            return fail(err, "--idle may be given %d times at most", MAX_IDLE_RULES);
        selection->idle_rules[count] = (char *)value;
    }
    if (count == 0)
        return true;
    selection->idle.context = call_patterns_new("idle", selection->idle_rules, count, err);
    selection->idle.may_end_in = call_patterns_may_end_in;
    selection->idle.match = call_patterns_match;
    return selection->idle.context != NULL;
}

static bool read_labels(const struct arguments *arguments, struct selection *selection, struct error *err)
{
    const char *texts[MAX_LABEL_CONDITIONS + 1];
    size_t count = 0;
    while (count <= MAX_LABEL_CONDITIONS && arguments_nth(arguments, "label", count)) {
        texts[count] = arguments_nth(arguments, "label", count);
        count++;
    }
    if (count == 0)
        return true;
    selection->labels = label_filter_new(texts, count, err);
    return selection->labels != NULL;
}

static bool read_selection(const struct arguments *arguments, struct selection *selection,
                           struct name_filter **names, struct error *err)
{
    if (!read_times(arguments, selection, err) || !read_states(arguments, &selection->states, err))
        return false;
    if (!read_names(arguments, names, err) || !read_labels(arguments, selection, err))
        return false;
    selection->names = *names;
    static const char *const frame_flags[] = {"app", "focus", "ignore", NULL};
    for (const char *const *flag = frame_flags; *flag; flag++) {
        const char *pattern = arguments_value(arguments, *flag);
        if (pattern && !regex_check(*flag, pattern, err))
            return false;
    }
    return read_idle(arguments, selection, err);
}

/* The steps that follow the merging of the files. namer may be NULL. */
static bool refine(const struct arguments *arguments, struct pool_namer *namer, struct profile **profile,
                   struct error *err)
{
    if (namer && !pools_regroup(profile, namer, err))
        return false;
    if (namer && !pools_join_small(profile, err))
        return false;
    const char *app = arguments_value(arguments, "app");
    if (app && !profile_set_application(*profile, app, err))
        return false;
    struct focus focus = {arguments_value(arguments, "focus"), arguments_value(arguments, "ignore")};
    return profile_focus(*profile, focus, err);
}

int selection_load(const struct arguments *arguments, const char *const *paths, size_t count,
                   bool prints_notes, struct profile **profile, struct error *err)
{
    struct selection selection = {.drops_idle = arguments_switch(arguments, "busy"),
                                  .slower_than_ns = arguments->slower_than_ns};
    struct name_filter *names = NULL;
    struct pool_namer *namer = NULL;
    bool understood =
        read_selection(arguments, &selection, &names, err) && read_group(arguments, &namer, err);
    selection.keeps_small_pools = namer != NULL;
    size_t notes = 0;
    *profile = understood ? combine_files(paths, count, &selection, &notes, err) : NULL;
    if (*profile && !refine(arguments, namer, profile, err)) {
        profile_free(*profile);
        *profile = NULL;
    }
    pool_namer_free(namer);
    name_filter_free(names);
    label_filter_free(selection.labels);
    call_patterns_free(selection.idle.context);
    if (!*profile)
        return understood ? STATUS_FAILED : STATUS_USAGE;
    for (size_t i = 0; prints_notes && i < notes; i++)
        log_message("%s", (*profile)->comments[i].text);
    if (prints_notes && profile_is_all_out_of_focus(*profile))
        log_message("no stack is in focus");
    return *err->message ? STATUS_UNMATCHED : STATUS_OK;
}
