/* The agent's threads that are attached to the JVM. No listener hears of them. */
#pragma once

#include "jvmti/jvm.h"

/* Goes by the tid, or by the id if the tid is 0. Any thread may ask. */
bool is_agent_thread(const struct jvm_thread *thread);
