/* A command line, checked as far as it can be without a JVM. */
#pragma once

#include <stdio.h>

#include "cli/commands.h"

struct arguments {
    const struct command *command;
    bool wants_help;    /* then nothing below is set */
    const char *target; /* a pid or a name; NULL if there is a program */
    char **program;     /* what follows "--", ended by NULL; or NULL */
    int64_t timeout_ns;
    const char *tmpdir;
    FILE *reply; /* NULL unless --reply is given */
    char *list;  /* the request, for options_parse_list */
    size_t list_length;
    struct options options; /* the same, parsed */
    bool named_files;       /* otherwise a command that writes here has the default file */
    int stdout_file;        /* which of the files is stdout, or -1 */
};

/* words[0] is the command's name. Whatever the outcome, clear arguments afterwards. */
bool arguments_parse(struct arguments *arguments, const struct command *command, int count, char **words,
                     struct error *err);

/* False, with err set, if the reply file could not be written. */
bool arguments_clear(struct arguments *arguments, struct error *err);
