/* The fake JVM's safepoints and throttling. It reports none until a test sets them. */
#pragma once

#include "jvmti/jvm.h"

enum { FAKE_GC_PAUSES = 8 };

struct fake_pauses {
    bool reports_gc, has_counters;
    struct jvm_safepoints counters;
    struct jvm_gc_pause gc[FAKE_GC_PAUSES];
    uint64_t gc_count;
    int64_t open_gc_start_ns;
    struct jvm_throttling throttling;
};

extern struct fake_pauses fake_pauses;
