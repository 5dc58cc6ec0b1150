/* The table of the agent's options. Parsing, defaults, freeing, the sharing of samplers, the command's flags,
 * --help, the manual page and the bash completion all follow from it. */
#pragma once

#include "options/members.h"

/* How a value is written. */
enum value_kind {
    VALUE_NONE,   /* an action, or a flag of the command that takes no value */
    VALUE_SWITCH, /* "on", "off", or no value, which means on */
    VALUE_REGEX,  /* commas inside brackets belong to the value */
    VALUE_PATH,   /* the command makes the path absolute before it sends it to the JVM */
    VALUE_TEXT,
};

/* Where struct options stores an option. table.c fills this in with the macros MEMBER and LIST. */
struct option_member {
    size_t offset;
    size_t size;         /* of the member, or of one element of a list */
    bool owns_string;    /* the member, or each element, begins with a char * that options_clear frees */
    size_t capacity;     /* of a list; 0 for any other member */
    size_t count_offset; /* of the size_t that counts a list's elements */
};

#define DEFAULT_FILE_STEM "wallprof-%p-%t"
/* For the option top, and the same flag of report and diff. */
#define TOP_HELP "List up to this many pools and causes in a summary, and sum the others."
#define TOP_DEFAULT_HELP "one screen of text; in JSON, all pools and 100 causes"

/* Likewise for app. */
#define APP_HELP "The application is the methods whose full name this matches; a cause names the deepest."
#define APP_DEFAULT_HELP "worked out from the stacks"

#define FOCUS_HELP "Keep only the stacks with a frame that it matches; pools keep their true size."
#define IGNORE_HELP "Leave out the stacks with a frame that it matches."

#define ACTION_BIT(action) (1U << (action))

/* An option of the agent. The command describes its own flags with the first group of fields. */
struct option_spec {
    const char *name;
    char short_flag; /* 0 if there is none */
    bool repeats;
    enum value_kind kind;
    const char *placeholder;   /* stands for the value in help; NULL if the option needs no value */
    const char *default_value; /* parsed like a user's value; NULL if no value expresses the default */
    const char *default_help;  /* the default in words, if default_value is NULL */
    const char *help;

    struct option_member member;
    bool (*parse)(const char *name, const char *value, void *member, struct error *err); /* see values.h */
    unsigned actions;       /* the ACTION_BIT of each action that takes the option */
    bool needs_own_sampler; /* recordings that differ in this option cannot share a sampler */
    bool in_serve;          /* `wallprof serve` takes it: it says what to record, not when or where to */
    bool in_threads;        /* `wallprof threads` takes it */
};

enum { MAX_OPTIONS = 64 };

/* Ended by a row without a name. The first rows are the actions, indexed by enum action. */
extern const struct option_spec option_table[];

/* Returns the row of that name, or NULL. */
const struct option_spec *option_named(const char *name);

/* Like option_named, for a name that the user typed. If there is no such row, err suggests the nearest name.
 */
const struct option_spec *option_find(const char *name, struct error *err);
