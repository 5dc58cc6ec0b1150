/* Finds virtual threads. Part of jvmti/jvm.h.
 *
 * Virtual threads are not reported to the listener, and there may be millions. So at each tick we pick some
 * at random from the sets in which the JDK tracks them. jvm_walk_remote then reads their frames from the
 * heap. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "jvmti/jvm/locks.h"
#include "jvmti/jvm/stacks.h"
#include "jvmti/jvm/threads.h"

#define JVM_UNNAMED "virtual"

/* ---- These two only read, and any thread may call them. */

/* Whether the application has begun to use virtual threads. */
bool jvm_virtual_in_use(void);

/* The virtual thread's name, or JVM_UNNAMED if the name is empty. The caller frees it. NULL if it cannot be
 * read now. */
char *jvm_virtual_name(const struct jvm_thread *thread);

/* ---- The rest call into the JVM. One thread at a time may call them, but it needs no control lock. */

/* Call it once jvm_virtual_in_use is true. Until jvm_virtual_end, a walk of a carrier returns JVM_CARRYING,
 * and jvm_lock_owner can return a virtual thread. */
bool jvm_virtual_begin(struct error *err);
void jvm_virtual_end(void);

/* False with -Djdk.trackAllThreads=false. Some virtual threads are then seen only while they are mounted. */
bool jvm_virtual_all_tracked(void);

struct jvm_visitor {
    void *context;
    /* weight is 1/p, where p is the chance that the thread had to be picked. mounted means that the thread
     * was found on its carrier, and so was not left to chance. */
    void (*visit)(void *context, struct jvm_thread *thread, double weight, bool mounted);
};

/* Visits all mounted virtual threads, and each of the others with about that chance. random is a seed. */
void jvm_virtual_select(const struct jvm_visitor *visitor, double chance, uint64_t random);

/* ---- Call these two only from a visit, for the thread that is being visited. */

/* Waits for the collector, and then reads the thread's address and carrier again. False if the thread has
 * ended, or has been mounted since it was picked: the visits of carriers account for that time. */
bool jvm_virtual_find_again(struct jvm_thread *thread);

/* Searches the unmounted virtual threads for the owner of the monitor that the thread is entering, so that
 * jvm_lock_owner can then return it. Searches take 2% of the time at most. */
void jvm_virtual_seek_owner(const struct jvm_thread *thread);

/* ---- Whether a waiting virtual thread has run. These call into the JVM too. */

/* Refers weakly to a thread, and remembers how it waited. */
struct jvm_virtual_watch;

enum jvm_motion {
    JVM_MAY_HAVE_RUN,
    JVM_SAME_FRAMES, /* its frames have the same values, as they would after a round of some loops */
    JVM_HAS_NOT_RUN,
    JVM_MOTION_UNREAD, /* the collector is moving objects; ask again later */
};

/* Call it from a visit, right after a walk of the visited thread has filled stack. NULL on failure. */
struct jvm_virtual_watch *jvm_virtual_watch_new(const struct jvm_stack *stack);
void jvm_virtual_watch_free(struct jvm_virtual_watch *watch); /* accepts NULL */

/* Compares the thread with what it was when the watch began, and fills *thread. */
enum jvm_motion jvm_virtual_watch_check(const struct jvm_virtual_watch *watch, struct jvm_thread *thread);

/* ---- Following a virtual thread from one pass to the next. These call into the JVM too. */

struct jvm_virtual_ref;

/* Call it from a visit. NULL if memory is short. */
struct jvm_virtual_ref *jvm_virtual_hold(void);
void jvm_virtual_release(struct jvm_virtual_ref *ref); /* accepts NULL; any attached thread may call it */

/* JVM_NONE if the thread has ended, or if ref is NULL. Otherwise fills *thread, unless that is NULL, and
 * returns JVM_FOUND or JVM_GC_ACTIVE. Without a thread to fill it is much quicker. */
enum jvm_lookup_result jvm_virtual_check(struct jvm_virtual_ref *ref, struct jvm_thread *thread);

/* The serial that the next new thread will get. Serials count up. 0 if it cannot be read. */
int64_t jvm_virtual_next_serial(void);
