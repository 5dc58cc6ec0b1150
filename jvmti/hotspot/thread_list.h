/* The JVM's own list of its Java threads, read while it changes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* After vm_structs_open. False if something is missing. */
bool thread_list_init(struct error *err);

/* The id of the first thread that passes the test, or 0. While threads start and end, one may be missed, and
 * the test may get an id that is nobody's. */
uintptr_t thread_list_find(bool (*test)(uintptr_t id, const void *context), const void *context);
