/* Finds the objects that a thread has in its frames, without stopping the thread. The thread may
 * move meanwhile, so the caller must check what it gets. Uses static buffers: hold the sampler lock. */
#pragma once

#include "jvmti/jvm.h"

/* Looks for one local variable of certain methods. */
struct local_search {
    /* The index of the variable in a Method that is in a call at bci, or -1 for any other method. */
    int (*index_in)(uintptr_t method, uint32_t bci);
    void (*found)(void *context, uintptr_t object);
    void *context;
};

/* Searches the frames nearest the leaf of a platform thread that is blocked. */
void frame_objects_search_top(uintptr_t id, const struct local_search *search);

/* Of the few frames nearest the leaf of a platform thread that is blocked. 0 if they cannot be read. */
uint64_t hash_of_top_frames(uintptr_t id);

/* Searches all frames. In a thread that runs Java code it misses the running frame, and may find frames that
 * have just returned. Of a virtual thread that runs, it has only the frames that are still in the heap. */
void frame_objects_search(const struct jvm_thread *thread, const struct local_search *search);

/* Visits each word of the stack that could be a reference, with the Klass that it would then have. Many of
 * them are left over from earlier calls, or are no references at all. The Klass may be any number. For a
 * virtual thread it visits only the local variables, since other threads have left words on its carrier's
 * stack. */
void frame_objects_guess(const struct jvm_thread *thread,
                         void (*visit)(void *context, uintptr_t object, uintptr_t type), void *context);

/* Whether a platform thread is blocked, and none of its local variables refers to the object. */
bool frame_objects_exclude(const struct jvm_thread *thread, uintptr_t object);

/* Lists what the objects refer to that escape analysis has removed from a blocked thread's frames. Returns
 * the number of entries, some of which may be 0. */
size_t frame_objects_of_removed(const struct jvm_thread *thread, uintptr_t *objects, size_t capacity);
