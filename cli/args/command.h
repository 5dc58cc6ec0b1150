/* The subcommands, each described once. */
#pragma once

#include "options/table.h"

struct arguments;

struct command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *details;                     /* paragraphs and examples for its --help */
    int (*run)(struct arguments *arguments); /* returns the exit code */
    bool (*takes)(enum option_id id);        /* NULL for all the options of its action */
    enum action action;
    bool needs_jvm;
    bool launches;    /* takes a java command in place of a JVM */
    bool writes_here; /* its files are written by the command, not by the JVM */

    /* A command with flags of its own makes no request of its command line, and takes any number of operands:
     * see arguments.h. With needs_jvm it takes one JVM, --timeout and --tmpdir instead. Each table is ended
     * by a flag without a name. */
    const struct option_spec *flags;
    const struct option_spec *shared_flags; /* more, which other commands have too; may be NULL */
};

extern const struct command *const commands[]; /* ended by NULL */

/* Each is in a file of its own. */
extern const struct command report_command, diff_command, serve_command;

bool command_takes(const struct command *command, enum option_id id);

int run_list(struct arguments *arguments);
int run_threads(struct arguments *arguments);
int run_record(struct arguments *arguments);
int run_launch(struct arguments *arguments);
int run_request(struct arguments *arguments); /* start, status, dump and stop */

#define RECORD_DURATION "30s" /* of a running JVM, unless one is given */
