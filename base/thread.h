/* The agent's own threads. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/error.h"

/* Starts a joinable thread that takes none of the application's signals. name has 15 bytes at most. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  struct error *err);

/* A condition variable for thread_wait_until. */
void thread_cond_init(pthread_cond_t *cond);

/* Waits for cond or for a monotonic time, which may be INT64_MAX. May return early. */
void thread_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t time_ns);
