/* A recording of all threads with all labels and triggers, which writes a file each second and deletes the
 * old ones. It runs beside the random recordings, so that each round has every feature. */
#pragma once

#include "tests/jvm/harness/jvm.h"

#define ALL_TRIGGERS \
    "trigger=spike,trigger=deadlock,trigger=stuck:5s,trigger=saturated:2s,trigger=slower-than:100ms"

void always_on_start(struct jvm *jvm);

/* Judges all that it has kept, and the files that are left. */
void always_on_stop(struct jvm *jvm);
