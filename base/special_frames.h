/* The names of frames that wallprof makes up and that more than one folder must recognise. Profiles store
 * them, so they never change. */
#pragma once

/* A leaf: the thread ran the compiled code of the frame below, or of any method that was inlined into it. */
#define NO_DEBUG_DATA_FRAME "[no debug data]"

/* A whole stack, or a pool, that replaces those that did not fit the memory limit. */
#define OVERFLOW_NAME "[overflow]"

/* The root of a stack whose outer frames were cut off. */
#define TRUNCATED_FRAME "[truncated]"

/* The whole stack of a thread that has no Java frames. It counts as idle. */
#define NO_JAVA_FRAMES_FRAME "[no Java frames]"

/* Begins the root frame of a stack that could not be read, as in "[unknown: during GC]". */
#define UNKNOWN_FRAME_PREFIX "[unknown"
