/* Answers `wallprof threads`, which needs no recording and no lock. */
#pragma once

#include "agent/control/request.h"

/* Sends the command a file with the names of all threads, and then the answer. Calls into the JVM. */
bool thread_names_send(struct control_request *request, void *java_vm);
