/* A coagent is another tool that runs in a round's JVM or around it, such as JFR or a debugger. */
#pragma once

#include "tests/jvm/harness/jvm.h"

struct coagent {
    const char *name;
    void (*prepare)(struct launch *launch); /* each may be NULL */
    void (*begin)(struct jvm *jvm);
    void (*end)(struct jvm *jvm); /* checks that the coagent has done its own work */
    bool has_few_files;           /* too few for servers and their jars */
    bool slows_passes;            /* a round may then have only a few sampling passes */
};

/* Consecutive indexes go through all coagents. async-profiler is among them if SOAK_PEER names its library.
 */
const struct coagent *coagent_at(uint64_t index);
