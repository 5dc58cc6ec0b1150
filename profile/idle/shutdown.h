/* Tells whether a thread has started the server, and now waits once, until the server stops. */
#pragma once

#include "profile/idle/callers.h"
#include "profile/idle/waits.h"

bool waits_for_shutdown(const struct callers *callers, enum wait_kind kind);
