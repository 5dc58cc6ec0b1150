/* Finds the method that holds the monitor which a walk looks for; see jvm_stack.monitor. Call one of these
 * just after a frame has been added. A method is named only if its frame refers to the monitor's very object,
 * so a frame that cannot be read gives no answer, and never a wrong one. Signal-safe. */
#pragma once

#include "jvmti/unwind/frames.h"

void find_monitor_in_interpreted(struct walk *walk, uintptr_t fp);

/* at has the registers of a frame that is in a call. */
void find_monitor_in_compiled(struct walk *walk, const struct unwind_regs *at);
