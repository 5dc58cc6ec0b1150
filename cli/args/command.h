/* The description of a subcommand. cli/commands.c lists all of them. */
#pragma once

#include "options/table.h"

#define RECORD_DURATION "30s" /* how long a running JVM is recorded, unless -d is given */

/* Which of the agent's options a command takes as flags. */
enum agent_options {
    TAKES_NO_OPTIONS,
    TAKES_ACTION_OPTIONS,  /* all that its action takes */
    TAKES_THREADS_OPTIONS, /* the rows of option_table that are marked in_threads */
    TAKES_SERVE_OPTIONS,   /* the rows that are marked in_serve */
    TAKES_TOP_OPTIONS,     /* the same, but for format */
};

struct arguments;

struct command {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary;
    const char *details;                     /* paragraphs and examples for --help */
    int (*run)(struct arguments *arguments); /* returns the exit code */

    enum action action; /* of its requests to the agent */
    enum agent_options agent_options;
    bool sends_request; /* the command line is one request to the agent */
    bool needs_jvm;     /* it takes one JVM as its operand, and --timeout, --tmpdir and --force */
    bool reads_files;   /* it takes any number of files as operands */
    bool launches;      /* it takes a java command in place of a JVM */
    bool writes_here;   /* the command writes the profile, not the JVM */

    /* Flags that are not the agent's. Each table may be NULL, and is ended by a row without a name. */
    const struct option_spec *flags;
    const struct option_spec *shared_flags; /* a table that other commands use too */
};

/* The flags of every command that needs a JVM, and --help, which all commands have. */
enum common_flag { FLAG_TIMEOUT, FLAG_TMPDIR, FLAG_FORCE, FLAG_HELP, COMMON_FLAG_COUNT };

extern const struct option_spec common_flags[COMMON_FLAG_COUNT];

enum { MAX_FLAGS = 128 }; /* of one command */

/* Fills specs with all the flags that the command takes, in the order of --help. Returns their number. */
size_t command_list_flags(const struct command *command, const struct option_spec *specs[MAX_FLAGS]);

/* Whether spec is a row of option_table, and not a flag of the command's own. */
bool is_agent_option(const struct option_spec *spec);
