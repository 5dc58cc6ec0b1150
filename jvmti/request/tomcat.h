/* Finds the request of a Tomcat thread. Nothing leads from the thread to it. But each connector lists its
 * processors, each processor has one Request, and that has the id of the thread that works on it. The
 * connectors are reached through their acceptor threads, so no reference keeps a stopped server alive. */
#pragma once

#include "jvmti/request/kept.h"
#include "jvmti/request/server.h"

struct tomcat;

struct tomcat *tomcat_new(void);         /* NULL if memory is short */
void tomcat_free(struct tomcat *tomcat); /* accepts NULL */

/* Reports a thread whose Runnable is an Acceptor. Any thread may call it. */
void tomcat_add_acceptor(struct tomcat *tomcat, uintptr_t thread_id);

/* Whether a connector was found whose fields are not as expected. Any thread may ask. */
bool tomcat_is_unreadable(const struct tomcat *tomcat);

/* ---- Hold the sampler lock for the rest. gcs is the current gc_count(). */

/* Whether a connector that we can read has this executor or this endpoint. */
enum tomcat_answer { TOMCAT_NO, TOMCAT_YES, TOMCAT_NOT_NOW };
enum tomcat_answer tomcat_has(struct tomcat *tomcat, uint32_t gcs, uintptr_t executor_or_endpoint);

/* Where a thread's request was found last. Starts as zeros. */
struct tomcat_place {
    uint32_t connector, slot;
};

/* The request of the thread with this Thread.threadId(). A request that has only just begun may be missed,
 * and for up to a few milliseconds unless is_worker is set. */
struct http_request tomcat_request_of(struct tomcat *tomcat, uint32_t gcs, int64_t thread_id, bool is_worker,
                                      struct tomcat_place *place);

/* Counts the request at the place as seen, unless this visit of it to a thread has been counted. Returns how
 * many of its connector's requests have ended unseen since the last call. */
int32_t tomcat_count_seen(struct tomcat *tomcat, uint32_t gcs, struct tomcat_place place, uint64_t visit);

/* ---- These take the object of a request. */

/* The offsets of the fields that are read at each tick. */
struct tomcat_fields {
    uint16_t thread_id, start, info; /* in a Request; info only without has_nanos */
    bool has_nanos;                  /* start is System.nanoTime, and not System.currentTimeMillis */
};

/* False if one is missing, as threadId is in versions from before 2022. */
bool tomcat_find_fields(uintptr_t request, struct tomcat_fields *fields);

/* Its serial, or 0 if the thread does not work on it. The first is the quicker. */
uint64_t tomcat_serial_by(const struct tomcat_fields *fields, uintptr_t request, int64_t thread_id);
uint64_t tomcat_serial(uintptr_t request, int64_t thread_id);

struct http_witnesses tomcat_witnesses(uintptr_t request);
int64_t tomcat_start_ns(uintptr_t request);
void tomcat_read_endpoint(uintptr_t request, bool uses_path, struct endpoint *endpoint);
