#include "tests/unit/agent/fakes/fake_jvm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/oom.h"

struct fake_thread fake_threads[FAKE_THREADS];
struct fake_lock fake_locks[FAKE_LOCKS];
_Atomic int64_t fake_owner_lookup_ns;
_Atomic bool fake_hides_names;
struct jvm_cpu_times fake_cpu_times;
_Atomic uint64_t fake_frames_named;
_Atomic uint64_t fake_anchor_checks;
_Atomic uint64_t fake_kernel_reads;
_Atomic uint64_t fake_fingerprint_checks;
_Atomic int64_t fake_fingerprint_check_ns;

void (*fake_before_read)(void);

void fake_begin_read(void)
{
    if (fake_before_read)
        fake_before_read();
}

void sleep_ns(int64_t ns)
{
    struct timespec length = timespec_of(ns);
    if (ns > 0)
        nanosleep(&length, NULL);
}

void fake_move(int thread, int place)
{
    fake_threads[thread].place = place;
    fake_threads[thread].anchor = place;
}

bool jvm_has_ended(const struct jvm_thread *thread)
{
    (void)thread;
    return false;
}

bool jvm_can_walk_stacks(void)
{
    return true;
}

static enum jvm_walk_result one_frame(struct jvm_stack *stack, int place, bool in_java)
{
    stack->frames[0] = (struct jvm_frame){.code = (uintptr_t)place};
    *stack = (struct jvm_stack){
        .frames = stack->frames, .capacity = stack->capacity, .count = 1, .running = in_java};
    return JVM_STACK;
}

enum jvm_walk_result jvm_walk_remote(struct jvm_thread *thread, const struct jvm_fingerprint *earlier,
                                     struct jvm_stack *stack, struct jvm_fingerprint *fingerprint)
{
    (void)earlier;
    fake_begin_read();
    struct fake_thread *fake = &fake_threads[thread->id];
    if (fake->failing_walks > 0) {
        fake->failing_walks--;
        return JVM_MOVED;
    }
    if (fake->in_java)
        return JVM_RUNNING;
    int place = fake->place;
    *fingerprint = (struct jvm_fingerprint){
        .words = fingerprint->words, .hash = (uint64_t)place, .anchor.sp = (uintptr_t)fake->anchor};
    one_frame(stack, place, false);
    stack->activity = fake->activity;
    return JVM_STACK;
}

enum jvm_walk_result jvm_walk_in_handler(const struct jvm_thread *thread, void *ucontext,
                                         struct jvm_stack *stack)
{
    (void)ucontext;
    struct fake_thread *fake = &fake_threads[thread->id];
    while (fake->stalls)
        fake->stalled = true;
    int found = fake->signal_finds;
    return found ? one_frame(stack, abs(found), found > 0) : one_frame(stack, fake->place, fake->in_java);
}

enum jvm_activity jvm_activity(struct jvm_thread *thread)
{
    if (fake_threads[thread->id].moves_on_read)
        fake_move((int)thread->id, fake_threads[thread->id].moves_on_read);
    return fake_threads[thread->id].activity;
}

bool jvm_is_runnable(const struct jvm_thread *thread)
{
    (void)thread;
    return true;
}

bool jvm_cpu_times(pid_t tid, struct jvm_cpu_times *times)
{
    (void)tid;
    fake_kernel_reads++;
    *times = fake_cpu_times;
    return times->ran_ns > 0;
}

enum jvm_lookup_result jvm_lock_awaited(const struct jvm_thread *thread, enum jvm_wait wait,
                                        struct jvm_lock *lock)
{
    if (fake_threads[thread->id].moves_on_lock_read)
        fake_move((int)thread->id, fake_threads[thread->id].moves_on_lock_read);
    *lock = (struct jvm_lock){.address = (uintptr_t)fake_threads[thread->id].lock,
                              .is_monitor = wait == JVM_WAIT_MONITOR};
    if (!lock->address)
        return JVM_NONE;
    if (fake_locks[lock->address].is_task)
        lock->kind = JVM_LOCK_TASK;
    return fake_locks[lock->address].hidden ? JVM_GC_ACTIVE : JVM_FOUND;
}

enum jvm_lookup_result jvm_lock_owner(struct jvm_lock *lock, struct jvm_thread *owner)
{
    sleep_ns(fake_owner_lookup_ns);
    lock->ownership.is_skipped = fake_locks[lock->address].is_skipped;
    lock->ownership.is_searched = fake_locks[lock->address].is_task;
    if (fake_locks[lock->address].hides_owner)
        return JVM_GC_ACTIVE;
    owner->id = (uintptr_t)fake_locks[lock->address].owner;
    owner->tid = (pid_t)syscall(SYS_gettid);
    owner->virtual.serial = fake_locks[lock->address].is_virtual;
    return owner->id ? JVM_FOUND : JVM_NONE;
}

bool jvm_lock_is_held_by(const struct jvm_lock *lock, const struct jvm_thread *thread)
{
    struct fake_lock *fake = &fake_locks[lock->address];
    if (fake->checks_held > 0 && --fake->checks_held == 0)
        fake->owner = 0;
    return (uintptr_t)fake->owner == thread->id;
}

char *jvm_virtual_name(const struct jvm_thread *thread)
{
    (void)thread;
    return fake_hides_names ? NULL : oom_check(strdup(JVM_UNNAMED));
}

const char *jvm_unreadable_waits(void)
{
    return NULL;
}

char *jvm_lock_type(const struct jvm_lock *lock)
{
    return strdup((char[]){'L', (char)('0' + lock->address), 0});
}

void jvm_anchor_prefetch(uintptr_t id)
{
    (void)id;
}

static bool has_anchor(uintptr_t id, const struct jvm_frame_anchor *anchor)
{
    return !fake_threads[id].in_java && anchor->sp == (uintptr_t)fake_threads[id].anchor;
}

bool jvm_anchor_unchanged(uintptr_t id, const struct jvm_frame_anchor *anchor)
{
    fake_anchor_checks++;
    return has_anchor(id, anchor);
}

bool jvm_runs_java(uintptr_t id)
{
    fake_begin_read();
    bool in_java = fake_threads[id].in_java;
    if (fake_threads[id].crosses)
        fake_threads[id].in_java = !in_java;
    return in_java;
}

void jvm_fingerprint_prefetch(const struct jvm_fingerprint *fingerprint)
{
    (void)fingerprint;
}

bool jvm_fingerprint_unchanged(const struct jvm_thread *thread, const struct jvm_fingerprint *fingerprint)
{
    uintptr_t id = thread->id;
    fake_begin_read();
    fake_fingerprint_checks++;
    sleep_ns(fake_fingerprint_check_ns);
    return has_anchor(id, &fingerprint->anchor) && fingerprint->hash == (uint64_t)fake_threads[id].place;
}

bool jvm_check_fault_handlers(void)
{
    return true;
}

void jvm_update_libraries(void)
{
}

void jvm_list_libraries(bool for_native_frames)
{
    (void)for_native_frames;
}

void jvm_forget_libraries(void)
{
}

uint32_t jvm_code_epoch(void)
{
    return 0;
}

enum jvm_walk_result jvm_describe_frame(const struct jvm_frame *frame, struct jvm_frame_infos *infos)
{
    char name[32];
    fake_frames_named++;
    if ((int)frame->code == FAKE_LEAVES_JETTY) {
        infos->count = 2;
        infos->call[0] = (struct jvm_frame_info){.method = strdup("a.fillInterested"), .file = strdup("")};
        infos->call[1] = (struct jvm_frame_info){
            .method = strdup("org.eclipse.jetty.server.HttpConnection.onFillable"), .file = strdup("")};
        return JVM_STACK;
    }
    snprintf(name, sizeof name, "m%d", (int)frame->code);
    infos->call[0] =
        (struct jvm_frame_info){.method = strdup(name), .file = strdup(""), .site.method = frame->code};
    infos->count = 1;
    return infos->call[0].method && infos->call[0].file ? JVM_STACK : JVM_NO_MEMORY;
}

struct call_context jvm_call_context(const struct jvm_call_site *site)
{
    (void)site;
    return (struct call_context){0};
}

void jvm_frame_infos_clear(struct jvm_frame_infos *infos)
{
    for (; infos->count > 0; infos->count--) {
        free(infos->call[infos->count - 1].method);
        free(infos->call[infos->count - 1].file);
    }
}
