/* Names the locks and threads that hangs refer to. The threads may be virtual or outside the filters. */
#pragma once

#include "agent/sample/label_texts.h"
#include "filter/thread_set.h"
#include "jvmti/jvm.h"

struct hang_namer {
    struct label_texts *texts;
    struct thread_set *threads;
};

/* Ids in the namer's texts. */
struct thread_name {
    uint32_t thread;
    uint32_t pool;
};

/* NO_TEXT for both if the name cannot be read now. An unnamed virtual thread gets its id, as in "virtual
 * #31". */
struct thread_name hang_namer_thread(const struct hang_namer *namer, const struct jvm_thread *thread);

/* The filters that the thread, which has been given that name, matches now. */
filter_bits hang_namer_match(const struct hang_namer *namer, const struct jvm_thread *thread,
                             struct thread_name name);

/* The class of the lock, or NO_TEXT. */
uint32_t hang_namer_lock_type(const struct hang_namer *namer, const struct jvm_lock *lock);
