/* A command line, checked as far as it can be without a JVM. */
#pragma once

#include <stdio.h>

#include "cli/args/flags.h"

struct arguments {
    const struct command *command;
    bool wants_help;    /* then nothing below is set */
    const char *target; /* a pid or a name; NULL if there is a program */
    char **program;     /* what follows "--", ended by NULL; or NULL */
    int64_t timeout_ns;
    const char *tmpdir;
    bool force;
    FILE *reply; /* NULL unless --reply is given */
    char *list;  /* the request, for options_parse_list */
    size_t list_length;
    struct options options; /* the same, parsed */
    bool named_files;       /* otherwise a command that writes here has the default file */
    int stdout_file;        /* which of the files is stdout, or -1 */

    /* For a command with flags of its own, in place of the request. */
    struct flag *flags; /* as given, in order; one that does not repeat is there once at most */
    size_t flag_count;
    const char **operands; /* with those after "--"; none if the command needs a JVM */
    size_t operand_count;
};

/* These three are for a command with flags of its own, and take a flag's long name. */

/* Its value, or its default_value, or NULL. */
const char *arguments_value(const struct arguments *arguments, const char *name);

/* The value of a flag that repeats, counted from 0. NULL past the last. */
const char *arguments_nth(const struct arguments *arguments, const char *name, size_t index);

/* Whether a VALUE_SWITCH is on. */
bool arguments_switch(const struct arguments *arguments, const char *name);

/* words[0] is the command's name. Whatever the outcome, clear arguments afterwards. */
bool arguments_parse(struct arguments *arguments, const struct command *command, int count, char **words,
                     struct error *err);

/* False, with err set, if the reply file could not be written. */
bool arguments_clear(struct arguments *arguments, struct error *err);
