/* Tells whether a frame is a loop that lasts as long as its thread, or as its endless task. */
#pragma once

#include "profile/idle/callers.h"
#include "profile/idle/waits.h"

/* kind is that of the wait that the loop leads to. The less a wait says by itself, the more we ask of the
 * loop. */
bool is_permanent_loop(const struct callers *callers, size_t index, enum wait_kind kind);

bool is_main_thread(const struct callers *callers);
