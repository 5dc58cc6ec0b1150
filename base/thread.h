/* The agent's own threads. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/error.h"

/* Starts a joinable thread that takes none of the application's signals. name has 15 bytes at most. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  struct error *err);

/* For a thread that samples. */
void thread_ask_to_wake_on_time(void);

/* A condition variable that starts as 0. glibc's makes a futex wake call after each timeout, which takes
 * the kernel 200 us in a process with 10,000 waiting threads. */
struct futex_cond {
    _Atomic uint32_t rings;
};

/* Gives up mutex until a ring or a monotonic time, which may be INT64_MAX. May return early. */
void futex_cond_wait_until(struct futex_cond *bell, pthread_mutex_t *mutex, int64_t time_ns);

/* Wakes all who wait. Call with their mutex held. */
void futex_cond_broadcast(struct futex_cond *bell);

/* A lock that goes round in the order of asking, since a thread that is always late would keep a mutex to
 * itself. */
struct ticket_lock {
    pthread_mutex_t mutex;
    struct futex_cond given;
    uint64_t next_ticket;
    uint64_t served_ticket;
};

#define TICKET_LOCK_INITIALIZER            \
    {                                      \
        .mutex = PTHREAD_MUTEX_INITIALIZER \
    }

void ticket_lock_acquire(struct ticket_lock *lock);
void ticket_lock_release(struct ticket_lock *lock);
