/* Tracks the collector's pauses through JVMTI's events, and implements the safepoints of jvm/pauses.h. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

void gc_pauses_set_callbacks(jvmtiEventCallbacks *events);

/* If the JVM refuses the events, no pause is seen. */
void gc_pauses_enable(void);
void gc_pauses_disable(void);

/* Any thread may call these two. The total covers the pauses that have ended. */
bool gc_pause_is_active(void);
int64_t gc_pauses_total_ns(void);
