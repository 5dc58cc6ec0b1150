/* Runs the timed pools of java-test/timed/Window.java under the agent. */
#pragma once

#include "tests/jvm/harness/folded.h"
#include "tests/jvm/harness/jvm.h"

/* The agent's options for a window. The names of timed pools begin with "t-". */
#define WINDOW_OPTIONS "filter=^t-,interval=2ms,file=window.collapsed"

/* Begins the window, and ends it after that long times TEST_SCALE. */
struct folded *window_run(struct jvm *jvm, int length_ms);

/* The recording must have started. Until window_end, the stalls and the late ticks are measured. */
void window_begin(struct jvm *jvm);

/* Ends the window, and stops the recording. */
struct folded *window_end(struct jvm *jvm);
