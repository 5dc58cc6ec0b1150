#include "options/table.h"

#include <string.h>

#include "options/always_on.h"
#include "options/syntax.h"
#include "options/values.h"

enum {
    STARTING = ACTION_BIT(ACTION_START),
    WRITING = STARTING | ACTION_BIT(ACTION_STOP) | ACTION_BIT(ACTION_DUMP),
    ALL = WRITING | ACTION_BIT(ACTION_STATUS),
};

/* clang-format off */
#define FIELD(name) (((struct options *)0)->name)

/* The option is stored in this member of struct options. */
#define MEMBER(name) \
    .member = {.offset = offsetof(struct options, name), .size = sizeof(__typeof__(FIELD(name))), \
               .owns_string = _Generic(FIELD(name), char *: true, default: false)}

/* The option repeats, and its values are stored in an array. Those of LIST begin with a char *. */
#define LIST(array, count) ANY_LIST(array, count, true)
#define NUMBER_LIST(array, count) ANY_LIST(array, count, false)
#define ANY_LIST(array, count, has_strings) \
    .repeats = true, \
    .member = {.offset = offsetof(struct options, array), .size = sizeof FIELD(array)[0], \
               .owns_string = (has_strings), .capacity = sizeof FIELD(array) / sizeof FIELD(array)[0], \
               .count_offset = offsetof(struct options, count)}

/* --help lists the options in this order. */
const struct option_spec option_table[] = {
    [ACTION_START] = {.name = "start", .actions = ACTION_BIT(ACTION_START),
     .help = "Begin a recording; meant when no action is named."},
    [ACTION_STOP] = {.name = "stop", .actions = ACTION_BIT(ACTION_STOP),
     .help = "End the recording and write it."},
    [ACTION_DUMP] = {.name = "dump", .actions = ACTION_BIT(ACTION_DUMP),
     .help = "Write what has been recorded so far, and go on."},
    [ACTION_STATUS] = {.name = "status", .actions = ACTION_BIT(ACTION_STATUS),
     .help = "Report on the recording."},

    {.name = "name", .kind = VALUE_TEXT, .placeholder = "WORD",
     MEMBER(name), .parse = parse_name, .default_help = DEFAULT_NAME,
     .actions = ALL,
     .help = "Which recording is meant; those with different names can overlap."},

    {.name = "filter", .kind = VALUE_REGEX, .placeholder = "REGEX",
     MEMBER(filter), .parse = parse_string, .default_help = "all threads",
     .actions = STARTING, .in_serve = true, .in_threads = true,
     .help = "Sample the threads whose name it matches, anywhere, as in grep."},

    {.name = "skip", .kind = VALUE_REGEX, .placeholder = "REGEX",
     MEMBER(skip), .parse = parse_string, .default_help = "none",
     .actions = STARTING, .in_serve = true, .in_threads = true,
     .help = "Leave out the threads whose name it matches."},

    {.name = "interval", .short_flag = 'i', .kind = VALUE_TEXT, .placeholder = "TIME",
     MEMBER(interval_ns), .parse = parse_interval, .default_value = "10ms",
     .actions = STARTING, .needs_own_sampler = true, .in_serve = true,
     .help = "The time between samples, with a unit: us, ms, s, m or h."},

    {.name = "duration", .short_flag = 'd', .kind = VALUE_TEXT, .placeholder = "TIME",
     MEMBER(duration_ns), .parse = parse_duration, .default_help = "until stop or exit",
     .actions = STARTING,
     .help = "Stop and write after this time; a bare number is seconds."},

    {.name = "loop", .kind = VALUE_TEXT, .placeholder = "TIME",
     MEMBER(loop_ns), .parse = parse_period, .default_help = "off",
     .actions = STARTING,
     .help = "Write a new file each period; its name needs %t, or %n for the period's number."},

    {.name = "keep", .kind = VALUE_TEXT, .placeholder = "TIME",
     MEMBER(keep_ns), .parse = parse_period, .default_help = "all; with trigger, 2m",
     .actions = STARTING,
     .help = "Hold only the latest stretch of this length."},

    {.name = "trigger", .kind = VALUE_TEXT, .placeholder = "WHEN",
     NUMBER_LIST(triggers, trigger_count), .parse = parse_trigger, .default_help = "none",
     .actions = STARTING,
     .help = "Write what is kept on a spike, deadlock, stuck[:TIME], saturated[:TIME] or slower-than:TIME. May be repeated."},

    {.name = "retain", .kind = VALUE_TEXT, .placeholder = "LIMIT",
     NUMBER_LIST(retain, retain_count), .parse = parse_retain, .default_help = "all, until the disk is nearly full",
     .actions = STARTING,
     .help = "Delete the files of loop and trigger beyond this age or total size, as in 7d or 500mb. Both may be given."},

    {.name = "last", .kind = VALUE_TEXT, .placeholder = "TIME",
     MEMBER(last_ns), .parse = parse_period, .default_help = "all",
     .actions = WRITING & ~STARTING,
     .help = "Write only the latest stretch of this length."},

    {.name = "file", .short_flag = 'o', .kind = VALUE_PATH, .placeholder = "PATH",
     LIST(files, file_count), .parse = parse_string, .default_help = DEFAULT_FILE_STEM ".pb.gz",
     .actions = WRITING,
     .help = "Where the profile goes; %p is the pid and %t the time."},

    {.name = "format", .kind = VALUE_TEXT, .placeholder = "FORMAT",
     MEMBER(format), .parse = parse_format, .default_help = "by the file's ending",
     .actions = WRITING, .in_serve = true,
     .help = "Write pprof, collapsed, html, summary, json or trace, whatever the file is called."},

    {.name = "top", .kind = VALUE_TEXT, .placeholder = "N",
     MEMBER(top), .parse = parse_top, .default_help = TOP_DEFAULT_HELP,
     .actions = WRITING, .in_serve = true,
     .help = TOP_HELP},

    {.name = "app", .kind = VALUE_REGEX, .placeholder = "REGEX",
     MEMBER(app), .parse = parse_string, .default_help = APP_DEFAULT_HELP,
     .actions = WRITING, .in_serve = true,
     .help = APP_HELP},

    {.name = "threads", .kind = VALUE_SWITCH,
     MEMBER(threads), .parse = parse_switch, .default_value = "off",
     .actions = STARTING, .in_serve = true, .in_threads = true,
     .help = "Keep threads apart instead of grouping them by pool."},

    {.name = "group", .kind = VALUE_REGEX, .placeholder = "REGEX",
     MEMBER(group), .parse = parse_string, .default_help = "the name with * for its last number and ids",
     .actions = STARTING, .needs_own_sampler = true, .in_serve = true, .in_threads = true,
     .help = "Its first capture in a thread's name is the name of the pool."},

    {.name = "busy", .kind = VALUE_SWITCH,
     MEMBER(busy), .parse = parse_switch, .default_value = "off",
     .actions = WRITING, .in_serve = true,
     .help = "Leave the stacks of idle time out of the files."},

    {.name = "focus", .kind = VALUE_REGEX, .placeholder = "REGEX",
     MEMBER(focus), .parse = parse_string, .default_help = "all stacks",
     .actions = WRITING, .in_serve = true,
     .help = FOCUS_HELP},

    {.name = "ignore", .kind = VALUE_REGEX, .placeholder = "REGEX",
     MEMBER(ignore), .parse = parse_string, .default_help = "none",
     .actions = WRITING, .in_serve = true,
     .help = IGNORE_HELP},

    {.name = "idle", .kind = VALUE_REGEX, .placeholder = "RULE",
     LIST(idle, idle_count), .parse = parse_string, .default_help = "the built-in rules alone",
     .actions = STARTING, .needs_own_sampler = true, .in_serve = true,
     .help = "A thread is idle in this method, or call: 'Mailer.run > Object.wait'. Each part is a regex."},

    {.name = "infer", .kind = VALUE_SWITCH,
     MEMBER(infer), .parse = parse_switch, .default_value = "on",
     .actions = STARTING, .needs_own_sampler = true, .in_serve = true,
     .help = "Infer which loops wait for work, where no rule knows them."},

    {.name = "context", .kind = VALUE_TEXT, .placeholder = "WHAT",
     LIST(context, context_count), .parse = parse_context, .default_help = "no data of users",
     .actions = STARTING, .needs_own_sampler = true, .in_serve = true,
     .help = "Label requests with more: path, for the method and path as the endpoint, or mdc:KEY."},

    {.name = "owners", .kind = VALUE_SWITCH,
     MEMBER(owners), .parse = parse_switch, .default_value = "on",
     .actions = STARTING, .needs_own_sampler = true, .in_serve = true,
     .help = "Find who holds the lock that a thread waits for, also outside the filter."},

    {.name = "virtual", .kind = VALUE_SWITCH,
     MEMBER(virtual), .parse = parse_switch, .default_value = "on",
     .actions = STARTING, .needs_own_sampler = true, .in_serve = true,
     .help = "Follow virtual threads, under their own names, also while they wait."},

    {.name = "native", .kind = VALUE_SWITCH,
     MEMBER(native), .parse = parse_switch, .default_value = "off",
     .actions = STARTING, .needs_own_sampler = true, .in_serve = true,
     .help = "Show native frames too, and the threads that are not Java's, such as the collector's."},

    {.name = "depth", .kind = VALUE_TEXT, .placeholder = "N",
     MEMBER(depth), .parse = parse_depth, .default_value = "2048",
     .actions = STARTING, .needs_own_sampler = true, .in_serve = true,
     .help = "The frames kept of a stack; one that is cut is marked [truncated]."},

    {.name = "memlimit", .kind = VALUE_TEXT, .placeholder = "SIZE",
     MEMBER(memlimit_bytes), .parse = parse_memlimit, .default_value = "64m",
     .actions = STARTING, .in_serve = true,
     .help = "The cap on the memory that the recording adds; past it, new stacks go to [overflow]."},

    {.name = "signal", .kind = VALUE_TEXT, .placeholder = "N",
     MEMBER(signal), .parse = parse_signal, .default_help = "a free one",
     .actions = STARTING, .in_serve = true,
     .help = "The signal that samples running threads."},

    {.name = "log", .kind = VALUE_PATH, .placeholder = "PATH",
     MEMBER(log), .parse = parse_string, .default_help = "stderr",
     .actions = STARTING,
     .help = "The file that messages are added to."},

    {.name = "reply", .kind = VALUE_PATH, .placeholder = "PATH",
     MEMBER(reply), .parse = parse_string, .default_help = "the log",
     .actions = ALL,
     .help = "Where the answer to this request goes, for jattach and jcmd."},

    {0},
};
/* clang-format on */

_Static_assert(sizeof option_table / sizeof *option_table <= MAX_OPTIONS, "raise MAX_OPTIONS");
_Static_assert(offsetof(struct file_option, pattern) == 0, "LIST needs the string first");

const struct option_spec *option_named(const char *name)
{
    for (const struct option_spec *spec = option_table; spec->name; spec++)
        if (strcmp(name, spec->name) == 0)
            return spec;
    return NULL;
}

const struct option_spec *option_find(const char *name, struct error *err)
{
    const struct option_spec *spec = option_named(name);
    if (spec)
        return spec;
    const char *names[MAX_OPTIONS];
    size_t count = 0;
    for (; option_table[count].name; count++)
        names[count] = option_table[count].name;
    fail(err, "unknown option '%.200s'%s", name, suggest_word(name, names, count, "").text);
    return NULL;
}
