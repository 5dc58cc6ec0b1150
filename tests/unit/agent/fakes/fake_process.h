/* The part of the fake JVM that agent/entry.c and agent/control/ need: start-up, exit and periodic work. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The next call of jvm_init fails and clears this. */
extern _Atomic bool fake_refuses_init;

/* How long each call of jvm_poll and jvm_requests_poll takes. */
extern _Atomic int64_t fake_poll_ns;

/* Whether the agent has asked for JVMTI. */
bool fake_is_connected(void);

/* Send the events VMInit and VMDeath to the agent. */
void fake_send_started(void);
void fake_send_exiting(void);

/* Makes jvm_is_halting true, and waits until a thread is blocked in jvm_poll for good. */
void fake_halt(void);

/* What jvm_print_thread_names prints, including the last NUL. */
#define FAKE_THREAD_NAMES "main\0worker-1"
