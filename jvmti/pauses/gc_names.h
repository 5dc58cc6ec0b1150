/* Names a GC pause by its kind and its cause, as in "young GC (Allocation Failure)". JVMTI tells neither, so
 * they come from HotSpot's performance counters. Without those, the name is "GC". */
#pragma once

#include "jvmti/jvm/pauses.h"

/* Call it while the events of collections are off. */
void gc_names_prepare(void);

/* Call it in each GarbageCollectionFinish event. */
void gc_name_latest(char name[GC_NAME_BYTES]);
