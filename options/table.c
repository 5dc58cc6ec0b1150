#include "options/table.h"

#include <string.h>

#include "options/syntax.h"

enum {
    STARTING = ACTION_BIT(ACTION_START),
    WRITING = STARTING | ACTION_BIT(ACTION_STOP) | ACTION_BIT(ACTION_DUMP),
    ALL = WRITING | ACTION_BIT(ACTION_STATUS),
};

/* clang-format off */
const struct option_spec option_table[OPTION_COUNT] = {
    [OPTION_START] = {
        "start", .actions = ACTION_BIT(ACTION_START),
        .help = "Begin a recording; meant when no action is named."},
    [OPTION_STOP] = {
        "stop", .actions = ACTION_BIT(ACTION_STOP),
        .help = "End the recording and write it."},
    [OPTION_DUMP] = {
        "dump", .actions = ACTION_BIT(ACTION_DUMP),
        .help = "Write what has been recorded so far, and go on."},
    [OPTION_STATUS] = {
        "status", .actions = ACTION_BIT(ACTION_STATUS),
        .help = "Report on the recording."},
    [OPTION_NAME] = {
        "name", 0, VALUE_WORD, "WORD", .default_help = DEFAULT_NAME, .actions = ALL,
        .help = "Which recording is meant; those with different names can overlap."},
    [OPTION_FILTER] = {
        "filter", 0, VALUE_REGEX, "REGEX", .default_help = "all threads", .actions = STARTING,
        .help = "Sample the threads whose name it matches, anywhere, as in grep."},
    [OPTION_SKIP] = {
        "skip", 0, VALUE_REGEX, "REGEX", .default_help = "none", .actions = STARTING,
        .help = "Leave out the threads whose name it matches."},
    [OPTION_INTERVAL] = {
        "interval", 'i', VALUE_TIME, "TIME", .default_value = "10ms", .actions = STARTING,
        .help = "The time between samples, with a unit: us, ms, s, m or h."},
    [OPTION_DURATION] = {
        "duration", 'd', VALUE_TIME, "TIME", .default_help = "until stop or exit", .actions = STARTING,
        .help = "Stop and write after this time; a bare number is seconds."},
    [OPTION_LOOP] = {
        "loop", 0, VALUE_TIME, "TIME", .default_help = "off", .actions = STARTING,
        .help = "Write a new file each period; its name needs %t, or %n for the period's number."},
    [OPTION_KEEP] = {
        "keep", 0, VALUE_TIME, "TIME", .default_help = "all", .actions = STARTING,
        .help = "Hold only the latest stretch of this length."},
    [OPTION_LAST] = {
        "last", 0, VALUE_TIME, "TIME", .default_help = "all", .actions = WRITING & ~STARTING,
        .help = "Write only the latest stretch of this length."},
    [OPTION_FILE] = {
        "file", 'o', VALUE_PATH, "PATH", .default_help = DEFAULT_FILE_STEM ".pb.gz", .actions = WRITING,
        .repeats = true,
        .help = "Where the profile goes; %p is the pid and %t the time."},
    [OPTION_FORMAT] = {
        "format", 0, VALUE_WORD, "FORMAT", .default_help = "by the file's ending", .actions = WRITING,
        .help = "Write pprof, collapsed, html or summary, whatever the file is called."},
    [OPTION_THREADS] = {
        "threads", 0, VALUE_SWITCH, .default_value = "off", .actions = STARTING,
        .help = "Keep threads apart instead of grouping them by pool."},
    [OPTION_GROUP] = {
        "group", 0, VALUE_REGEX, "REGEX", .default_help = "the name with its last run of digits as *",
        .actions = STARTING,
        .help = "Its first capture in a thread's name is the name of the pool."},
    [OPTION_BUSY] = {
        "busy", 0, VALUE_SWITCH, .default_value = "off", .actions = WRITING,
        .help = "Leave the stacks of idle time out of the files."},
    [OPTION_IDLE] = {
        "idle", 0, VALUE_REGEX, "REGEX", .default_help = "the built-in rules alone", .actions = STARTING,
        .repeats = true,
        .help = "A thread is idle while it is in a method whose name this matches."},
    [OPTION_OWNERS] = {
        "owners", 0, VALUE_SWITCH, .default_value = "on", .actions = STARTING,
        .help = "Find who holds the lock that a thread waits for, also outside the filter."},
    [OPTION_VIRTUAL] = {
        "virtual", 0, VALUE_SWITCH, .default_value = "on", .actions = STARTING,
        .help = "Follow virtual threads, under their own names, also while they wait."},
    [OPTION_NATIVE] = {
        "native", 0, VALUE_SWITCH, .default_value = "off", .actions = STARTING,
        .help = "Show native frames too, and the threads that are not Java's, such as the collector's."},
    [OPTION_DEPTH] = {
        "depth", 0, VALUE_NUMBER, "N", .default_value = "2048", .actions = STARTING,
        .help = "The frames kept of a stack; one that is cut is marked [truncated]."},
    [OPTION_MEMLIMIT] = {
        "memlimit", 0, VALUE_SIZE, "SIZE", .default_value = "64m", .actions = STARTING,
        .help = "The cap on the memory that the recording adds; past it, new stacks go to [overflow]."},
    [OPTION_SIGNAL] = {
        "signal", 0, VALUE_NUMBER, "N", .default_help = "a free one", .actions = STARTING,
        .help = "The signal that samples running threads."},
    [OPTION_LOG] = {
        "log", 0, VALUE_PATH, "PATH", .default_help = "stderr", .actions = STARTING,
        .help = "The file that messages are added to."},
    [OPTION_REPLY] = {
        "reply", 0, VALUE_PATH, "PATH", .default_help = "the log", .actions = ALL,
        .help = "Where the answer to this request goes, for jattach and jcmd."},
};
/* clang-format on */

const struct option_spec *option_find(const char *name, struct error *err)
{
    const char *names[OPTION_COUNT];
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (strcmp(name, option_table[id].name) == 0)
            return &option_table[id];
        names[id] = option_table[id].name;
    }
    fail(err, "unknown option '%.200s'; the nearest is '%s'", name, nearest_word(name, names, OPTION_COUNT));
    return NULL;
}
