/* The names of frames that wallprof makes up and that more than one folder must recognise. Profiles store
 * them, so they never change. */
#pragma once

/* A leaf: the thread ran the compiled code of the frame below, or of any method that was inlined into it. */
#define NO_DEBUG_DATA_FRAME "[no debug data]"
