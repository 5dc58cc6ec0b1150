/* Tells what another thread is doing. For the thread that calls jvm_walk_remote. */
#pragma once

#include "jvmti/jvm.h"

/* For a thread that the kernel has just called blocked. */
enum jvm_activity activity_when_blocked(uintptr_t id);
