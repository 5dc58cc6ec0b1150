/* Implements the control functions of jvmti/jvm/requests.h, which look at all threads from time to time. */
#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/thread_list.h"
#include "jvmti/request/state.h"

struct jvm_requests *jvm_requests_new(const struct jvm_request_options *options)
{
    struct jvm_requests *requests = calloc(1, sizeof *requests);
    if (!requests)
        return NULL;
    requests->uses_path = options->uses_path;
    requests->tomcat = tomcat_new();
    bool is_whole = requests->tomcat != NULL;
    struct libraries *libraries = &requests->libraries;
    for (size_t i = 0; is_whole && i < options->mdc_key_count && i < JVM_MAX_MDC_KEYS; i++) {
        char *key = requests->mdc_key_texts[i] = strdup(options->mdc_keys[i]);
        is_whole = key != NULL;
        if (key)
            libraries->mdc_keys[libraries->mdc_key_count++] = map_key_of(key);
    }
    libraries->needs_search = libraries->mdc_key_count > 0;
    if (is_whole)
        return requests;
    jvm_requests_free(requests);
    return NULL;
}

void jvm_requests_free(struct jvm_requests *requests)
{
    if (!requests)
        return;
    for (size_t i = 0; i < JVM_MAX_MDC_KEYS; i++)
        free(requests->mdc_key_texts[i]);
    tomcat_free(requests->tomcat);
    free(requests->first_counts);
    free(requests);
}

const char *jvm_requests_unreadable(const struct jvm_requests *requests)
{
    if (tomcat_is_unreadable(requests->tomcat))
        return "Tomcat";
    if (requests->is_jetty_unreadable)
        return "Jetty";
    return requests->is_telemetry_unreadable ? "OpenTelemetry" : NULL;
}

uintptr_t worker_of_runnable(uintptr_t runnable)
{
    for (int wrappers = 0; is_object(runnable) && wrappers <= MAX_WORKER_WRAPPERS; wrappers++) {
        enum library_class class = library_class_of(runnable);
        if (class == CLASS_WORKER || class == CLASS_JETTY_WORKER || class == CLASS_TOMCAT_SOCKET_TASK)
            return runnable;
        uintptr_t wrapped = 0;
        for (const char *const *name = wrapped_runnable_fields; *name && !wrapped; name++)
            wrapped = object_follow(runnable, *name);
        runnable = wrapped;
    }
    return runnable == OOP_NEEDS_BARRIER ? runnable : 0;
}

static bool add_if_acceptor(uintptr_t id, const void *tomcat)
{
    if (library_class_of(thread_runnable(heap_thread_object(id))) == CLASS_TOMCAT_ACCEPTOR)
        tomcat_add_acceptor((struct tomcat *)tomcat, id);
    return false;
}

void find_acceptors(struct tomcat *tomcat)
{
    thread_list_find(add_if_acceptor, tomcat);
}

/* ---- The tasks that were completed before the recording */

static int compare_thread_ids(const void *a, const void *b)
{
    const struct first_count *first = a;
    const struct first_count *second = b;
    return (first->thread_id > second->thread_id) - (first->thread_id < second->thread_id);
}

struct count_list {
    struct first_count *counts;
    size_t count, capacity;
};

/* Returns whether a worker could not be read. Only counts the workers if the list has no array. */
static bool add_first_count(uintptr_t id, const void *context)
{
    struct count_list *list = (struct count_list *)context;
    uintptr_t thread = heap_thread_object(id);
    uintptr_t worker = worker_of_runnable(thread_runnable(thread));
    if (library_class_of(worker) != CLASS_WORKER)
        return worker == OOP_NEEDS_BARRIER;
    if (list->counts && list->count == list->capacity)
        return true;
    if (list->counts)
        list->counts[list->count] =
            (struct first_count){.thread_id = object_number(thread, "tid"),
                                 .completed_tasks = object_number(worker, "completedTasks")};
    list->count++;
    return false;
}

static void read_first_counts(struct jvm_requests *requests)
{
    enum { ROOM_FOR_NEW_WORKERS = 16 };
    uint32_t gcs = gc_count();
    struct count_list list = {0};
    thread_list_find(add_first_count, &list);
    list = (struct count_list){.capacity = list.count + ROOM_FOR_NEW_WORKERS};
    list.counts = oom_check(calloc(list.capacity, sizeof *list.counts));
    if (!list.counts || thread_list_find(add_first_count, &list) || !reads_hold(gcs)) {
        free(list.counts);
        return;
    }
    qsort(list.counts, list.count, sizeof *list.counts, compare_thread_ids);
    requests->first_counts = list.counts;
    requests->first_count_count = list.count;
    requests->has_first_counts = true; /* pairs with take_first_count, and publishes the array */
}

/* A worker that is not listed has started since. */
int64_t take_first_count(struct jvm_requests *requests, int64_t thread_id)
{
    if (!requests->has_first_counts)
        return -1;
    struct first_count *found = bsearch(&(struct first_count){.thread_id = thread_id}, requests->first_counts,
                                        requests->first_count_count, sizeof *found, compare_thread_ids);
    if (!found)
        return 0;
    int64_t count = found->completed_tasks;
    found->completed_tasks = -1;
    return count;
}

/* ---- Polls */

static bool learn_from_thread(uintptr_t id, const void *libraries)
{
    libraries_learn_from((struct libraries *)libraries, heap_thread_object(id));
    return false;
}

/* The reads find new servers and libraries too, and sooner. A scan also finds those of threads that do not
 * move. Scans take a thousandth of a core at most. */
static void scan_threads(struct jvm_requests *requests)
{
    enum { GAP_FOR_EACH_NS = 1000 };
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint32_t gcs = gc_count();
    find_acceptors(requests->tomcat);
    thread_list_find(learn_from_thread, &requests->libraries);
    int64_t gap_ns = GAP_FOR_EACH_NS * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
    bool was_disturbed = !reads_hold(gcs);
    requests->next_scan_ns = monotonic_ns() + (was_disturbed ? gap_ns / 10 : gap_ns + NS_PER_S);
}

void jvm_requests_poll(struct jvm_requests *requests)
{
    if (!jvm_can_read_locks())
        return;
    if (!requests->has_first_counts)
        read_first_counts(requests);
    if (monotonic_ns() >= requests->next_scan_ns)
        scan_threads(requests);
    libraries_poll(&requests->libraries, current_jni());
}
