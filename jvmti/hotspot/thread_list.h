/* The JVM's own list of its Java threads, read while it changes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Call after vm_structs_open. False if something is missing, which err then names. */
bool thread_list_init(struct error *err);

typedef bool thread_test(uintptr_t id, const void *context);

/* The id of the first thread that passes the test, or 0. While threads start and end, a thread may be missed,
 * and the test may get an id that belongs to no thread. */
uintptr_t thread_list_find(thread_test *test, const void *context);
