/* The agent's own threads that are attached to the JVM. They are not reported to the listener. */
#pragma once

#include "jvmti/jvm.h"

/* Compares the tid, or the id if the tid is 0. Any thread may call it. */
bool is_agent_thread(const struct jvm_thread *thread);
