/* Finds what kind of thread it is, from its Runnable. Implements refresh_role. */
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/request/state.h"

/* A virtual thread's Runnable is inside that of its continuation. */
static uintptr_t runnable_of(const struct jvm_thread *thread, uintptr_t object)
{
    if (!thread->virtual.serial)
        return thread_runnable(object);
    uintptr_t continuation = heap_object_field(object, vthread_layout.continuation);
    return object_follow(heap_object_field(continuation, vthread_layout.target), "val$task");
}

/* If the thread has ended since the pass began, a new one may have its JavaThread's address. */
static uintptr_t platform_thread_object(const struct jvm_thread *thread)
{
    uintptr_t object = heap_thread_object(thread->id);
    atomic_thread_fence(memory_order_acquire); /* the object is read before the tid */
    return java_thread_tid(thread->id) == thread->tid ? object : OOP_NEEDS_BARRIER;
}

/* The address in `thread` may be from before the latest collection. If the virtual thread is mounted, its
 * carrier has the new one. */
static uintptr_t thread_object(const struct jvm_thread *thread, uint32_t gcs)
{
    if (!thread->virtual.serial)
        return platform_thread_object(thread);
    struct jvm_virtual found = thread->virtual;
    if (found.gc_count != gcs && (!thread->id || vthread_mounted_on(thread->id, &found) != JVM_FOUND))
        return OOP_NEEDS_BARRIER;
    uintptr_t object =
        kept_address((struct kept){.address = found.object, .type = vthread_layout.thread_class});
    return vthread_serial(object) == thread->virtual.serial ? object : OOP_NEEDS_BARRIER;
}

/* A worker of a connector that we do not know yet makes us look for its acceptor at once. Some connectors
 * have none, so the gap between searches doubles. */
static enum tomcat_answer serves_connector(struct jvm_requests *requests, uint32_t gcs, uintptr_t worker)
{
    uintptr_t owner = object_follow(worker, "this$0");
    if (!is_object(owner))
        return owner ? TOMCAT_NOT_NOW : TOMCAT_NO;
    enum tomcat_answer answer = tomcat_has(requests->tomcat, gcs, owner);
    bool looks_like_tomcat = library_class_of(worker) == CLASS_TOMCAT_SOCKET_TASK ||
                             object_is_a(owner, "org/apache/tomcat/util/threads/ThreadPoolExecutor");
    if (answer != TOMCAT_NO || !looks_like_tomcat || monotonic_ns() < requests->next_acceptor_search_ns)
        return answer;
    find_acceptors(requests->tomcat);
    requests->acceptor_search_gap_ns =
        earlier_of(NS_PER_MS + 2 * requests->acceptor_search_gap_ns, 60 * NS_PER_S);
    requests->next_acceptor_search_ns = monotonic_ns() + requests->acceptor_search_gap_ns;
    return tomcat_has(requests->tomcat, gcs, owner);
}

static void keep_worker(struct jvm_request_cache *cache, uintptr_t worker)
{
    uintptr_t state = object_field_address(worker, "state", 'I');
    uintptr_t tasks = object_field_address(worker, "completedTasks", 'J');
    cache->worker = keep_object(state && tasks ? worker : 0);
    cache->state_offset = (uint16_t)(state - worker);
    cache->tasks_offset = (uint16_t)(tasks - worker);
}

static bool read_role(struct jvm_requests *requests, const struct jvm_thread *thread, uint32_t gcs,
                      struct jvm_request_cache *cache)
{
    cache->has_role = false;
    uintptr_t object = thread_object(thread, gcs);
    uintptr_t worker = worker_of_runnable(runnable_of(thread, object));
    if (!is_object(object) || worker == OOP_NEEDS_BARRIER)
        return false;
    enum library_class class = library_class_of(worker);
    enum tomcat_answer answer = TOMCAT_NO;
    if (class == CLASS_WORKER || class == CLASS_TOMCAT_SOCKET_TASK)
        answer = serves_connector(requests, gcs, worker);
    if (answer == TOMCAT_NOT_NOW)
        return false;
    keep_worker(cache, class == CLASS_WORKER ? worker : 0);
    cache->role = ROLE_OTHER;
    if (answer == TOMCAT_YES)
        cache->role = ROLE_TOMCAT;
    else if (class == CLASS_JETTY_WORKER)
        cache->role = ROLE_JETTY;
    else if (cache->worker.address)
        cache->role = ROLE_EXECUTOR;
    cache->thread = keep_object(object);
    cache->dispatched = (struct kept){0};
    cache->thread_id = object_number(object, "tid");
    cache->gcs = gcs;
    cache->has_role = reads_hold(gcs);
    return cache->has_role;
}

bool refresh_role(struct jvm_requests *requests, const struct jvm_thread *thread, uint32_t gcs,
                  struct jvm_request_cache *cache)
{
    bool is_valid = cache->has_role && cache->gcs == gcs && kept_address(cache->thread) &&
                    (!cache->worker.address || kept_address(cache->worker));
    /* Shenandoah may have put another object where one of these was. */
    if (is_valid && heap.forwards) {
        uintptr_t object = thread->virtual.serial ? kept_address(cache->thread)
                                                  : platform_thread_object(thread);
        is_valid = object == kept_address(cache->thread) &&
                   object_number(object, "tid") == cache->thread_id &&
                   (!cache->worker.address ||
                    worker_of_runnable(runnable_of(thread, object)) == kept_address(cache->worker));
    }
    return is_valid || read_role(requests, thread, gcs, cache);
}
