/* The subcommands, each described once. */
#pragma once

#include "agent/option_table.h"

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
};

extern const struct command commands[]; /* ended by one without a name */

bool command_takes(const struct command *command, enum option_id id);

int run_list(struct arguments *arguments);
int run_threads(struct arguments *arguments);
int run_record(struct arguments *arguments);
int run_launch(struct arguments *arguments);
int run_request(struct arguments *arguments); /* start, status, dump and stop */

#define RECORD_DURATION "30s" /* of a running JVM, unless one is given */
