/* Follows the collector's pauses through JVMTI's events. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

void gc_pauses_set_callbacks(jvmtiEventCallbacks *events);

/* If the JVM refuses the events, no pause is seen. */
void gc_pauses_follow(void);
void gc_pauses_unfollow(void);

/* Any thread may ask these. The total covers the pauses that have ended. */
bool gc_is_pausing(void);
int64_t gc_pauses_total_ns(void);
