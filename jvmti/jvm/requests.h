/* Tells which request or task a thread works on, from the objects of the server, the executor, OpenTelemetry
 * and the logging library. It runs none of their code. Part of jvmti/jvm.h, which defines the terms used
 * here. */
#pragma once

#include <stddef.h>

#include "jvmti/jvm/locks.h"
#include "jvmti/jvm/threads.h"

enum {
    JVM_ENDPOINT_BYTES = 200, /* these sizes include the NUL; a longer text is cut at a character */
    JVM_MDC_VALUE_BYTES = 128,
    JVM_MAX_MDC_KEYS = 8,
    JVM_TRACE_ID_BYTES = 33,
    JVM_SPAN_ID_BYTES = 17,
    JVM_MAX_REQUEST_WITNESSES = 32,
};

struct jvm_request_options {
    bool uses_path; /* the endpoint is the request's method and path */
    const char *const *mdc_keys;
    size_t mdc_key_count;
};

/* What is known of the libraries in this JVM. */
struct jvm_requests;

/* Keeps no pointer to options. NULL if memory is short. Does not call into the JVM. */
struct jvm_requests *jvm_requests_new(const struct jvm_request_options *options);

/* These two are control functions that call into the JVM. The first finds libraries that have been loaded
 * since its last call, and may run while other threads read. Call it once before the first read. The second
 * accepts NULL. */
void jvm_requests_poll(struct jvm_requests *requests);
void jvm_requests_free(struct jvm_requests *requests);

/* The name of a library that is in use but whose fields are not as expected, or NULL. */
const char *jvm_requests_unreadable(const struct jvm_requests *requests);

/* ---- The rest only read. Hold the sampler lock. The thread may be platform or virtual, and may run. */

/* What earlier reads of one thread have learnt. It starts as NULL, takes about 300 bytes, and 550 once
 * the thread has served HTTP. Keep it for as long as the thread lives, and then release it with free. */
struct jvm_request_cache;

enum jvm_request_kind {
    JVM_REQUEST_UNKNOWN, /* the thread works for no server or executor that we know */
    JVM_REQUEST_BETWEEN, /* it does, but has no request or task now */
    JVM_REQUEST_HTTP,
    JVM_REQUEST_TASK,
    JVM_REQUEST_PAUSED,     /* nothing can be read, but a GC pause keeps the thread in the same request */
    JVM_REQUEST_UNREADABLE, /* nothing can be read now, and the thread may have moved on */
};

struct jvm_request {
    enum jvm_request_kind kind;
    /* The rest is for HTTP and TASK. */
    uint64_t
        serial; /* the same for the whole request, also after a GC, and different for the thread's next */
    int64_t start_ns; /* on CLOCK_MONOTONIC; 0 if it is not recorded */
    /* In the first result with this serial: how many requests came before it that no read has seen. Summed
     * over a pool, that gives all requests that fell between the ticks. Below 0 if they are not counted.
     * Tomcat counts for a whole connector, so the sum includes the requests of its threads that are not read.
     */
    int32_t unseen;
};

/* Is called for each busy thread at each tick, and so takes a fraction of a microsecond. */
struct jvm_request jvm_request_of(struct jvm_requests *requests, const struct jvm_thread *thread,
                                  struct jvm_request_cache **cache);

/* From the least telling to the most. Within one request, a later kind replaces an earlier one. */
enum jvm_endpoint_kind {
    JVM_ENDPOINT_NONE,
    JVM_ENDPOINT_DISPATCHER, /* a servlet that serves all paths; the handler in the stack says more */
    JVM_ENDPOINT_HANDLER,    /* "OrdersServlet.doGet" */
    JVM_ENDPOINT_SPAN,       /* the name of the thread's outermost span */
    JVM_ENDPOINT_ROUTE,      /* "GET /orders/{id}" */
    JVM_ENDPOINT_PATH,       /* with uses_path: "GET /orders/{id}", from "/orders/42?full=1" */
};

/* A text is "" if it is absent, and has no control characters. */
struct jvm_request_labels {
    enum jvm_endpoint_kind endpoint_kind;
    char endpoint[JVM_ENDPOINT_BYTES];
    char trace_id[JVM_TRACE_ID_BYTES];
    char span_id[JVM_SPAN_ID_BYTES];                        /* of the outermost span that can be found */
    char mdc_values[JVM_MAX_MDC_KEYS][JVM_MDC_VALUE_BYTES]; /* by the index of the key */
};

/* Opaque. The thread is in the same request, with the same labels, while these fields keep their values. A
 * thread that runs can be in its next request by the time a signal takes its stack, so the handler checks
 * them. */
struct jvm_request_witnesses {
    uint32_t gc_count;
    uint32_t count;
    uint32_t trace_index;                                 /* of the reference to the trace's context, or 0 */
    struct jvm_witness fields[JVM_MAX_REQUEST_WITNESSES]; /* the server's or the executor's come first */
};

/* Call it right after jvm_request_of, with its result. */
void jvm_request_witnesses_of(const struct jvm_request *request, const struct jvm_request_cache *cache,
                              struct jvm_request_witnesses *witnesses);

/* These two are signal-safe, and need no lock. The first is only a hint, since it ignores collections. */
bool jvm_witness_holds(const struct jvm_witness *witness);
bool jvm_request_witnesses_hold(const struct jvm_request_witnesses *witnesses);

/* Call it right after jvm_request_witnesses_of, to which it adds. Any kind of thread can have a span or an
 * MDC. JVM_GC_ACTIVE if the thread may have labels that cannot be read now, or that may belong to another
 * request. */
enum jvm_lookup_result jvm_request_labels(struct jvm_requests *requests, const struct jvm_thread *thread,
                                          const struct jvm_request *request, struct jvm_request_cache **cache,
                                          struct jvm_request_labels *labels,
                                          struct jvm_request_witnesses *witnesses);
