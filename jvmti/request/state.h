/* The members of the types of jvmti/jvm/requests.h. Only for the files in this folder. */
#pragma once

#include "jvmti/request/dispatch_frames.h"
#include "jvmti/request/libraries.h"
#include "jvmti/request/telemetry.h"
#include "jvmti/request/tomcat.h"

/* An executor's worker that existed when the recording began. */
struct first_count {
    int64_t thread_id;
    int64_t completed_tasks; /* -1 once it has been used */
};

struct jvm_requests {
    bool uses_path;
    char *mdc_key_texts[JVM_MAX_MDC_KEYS]; /* which libraries.mdc_keys point to */
    struct libraries libraries;
    struct tomcat *tomcat;
    _Atomic bool is_jetty_unreadable, is_telemetry_unreadable;

    /* Only the first poll writes these, before it sets has_first_counts. */
    struct first_count *first_counts; /* sorted by thread_id */
    size_t first_count_count;
    _Atomic bool has_first_counts;

    int64_t next_scan_ns; /* for polls */

    /* For reads. */
    int64_t next_acceptor_search_ns, acceptor_search_gap_ns;
    struct dispatch_search dispatch_search;
    uint32_t label_reads;
    int64_t next_look_ns;
};

/* What a thread's Runnable says that it is. */
enum thread_role { ROLE_OTHER, ROLE_EXECUTOR, ROLE_TOMCAT, ROLE_JETTY };

/* The labels that need not be read again while the request lasts. */
struct known_labels {
    uint64_t serial;
    struct endpoint endpoint;
    struct trace_ids ids;
    bool has_root_ids;
};

/* Addresses are valid while gc_count() is gcs. What most ticks need comes first. */
struct jvm_request_cache {
    uint32_t gcs;
    bool has_role;
    uint8_t role; /* enum thread_role */
    bool has_served;

    /* The latest request. */
    bool is_counted;
    uint64_t serial;
    int64_t start_ns;
    struct http_witnesses witnesses; /* only for HTTP */
    struct http_request http;        /* without witnesses, valid only until jvm_request_labels */

    struct kept thread, worker;
    uint16_t state_offset, tasks_offset; /* in the worker */
    int64_t counted_tasks;               /* that have been seen or reported as unseen; -1 before the first */
    int64_t thread_id;                   /* Thread.threadId() */
    struct tomcat_place place;

    struct kept dispatched; /* what was found in the thread's frames, with that serial */
    uint64_t dispatched_serial;
    uint32_t hits;   /* the reads since then */
    uint32_t misses; /* as for dispatch_search_thread */

    bool has_shown_locals, has_known_labels;
    struct known_labels known[]; /* one, if has_known_labels */
};

/* The Runnable of an executor or a server that a thread's own Runnable is or wraps. The result is as for
 * heap_field. */
uintptr_t worker_of_runnable(uintptr_t runnable);

/* Reports the acceptors among the JVM's threads to tomcat. */
void find_acceptors(struct tomcat *tomcat);

/* How many tasks a worker had completed when the recording began, or -1 if that is not known. Hold the
 * sampler lock. */
int64_t take_first_count(struct jvm_requests *requests, int64_t thread_id);

/* Makes the cache's role, thread and worker valid for this count of collections. False if they cannot be read
 * now. */
bool refresh_role(struct jvm_requests *requests, const struct jvm_thread *thread, uint32_t gcs,
                  struct jvm_request_cache *cache);

/* Whether the thread is still in the HTTP request or the task that jvm_request_of has just found. */
bool request_lasts(const struct jvm_request_cache *cache, const struct jvm_request *request);
