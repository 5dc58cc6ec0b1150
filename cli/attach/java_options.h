/* Reads a JVM's options as its launcher did: from the command line, @files and the environment. This is the
 * source for a JVM that has no hsperfdata file. */
#pragma once

#include "cli/attach/process.h"

struct java_options {
    /* The class, module, jar or source file, for the caller to free; NULL if it is unknown. */
    char *main;
    bool disables_attach;
};

struct java_options java_options_of(const struct process *jvm);
