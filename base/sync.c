#include "base/sync.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

void futex_cond_wait_until(struct futex_cond *cond, pthread_mutex_t *mutex, int64_t time_ns)
{
    struct timespec time = timespec_of(time_ns);
    uint32_t seen = cond->broadcasts;
    pthread_mutex_unlock(mutex);
    syscall(SYS_futex, &cond->broadcasts, FUTEX_WAIT_BITSET_PRIVATE, seen, &time, NULL,
            FUTEX_BITSET_MATCH_ANY);
    pthread_mutex_lock(mutex);
}

void futex_cond_broadcast(struct futex_cond *cond)
{
    cond->broadcasts++;
    syscall(SYS_futex, &cond->broadcasts, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void ticket_lock_acquire(struct ticket_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    uint64_t ticket = lock->next_ticket++;
    while (lock->served_ticket != ticket)
        futex_cond_wait_until(&lock->released, &lock->mutex, INT64_MAX);
    pthread_mutex_unlock(&lock->mutex);
}

void ticket_lock_release(struct ticket_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    lock->served_ticket++;
    if (lock->served_ticket != lock->next_ticket)
        futex_cond_broadcast(&lock->released);
    pthread_mutex_unlock(&lock->mutex);
}
