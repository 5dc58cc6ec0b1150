/* Runs the timed pools of java-test/Shift.java under the agent. */
#pragma once

#include "tests/jvm/harness/folded.h"
#include "tests/jvm/harness/jvm.h"

/* The agent's options for a shift. The names of timed pools begin with "t-". */
#define SHIFT_OPTIONS "filter=^t-,interval=2ms,file=shift.collapsed"

/* Begins the shift, and ends it after that long times TEST_SCALE. */
struct folded *shift_run(struct jvm *jvm, int length_ms);

/* Ends a shift that has begun, and stops the recording. */
struct folded *shift_end(struct jvm *jvm);
