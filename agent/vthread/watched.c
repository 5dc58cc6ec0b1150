#include "agent/vthread/watched.h"

#include "agent/sample/sampler_lock.h"
#include "agent/sample/state_and_idle.h"
#include "base/clock.h"

#define CHECK_PERIOD_NS (500 * NS_PER_MS)

enum {
    MAX_IN_ONE_WAIT = 32,
    RESERVE = 64, /* places that only the first thread in a wait may take */
};

bool watched_threads_want(struct watched_threads *watched, int64_t serial, uint32_t pool,
                          struct thread_snapshot snapshot, bool is_rarely_picked)
{
    if (!is_busy_wait(snapshot))
        return false;
    struct watched_thread *first_alike = NULL;
    size_t alike = 0;
    for (struct watched_thread *other = watched->all; other < watched->all + watched->count; other++) {
        if (other->serial == serial)
            return false;
        if (other->pool == pool && thread_snapshot_equals(other->snapshot, snapshot) && alike++ == 0)
            first_alike = other;
    }
    if (!first_alike)
        return watched->count < MAX_WATCHED_THREADS;
    bool has_room = alike < MAX_IN_ONE_WAIT && watched->count < MAX_WATCHED_THREADS - RESERVE;
    if (!has_room || is_rarely_picked)
        for (struct watched_thread *other = first_alike; other < watched->all + watched->count; other++)
            other->has_others |= other->pool == pool && thread_snapshot_equals(other->snapshot, snapshot);
    return has_room;
}

void watched_threads_add(struct watched_threads *watched, const struct watched_thread *thread)
{
    watched->all[watched->count++] = *thread;
}

const struct watched_thread *watched_threads_find(const struct watched_threads *watched, int64_t serial)
{
    for (size_t i = 0; watched && i < watched->count; i++)
        if (watched->all[i].serial == serial)
            return &watched->all[i];
    return NULL;
}

void watched_threads_remap(struct watched_threads *watched, struct compaction *compaction)
{
    for (struct watched_thread *thread = watched->all; thread < watched->all + watched->count; thread++) {
        compaction_remap_text(compaction, &thread->name);
        compaction_remap_text(compaction, &thread->pool);
        compaction_remap_text(compaction, &thread->snapshot.peer);
        compaction_remap_text(compaction, &thread->progress.lock_type);
        compaction_remap_text(compaction, &thread->progress.owner);
        compaction_remap_stack(compaction, &thread->snapshot.stack);
    }
}

/* For a monitor, the proof is that its owner does not run either. Once the owner has, the thread goes. */
static bool is_in_same_wait(const struct watched_thread *thread, enum jvm_motion motion)
{
    if (thread->progress.first_tick > thread->first_tick)
        return false;
    if (motion == JVM_SAME_FRAMES)
        return thread->frames.differs_each_time || thread->snapshot.contention == CONTENTION_MONITOR;
    return motion != JVM_MAY_HAVE_RUN;
}

static void update_lock(struct watched_thread *thread, const struct jvm_thread *now)
{
    struct jvm_lock lock = {0};
    enum jvm_lookup_result result = JVM_NONE;
    if (thread->snapshot.contention)
        result = jvm_lock_awaited(now, jvm_wait_of(thread->snapshot.contention), &lock);
    if (result == JVM_GC_ACTIVE)
        return;
    thread->lock = lock;
    thread->has_lock = result == JVM_FOUND;
    thread->is_checked = true;
}

static void check_thread(struct watched_threads *watched, struct watched_thread *thread)
{
    struct jvm_virtual_watch *watch = thread->watch;
    struct jvm_thread now;
    enum jvm_motion motion = jvm_virtual_watch_check(watch, &now);
    sampler_lock_acquire();
    bool stays = is_in_same_wait(thread, motion);
    if (!stays) {
        watched->has_left_queue[thread->frames.queue] = true;
        *thread = watched->all[--watched->count];
    } else if (motion == JVM_MOTION_UNREAD) {
        thread->is_checked = false;
    } else {
        update_lock(thread, &now);
    }
    sampler_lock_release();
    if (!stays)
        jvm_virtual_watch_free(watch);
}

void watched_threads_check(struct watched_threads *watched)
{
    int64_t now_ns = monotonic_ns();
    if (now_ns - watched->checked_ns < CHECK_PERIOD_NS)
        return;
    for (size_t i = watched->count; i-- > 0;)
        check_thread(watched, &watched->all[i]);
    sampler_lock_acquire();
    watched->checked_ns = now_ns;
    sampler_lock_release();
}

void watched_threads_clear(struct watched_threads *watched)
{
    while (watched->count > 0)
        jvm_virtual_watch_free(watched->all[--watched->count].watch);
}
