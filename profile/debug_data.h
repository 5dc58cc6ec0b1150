/* The time in compiled code that does not say which inlined method is running. */
#pragma once

#include "base/special_frames.h"
#include "profile/profile.h"

/* With these, a JVM has the debug data from its start. */
#define DEBUG_DATA_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"

bool ends_without_debug_data(const struct profile *profile, uint32_t stack);

/* The ticks, other than idle ones, whose stack ends in NO_DEBUG_DATA_FRAME. */
uint64_t ticks_without_debug_data(const struct profile *profile);
