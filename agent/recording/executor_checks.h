/* Looks at the executors of a recording's busy pools, since stacks do not show whether tasks are waiting. */
#pragma once

#include "agent/recording/recording.h"

/* Runs read(context), which calls into the JVM. */
typedef void jvm_caller(void (*read)(void *context), void *context);

/* Call it at each poll. It checks several times in a recording's first second, and then once a second. */
void recording_check_executors(struct recording *recording, jvm_caller *call_jvm);
