/* The figures of the JVM (see figures.h) that tell when all of it stood still. Files store these texts, so
 * they never change. */
#pragma once

/* The pauses: their count, total and longest. The detail is one of the two below, or else names a GC. */
#define FIGURE_PAUSES "pause_ns"
#define PAUSE_OTHER "other safepoints"
#define PAUSE_SLOW_SYNC "waiting for threads to reach a safepoint"

/* The sum is the time in which pauses would have been seen. The detail is one of the two below. */
#define FIGURE_PAUSES_WATCHED "pauses_watched_ns"
#define WATCHED_ALL "all"
#define WATCHED_GC_ONLY "gc"

/* The count is the periods of the container's CPU quota, and the sum those in which it was throttled. The
 * maximum is the limit at such a time, in thousandths of a CPU. */
#define FIGURE_THROTTLED_PERIODS "throttled_periods"

/* The sum is the time for which the container was throttled, added over the CPUs. */
#define FIGURE_THROTTLED_TIME "throttled_ns"
