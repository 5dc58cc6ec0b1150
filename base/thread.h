/* Starts and tunes the agent's own threads. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/error.h"

/* Starts a joinable thread that receives none of the application's signals. name has 15 bytes at most. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  struct error *err);

/* Asks the kernel to wake the calling thread punctually. Call it in each thread that takes samples. */
void thread_ask_to_wake_on_time(void);

/* Keeps the CPU for that long. For waits of a few microseconds, which a sleep would overshoot. */
void thread_spin(int64_t time_ns);
