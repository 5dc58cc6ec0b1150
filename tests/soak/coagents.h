/* What else is in the JVM of a round, or around it. */
#pragma once

#include "tests/jvm/harness/jvm.h"

struct coagent {
    const char *name;
    void (*prepare)(struct launch *launch); /* each may be NULL */
    void (*begin)(struct jvm *jvm);
    void (*end)(struct jvm *jvm); /* checks that it has done its own work */
    bool slows_passes;            /* so that a round may have only a handful */
};

/* Takes turns at all of them. async-profiler is among them if SOAK_PEER names its library. */
const struct coagent *coagent_at(uint64_t index);
