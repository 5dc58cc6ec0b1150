/* A parsed command line, checked as far as that is possible without a JVM. */
#pragma once

#include <stdio.h>

#include "cli/args/flags.h"
#include "options/options.h"

/* A row for a command's table of flags. The command applies it, and the agent is not told. */
#define SLOWER_THAN_FLAG                                                                                  \
    {                                                                                                     \
        .name = "slower-than", .kind = VALUE_TEXT, .placeholder = "TIME", .default_help = "all time",     \
        .help =                                                                                           \
            "Keep only the requests that took longer, as in 500ms; each from its first tick to its last." \
    }

struct arguments {
    const struct command *command;
    bool wants_help; /* if so, nothing below is set */

    const char *target;    /* the JVM, as a pid or a name; NULL if there is a program */
    char **program;        /* the java command after "--", ended by NULL; NULL if there is none */
    const char **operands; /* the files to read, including those after "--" */
    size_t operand_count;

    int64_t timeout_ns;
    const char *tmpdir;
    bool force;
    int64_t slower_than_ns; /* 0 unless it is given */
    struct flag *flags;     /* all other flags, in the order in which they were given */
    size_t flag_count;

    /* Set by arguments_build_request: */
    char *list; /* the request, in the form that options_parse_list reads */
    size_t list_length;
    struct options options; /* the parsed request; report and diff use only its files */
    FILE *reply;            /* NULL unless --reply is given */
};

/* words[0] is the command's name. Call arguments_clear afterwards, even on failure. */
bool arguments_parse(struct arguments *arguments, const struct command *command, int count, char **words,
                     struct error *err);

/* Turns arguments->flags, which must all be options of the agent, into a request. arguments_parse calls this
 * for a command with sends_request, and `serve` calls it for each HTTP request. */
bool arguments_build_request(struct arguments *arguments, struct error *err);

/* Returns false, with err set, if the reply file could not be written. */
bool arguments_clear(struct arguments *arguments, struct error *err);

/* The next three functions take a flag's long name. */

/* Returns the flag's value, or else the default_value in the command's own tables, or else NULL. */
const char *arguments_value(const struct arguments *arguments, const char *name);

/* Returns one value of a flag that repeats, counting from 0, or NULL after the last. */
const char *arguments_nth(const struct arguments *arguments, const char *name, size_t index);

/* Whether a VALUE_SWITCH is on. */
bool arguments_switch(const struct arguments *arguments, const char *name);

/* Returns the output that "-o -" names, or NULL. */
const struct file_option *arguments_stdout_file(const struct arguments *arguments);
