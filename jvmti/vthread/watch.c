/* Tells whether a waiting virtual thread has run. Nothing counts its mounts, but each of these is a proof:
 *
 * - It is pinned, and its carrier's CPU clock has not moved.
 * - Its newest stack chunk is the same and has the same sp, and a collection had seen that chunk before.
 *   HotSpot never puts frames into such a chunk again (continuationFreezeThaw.cpp).
 * - Its frames have the same values, and it waits on a TCP connection that has carried no data meanwhile. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <xxhash.h>

#include "base/hash.h"
#include "base/minmax.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/os/kernel.h"
#include "jvmti/os/proc_task.h"
#include "jvmti/vthread/select.h"

/* What stays the same while a thread waits. */
struct mark {
    uint64_t hash; /* 0 if the thread cannot be watched */
    bool is_proof;
};

struct jvm_virtual_watch {
    jweak thread;
    jweak chunk; /* NULL for a thread that has never been unmounted */
    struct mark mark;
    int socket;
    uint64_t traffic; /* 0 if it is not known */
};

/* The bytes that a TCP connection has received and has had acknowledged, or 0 if that is not known. Linux has
 * these two members of struct tcp_info from 4.1 on, but old headers lack them. */
static uint64_t traffic_of(int socket)
{
    struct {
        uint8_t earlier[120];
        uint64_t bytes_acked, bytes_received;
    } info = {0};
    socklen_t size = sizeof info;
    if (kernel_is_imitation() || getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0)
        return 0;
    return size == sizeof info ? info.bytes_acked + info.bytes_received : 0;
}

/* The JVM wakes a thread that is blocked on a monitor now and then, so its clock says nothing. */
static struct mark mark_of_pinned(const struct jvm_thread *thread)
{
    if (thread->tid <= 0)
        return (struct mark){0};
    uintptr_t monitor = safe_read_word(thread->id + layout.thread.pending_monitor);
    if (monitor)
        return (struct mark){.hash = hash_word(thread->id, monitor)};
    int64_t clock_ns = kernel_is_imitation() ? 0 : proc_task_cpu_ns(thread->tid);
    return (struct mark){.hash = clock_ns ? hash_word(thread->id, (uint64_t)clock_ns) : 0, .is_proof = true};
}

static struct mark mark_of_unmounted(const struct jvm_thread *thread, uintptr_t chunk)
{
    enum { FLAG_GC_MODE = 1 << 3 }; /* stackChunkOop.hpp */
    if (chunk <= OOP_NEEDS_BARRIER)
        return (struct mark){0};
    uint32_t sp = heap_int_field(chunk, vthread_layout.sp);
    uint64_t hash = hash_word(heap_int_field(thread->virtual.object, vthread_layout.state), sp);
    if (vthread_layout.flags_in_chunk != VM_ABSENT &&
        safe_read_u8(chunk + vthread_layout.flags_in_chunk) & FLAG_GC_MODE)
        return (struct mark){.hash = hash, .is_proof = true};
    uintptr_t words[512]; /* those nearest the top, where the frames of the wait are */
    uintptr_t top = chunk + heap_instance_bytes(heap_class_of(chunk)) + sp * sizeof *words;
    uint32_t used_words = heap_int_field(chunk, vthread_layout.size) - sp;
    size_t bytes = min_u64(used_words * sizeof *words, sizeof words);
    if (!safe_read(top, words, bytes))
        return (struct mark){0};
    return (struct mark){.hash = hash_word(hash, XXH3_64bits(words, bytes))};
}

/* False if the collector was in the way. */
static bool read_mark(jthread object, jobject chunk, struct jvm_thread *thread, struct mark *mark)
{
    uint32_t gcs = gc_count();
    if (!no_gc_since(gcs) || vthread_identify(heap_local(object), gcs, thread) != JVM_FOUND)
        return false;
    *mark = thread->carried ? mark_of_pinned(thread) : mark_of_unmounted(thread, heap_local(chunk));
    return no_gc_since(gcs);
}

/* A local reference, or NULL. */
static jobject newest_chunk(JNIEnv *jni, jthread thread)
{
    return jni_follow_field(jni, (*jni)->GetObjectField(jni, thread, vthread_layout.continuation),
                            vthread_layout.tail);
}

/* NULL if object is, or if memory is short. */
static jweak weak_reference(JNIEnv *jni, jobject object)
{
    jweak weak = (*jni)->NewWeakGlobalRef(jni, object);
    return jni_threw(jni) ? NULL : weak;
}

struct jvm_virtual_watch *jvm_virtual_watch_new(const struct jvm_stack *stack)
{
    struct jvm_virtual_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return NULL;
    watch->socket = stack->polled_fd;
    watch->traffic = stack->is_polling ? traffic_of(watch->socket) : 0;
    JNIEnv *jni = current_jni();
    jobject chunk = newest_chunk(jni, vthread_visited());
    struct jvm_thread thread;
    if (read_mark(vthread_visited(), chunk, &thread, &watch->mark) && watch->mark.hash) {
        watch->thread = weak_reference(jni, vthread_visited());
        watch->chunk = weak_reference(jni, chunk);
    }
    (*jni)->DeleteLocalRef(jni, chunk);
    if (watch->thread)
        return watch;
    jvm_virtual_watch_free(watch);
    return NULL;
}

void jvm_virtual_watch_free(struct jvm_virtual_watch *watch)
{
    if (!watch)
        return;
    JNIEnv *jni = current_jni();
    (*jni)->DeleteWeakGlobalRef(jni, watch->thread);
    (*jni)->DeleteWeakGlobalRef(jni, watch->chunk);
    free(watch);
}

static enum jvm_motion motion_of(JNIEnv *jni, const struct jvm_virtual_watch *watch, jthread object,
                                 struct jvm_thread *thread)
{
    if (heap.zgc_bad_mask_at) {
        zgc_heal_vthread(jni, object);
        zgc_heal_lock(jni, object);
    }
    jobject chunk = newest_chunk(jni, object);
    bool is_same_chunk = (*jni)->IsSameObject(jni, chunk, watch->chunk);
    struct mark mark;
    bool is_read = read_mark(object, chunk, thread, &mark);
    (*jni)->DeleteLocalRef(jni, chunk);
    if (!is_same_chunk)
        return JVM_MAY_HAVE_RUN;
    if (!is_read)
        return JVM_MOTION_UNREAD;
    if (mark.hash != watch->mark.hash)
        return JVM_MAY_HAVE_RUN;
    if (mark.is_proof || (watch->traffic && traffic_of(watch->socket) == watch->traffic))
        return JVM_HAS_NOT_RUN;
    return JVM_SAME_FRAMES;
}

enum jvm_motion jvm_virtual_watch_check(const struct jvm_virtual_watch *watch, struct jvm_thread *thread)
{
    JNIEnv *jni = current_jni();
    jthread object = (*jni)->NewLocalRef(jni, watch->thread);
    enum jvm_motion motion = object ? motion_of(jni, watch, object, thread) : JVM_MAY_HAVE_RUN;
    (*jni)->DeleteLocalRef(jni, object);
    return motion;
}
