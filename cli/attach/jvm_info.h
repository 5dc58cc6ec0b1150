/* A JVM's Java version and main class. They come from its hsperfdata file if it has one, and otherwise from
 * its command line and its JDK's files. */
#pragma once

#include "cli/attach/process.h"

struct jvm_info {
    char *version; /* "17.0.15", or "?"; all three strings are safe to print */
    char *main;    /* the class, module, jar or source file; NULL if it cannot be known */
    char *program; /* "java", or the program that embeds the JVM */
    bool refuses_attach;
};

struct jvm_info jvm_info_of(const struct process *jvm);
void jvm_info_clear(struct jvm_info *info);

/* Whether name is the main class, with or without its package, or the jar, with or without its folder and
 * ending. If the main class is unknown, the name of a program that embeds the JVM matches instead. */
bool jvm_info_has_name(const struct jvm_info *info, const char *name);

bool is_jdk8(const struct process *jvm);
