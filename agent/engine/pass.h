/* What an engine does at each tick, and where its batches go. Only for engine.c. */
#pragma once

#include "agent/engine/state.h"
#include "agent/sample/timer_thread.h"

/* The sink that passes each call on to all attached aggregators. */
struct batch_sink engine_sink(struct engine *engine);

/* The task of the thread "wallprof-ticker", which calls engine_run_pass at each tick. That thread makes no
 * JNI or JVMTI call, so a GC pause does not hold it up. */
struct timer_task engine_timer_task(struct engine *engine);

/* Applies the changes of threads, samples the platform threads if a tick is due, and compacts the tables if
 * they need it. Call it under the sampler lock. */
void engine_run_pass(struct engine *engine);

/* Drops the stacks that no thread is in. Call it under the sampler lock. */
void engine_compact_stacks(struct engine *engine);

/* Adds the deadlocks and stuck threads that are there now. is_final is as in struct hang_report. */
void engine_report_hangs(const struct engine *engine, struct aggregator *aggregator, bool is_final);
