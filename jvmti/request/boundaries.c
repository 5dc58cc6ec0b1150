/* Implements jvm_request_of and jvm_request_witnesses_of. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/minmax.h"
#include "base/oom.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/zgc_forwarding.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/request/jetty.h"
#include "jvmti/request/state.h"
#include "jvmti/request/witnesses.h"

static struct jvm_request of_kind(enum jvm_request_kind kind)
{
    return (struct jvm_request){.kind = kind, .unseen = -1};
}

/* ---- Executors */

/* A Worker is a lock, which it holds while it runs a task. It counts the task before it unlocks. */
static bool is_in_task(const struct jvm_request_cache *cache)
{
    return (int32_t)safe_read_u32(kept_address(cache->worker) + cache->state_offset) > 0;
}

static uint64_t task_serial(const struct jvm_request_cache *cache)
{
    return safe_read_word(kept_address(cache->worker) + cache->tasks_offset) + 1;
}

static struct jvm_request task_of(struct jvm_requests *requests, struct jvm_request_cache *cache)
{
    uint64_t serial = task_serial(cache);
    if (!reads_hold(cache->gcs))
        return of_kind(JVM_REQUEST_UNREADABLE);
    struct jvm_request request = {.kind = JVM_REQUEST_TASK, .serial = serial};
    if (serial == cache->serial)
        return request;
    if (cache->counted_tasks < 0)
        cache->counted_tasks = take_first_count(requests, cache->thread_id);
    int64_t unseen = cache->counted_tasks < 0 ? 0 : (int64_t)serial - 1 - cache->counted_tasks;
    request.unseen = unseen > 0 && unseen <= INT32_MAX ? (int32_t)unseen : 0;
    cache->counted_tasks = (int64_t)serial;
    cache->serial = serial;
    return request;
}

/* ---- Servers */

/* An asynchronous request may come back to the same worker in another task. */
static uint64_t with_task(uint64_t serial, const struct jvm_request_cache *cache)
{
    return cache->worker.address ? hash_word(serial, task_serial(cache)) : serial;
}

/* holder is Jetty's channel or Tomcat's Request. */
static struct http_request request_in(uintptr_t holder, const struct jvm_request_cache *cache)
{
    if (!object_field_address(holder, "threadId", 'J'))
        return jetty_request_of(holder, kept_address(cache->thread));
    uint64_t serial = tomcat_serial(holder, cache->thread_id);
    return (struct http_request){.object = serial ? holder : 0, .serial = serial};
}

static bool has_same_witnesses(const struct http_witnesses *witnesses)
{
    if (!all_witnesses_hold(witnesses->fields, witnesses->count))
        return false;
    if (!heap.forwards || witnesses->count == 0)
        return witnesses->count > 0;
    atomic_thread_fence(memory_order_acquire); /* the fields are read before the headers */
    for (size_t i = 0; i < sizeof witnesses->objects / sizeof *witnesses->objects; i++)
        if (kept_address(witnesses->objects[i]) != witnesses->objects[i].address)
            return false;
    return true;
}

bool request_lasts(const struct jvm_request_cache *cache, const struct jvm_request *request)
{
    if (request->kind == JVM_REQUEST_TASK)
        return task_serial(cache) == request->serial;
    if (has_same_witnesses(&cache->witnesses))
        return true;
    const struct http_request *http = &cache->http;
    if (!all_witnesses_hold(&http->link, 1))
        return false;
    uint64_t serial = http->jetty_channel
                          ? jetty_request_of(http->jetty_channel, kept_address(cache->thread)).serial
                          : tomcat_serial(http->object, cache->thread_id);
    return serial && with_task(serial, cache) == request->serial;
}

static bool may_miss_frames(const struct jvm_thread *thread)
{
    if (thread->virtual.serial)
        return thread->id != 0; /* it is mounted */
    struct jvm_frame_anchor anchor = java_thread_anchor(thread->id);
    return anchor_says_in_java(&anchor);
}

/* What was found in the frames is kept until its request changes, or until the next collection. But a thread
 * that is leaving Jetty's channel still has it in a frame when another begins the next request on it. So the
 * search is repeated after 1, 2, 4 and so on reads. */
static struct http_request dispatched_request(struct jvm_requests *requests, const struct jvm_thread *thread,
                                              struct jvm_request_cache *cache)
{
    struct http_request found = request_in(kept_address(cache->dispatched), cache);
    bool is_same = is_object(found.object) && found.serial == cache->dispatched_serial;
    if (is_same && !found.jetty_channel)
        return found;
    bool is_known = is_same && jetty_stays_on_thread(found.jetty_channel);
    if (is_known && may_miss_frames(thread))
        return found;
    cache->hits = is_known ? cache->hits + 1 : 0;
    if (is_known && !is_zero_or_power_of_two(cache->hits))
        return found;
    if (is_known)
        requests->dispatch_search.found_ns = monotonic_ns(); /* or the search might be left out */
    uintptr_t holder = dispatch_search_thread(&requests->dispatch_search, thread, ++cache->misses);
    if (is_known && holder == OOP_NEEDS_BARRIER)
        return found;
    found = request_in(holder, cache);
    cache->dispatched = keep_object(is_object(found.object) ? holder : 0);
    cache->dispatched_serial = found.serial;
    if (is_object(found.object))
        requests->dispatch_search.found_ns = monotonic_ns();
    return found;
}

static struct http_witnesses witnesses_of(const struct http_request *found)
{
    if (found->jetty_channel)
        return jetty_witnesses(found);
    return tomcat_witnesses(found->object);
}

static struct jvm_request latest_http_request(const struct jvm_request_cache *cache)
{
    return (struct jvm_request){.kind = JVM_REQUEST_HTTP,
                                .serial = cache->serial,
                                .start_ns = cache->start_ns,
                                .unseen = cache->is_counted ? 0 : -1};
}

static struct jvm_request http_request_of(struct jvm_requests *requests, struct http_request found,
                                          struct jvm_request_cache *cache)
{
    if (!is_object(found.object))
        return of_kind(JVM_REQUEST_UNREADABLE);
    cache->http = found;
    cache->is_counted = found.is_counted;
    cache->misses = 0;
    struct jvm_request request = latest_http_request(cache);
    request.serial = with_task(found.serial, cache);
    bool is_new = request.serial != cache->serial;
    if (is_new)
        request.start_ns = found.jetty_channel ? jetty_start_ns(found.object) : tomcat_start_ns(found.object);
    struct http_witnesses witnesses = witnesses_of(&found);
    bool has_ended = !request_lasts(cache, &request);
    if (!reads_hold(cache->gcs))
        return of_kind(JVM_REQUEST_UNREADABLE);
    if (has_ended)
        return of_kind(JVM_REQUEST_BETWEEN); /* what we have just read may be the next request's */
    if (is_new && found.is_counted)
        request.unseen = tomcat_count_seen(requests->tomcat, cache->gcs, cache->place,
                                           hash_word(request.serial, (uint64_t)cache->thread_id));
    cache->serial = request.serial;
    cache->start_ns = request.start_ns;
    cache->witnesses = witnesses;
    cache->has_served = true;
    return request;
}

/* The HttpConnection that the thread is reading from. The result is as for heap_field. */
static uintptr_t jetty_connection(struct jvm_requests *requests, const struct jvm_request_cache *cache,
                                  struct jvm_witness *link)
{
    struct libraries *libraries = &requests->libraries;
    uintptr_t thread = kept_address(cache->thread);
    if (cache->role == ROLE_TOMCAT)
        return 0;
    if (cache->role == ROLE_JETTY && local_keys_count(&libraries->jetty_connections) == 0)
        libraries_learn_from(libraries, thread);
    struct jvm_request_witnesses path;
    path.count = 0;
    uintptr_t value = thread_local_any(thread, &libraries->jetty_connections, &path);
    if (path.count > 0)
        *link = path.fields[path.count - 1];
    return !is_object(value) || library_class_of(value) == CLASS_JETTY_CONNECTION ? value : 0;
}

static struct http_request request_on_connection(struct jvm_requests *requests, uintptr_t connection,
                                                 struct jvm_witness link,
                                                 const struct jvm_request_cache *cache)
{
    uintptr_t channel = jetty_channel_of(connection);
    struct http_request found = jetty_request_of(channel, kept_address(cache->thread));
    if (!found.object && !jetty_is_readable(channel) && reads_hold(cache->gcs))
        requests->is_jetty_unreadable = true;
    found.link = link;
    return found;
}

/* A server may run on any executor, so each thread is looked up. */
static struct jvm_request read_request(struct jvm_requests *requests, const struct jvm_thread *thread,
                                       struct jvm_request_cache *cache)
{
    if (cache->worker.address && !is_in_task(cache))
        return of_kind(JVM_REQUEST_BETWEEN);
    struct jvm_witness link = {0};
    uintptr_t connection = jetty_connection(requests, cache, &link);
    bool is_jetty = connection || cache->role == ROLE_JETTY;
    if (is_jetty && requests->is_jetty_unreadable)
        return of_kind(JVM_REQUEST_UNKNOWN);
    bool is_server = is_jetty || cache->role == ROLE_TOMCAT || cache->has_served;
    struct http_request found = {0};
    if (connection)
        found = request_on_connection(requests, connection, link, cache);
    else if (!is_jetty)
        found = tomcat_request_of(requests->tomcat, cache->gcs, cache->thread_id, is_server, &cache->place);
    if (!found.object && is_server) {
        /* A connection that has been upgraded to HTTP/2 stays in the ThreadLocal. Its own channel counts only
         * by that link. */
        found = dispatched_request(requests, thread, cache);
        if (found.jetty_channel && found.jetty_channel == jetty_channel_of(connection))
            found.object = 0;
    }
    if (found.object)
        return http_request_of(requests, found, cache);
    if (is_server)
        return of_kind(JVM_REQUEST_BETWEEN);
    return cache->role == ROLE_EXECUTOR ? task_of(requests, cache) : of_kind(JVM_REQUEST_UNKNOWN);
}

static struct jvm_request read_once(struct jvm_requests *requests, const struct jvm_thread *thread,
                                    struct jvm_request_cache *cache)
{
    uint32_t gcs = gc_count();
    if (!no_gc_since(gcs))
        return of_kind(JVM_REQUEST_UNREADABLE);
    if (cache->gcs == gcs && has_same_witnesses(&cache->witnesses) && reads_hold(gcs))
        return latest_http_request(cache);
    cache->witnesses.count = 0;
    if (!refresh_role(requests, thread, gcs, cache))
        return of_kind(JVM_REQUEST_UNREADABLE);
    struct jvm_request request = read_request(requests, thread, cache);
    bool is_checked = request.kind == JVM_REQUEST_HTTP || request.kind == JVM_REQUEST_TASK;
    return is_checked || reads_hold(gcs) ? request : of_kind(JVM_REQUEST_UNREADABLE);
}

struct jvm_request jvm_request_of(struct jvm_requests *requests, const struct jvm_thread *thread,
                                  struct jvm_request_cache **cache)
{
    if (!jvm_can_read_locks() || (!thread->virtual.serial && !jvm_is_java_thread(thread->id)))
        return of_kind(JVM_REQUEST_UNKNOWN);
    if (!*cache) {
        *cache = oom_check(calloc(1, sizeof **cache));
        if (!*cache)
            return of_kind(JVM_REQUEST_UNREADABLE);
        (*cache)->counted_tasks = -1;
    }
    struct jvm_request request = read_once(requests, thread, *cache);
    if (request.kind == JVM_REQUEST_UNREADABLE && safe_read_u8(heap.gc_active_at))
        request.kind = JVM_REQUEST_PAUSED;
    if (request.kind == JVM_REQUEST_UNREADABLE && heap.zgc_bad_mask_at && !zgc_forwarding.is_known)
        zgc_heal_request_paths();
    return request;
}

void jvm_request_witnesses_of(const struct jvm_request *request, const struct jvm_request_cache *cache,
                              struct jvm_request_witnesses *witnesses)
{
    witnesses->count = witnesses->trace_index = 0;
    witnesses->gc_count = cache ? cache->gcs : 0;
    if (cache && request->kind == JVM_REQUEST_TASK) {
        witnesses_add(witnesses,
                      (struct jvm_witness){.address = kept_address(cache->worker) + cache->tasks_offset,
                                           .mask = UINT64_MAX,
                                           .value = request->serial - 1});
    } else if (cache && request->kind == JVM_REQUEST_HTTP) {
        for (size_t i = 0; i < sizeof cache->witnesses.fields / sizeof *cache->witnesses.fields; i++)
            witnesses_add(witnesses, cache->witnesses.fields[i]);
    }
}
