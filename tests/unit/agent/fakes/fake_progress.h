/* jvmti/jvm/progress.h for the fake JVM, which has no executors. */
#pragma once

#include "tests/unit/agent/fakes/fake_jvm.h"

/* This thread's CPU clock moves with each read. The others have no clock, and so are never stuck. */
extern _Atomic int fake_running_thread;
