#include "tests/unit/agent/fakes/fake_pauses.h"

struct fake_pauses fake_pauses;

bool jvm_reports_gc_pauses(void)
{
    return fake_pauses.reports_gc;
}

bool jvm_read_safepoints(struct jvm_safepoints *safepoints)
{
    *safepoints = fake_pauses.has_counters ? fake_pauses.counters : (struct jvm_safepoints){0};
    return fake_pauses.has_counters;
}

uint64_t jvm_gc_pause_count(void)
{
    return fake_pauses.gc_count;
}

bool jvm_read_gc_pause(uint64_t number, struct jvm_gc_pause *pause)
{
    *pause = fake_pauses.gc[number % FAKE_GC_PAUSES];
    return fake_pauses.gc_count - number < FAKE_GC_PAUSES;
}

int64_t jvm_open_gc_pause_start_ns(void)
{
    return fake_pauses.open_gc_start_ns;
}

struct jvm_throttling jvm_read_throttling(void)
{
    return fake_pauses.throttling;
}
