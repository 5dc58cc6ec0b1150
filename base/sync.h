/* A condition variable and a fair lock, both built on futexes. Neither is signal-safe. */
#pragma once

#include <pthread.h>
#include <stdint.h>

/* A condition variable. A zeroed one is ready for use. We avoid pthread_cond_t because glibc makes a futex
 * wake call after each timeout, which takes the kernel 200 us in a process with 10,000 waiting threads. */
struct futex_cond {
    _Atomic uint32_t broadcasts;
};

/* Releases mutex, waits for a broadcast or until the monotonic time time_ns, and locks mutex again. Pass
 * INT64_MAX for no timeout. May return early, so check the condition in a loop. */
void futex_cond_wait_until(struct futex_cond *cond, pthread_mutex_t *mutex, int64_t time_ns);

/* Wakes all waiters. Call it with their mutex held. */
void futex_cond_broadcast(struct futex_cond *cond);

/* A FIFO lock. With a plain mutex, a thread that is always behind schedule would take the lock again at once
 * and starve the others. */
struct ticket_lock {
    pthread_mutex_t mutex;
    struct futex_cond released;
    uint64_t next_ticket;
    uint64_t served_ticket;
};

#define TICKET_LOCK_INITIALIZER            \
    {                                      \
        .mutex = PTHREAD_MUTEX_INITIALIZER \
    }

void ticket_lock_acquire(struct ticket_lock *lock);
void ticket_lock_release(struct ticket_lock *lock);
