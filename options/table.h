/* Every option, described once: for the agent's string, a command's flags, and help. */
#pragma once

#include "options/options.h"

enum option_id {
    OPTION_START = ACTION_START,
    OPTION_STOP = ACTION_STOP,
    OPTION_DUMP = ACTION_DUMP,
    OPTION_STATUS = ACTION_STATUS,
    OPTION_NAME,
    OPTION_FILTER,
    OPTION_SKIP,
    OPTION_INTERVAL,
    OPTION_DURATION,
    OPTION_LOOP,
    OPTION_KEEP,
    OPTION_LAST,
    OPTION_FILE,
    OPTION_FORMAT,
    OPTION_THREADS,
    OPTION_GROUP,
    OPTION_BUSY,
    OPTION_IDLE,
    OPTION_OWNERS,
    OPTION_VIRTUAL,
    OPTION_NATIVE,
    OPTION_DEPTH,
    OPTION_MEMLIMIT,
    OPTION_SIGNAL,
    OPTION_LOG,
    OPTION_REPLY,
    OPTION_COUNT,
};

enum value_kind {
    VALUE_NONE,   /* an action */
    VALUE_SWITCH, /* nothing, on or off */
    VALUE_REGEX,
    VALUE_TIME,
    VALUE_SIZE,
    VALUE_NUMBER,
    VALUE_PATH,
    VALUE_WORD,
};

#define DEFAULT_FILE_STEM "wallprof-%p-%t"
#define ACTION_BIT(action) (1U << (action))

struct option_spec {
    const char *name;
    char short_flag; /* 0 if there is none */
    enum value_kind kind;
    const char *placeholder;   /* for the value in help; NULL if it needs none */
    const char *default_value; /* parsed as a user's would be; NULL if no value says it */
    const char *default_help;  /* then, the default in words; NULL for an action */
    const char *help;
    unsigned actions; /* the ACTION_BIT of each that takes it */
    bool repeats;
};

extern const struct option_spec option_table[OPTION_COUNT]; /* by enum option_id */

/* The option called name. NULL, with the nearest one named in err, if there is none. */
const struct option_spec *option_find(const char *name, struct error *err);
