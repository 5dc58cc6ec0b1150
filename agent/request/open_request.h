/* A request that a thread, platform or virtual, is working on: its identity, its labels and its steps so far.
 * The sampler lock protects it. */
#pragma once

#include "agent/request/steps.h"
#include "agent/request/tracker.h"

enum { MAX_UNCERTAIN_TICKS = 2 }; /* at either end of a request; with more, it is only "at least" as long */

/* What one tick has read of a thread's request. */
struct request_reading {
    struct jvm_request request;
    bool has_read_labels;
    bool has_labels;
    struct jvm_request_labels labels; /* only with has_labels */
    bool may_have_missed_labels;      /* they could not be read, or the thread has left its stack */
    struct jvm_request_witnesses witnesses;
};

struct open_request {
    enum jvm_request_kind kind; /* UNKNOWN, HTTP or TASK */
    uint64_t serial;
    enum request_boundary boundary;
    unsigned flags; /* a set of enum request_flag */
    uint32_t unseen;
    uint32_t earlier_ticks; /* those before first_tick, which have no steps */
    uint64_t first_tick;    /* of its steps */
    struct step_list steps;

    enum jvm_endpoint_kind endpoint_kind;
    uint32_t endpoint; /* with context, as samples have it */
    uint32_t context;
    char *own_endpoint; /* these two are as they were read; they may be NULL */
    char *own_context;
    char trace_id[JVM_TRACE_ID_BYTES];
    char span_id[JVM_SPAN_ID_BYTES];
    uint8_t trace_absence;                 /* grows with each reading in a row that lacks the trace */
    uint32_t mdc_hashes[JVM_MAX_MDC_KEYS]; /* of each key's latest value; 0 if it has had none */

    /* Owned by platform/request_sampling.c: */
    struct jvm_witness witness; /* changes when the request ends; may have no address */
    bool has_been_idle;
    bool has_unread_step; /* whose labels are not known, so it may be of another trace than a later step */
    uint64_t unread_step_tick; /* of the first such step */
    bool is_in_doubt;          /* the latest reading failed */
    uint64_t confirmed_tick;   /* the latest at which it was certain to be the thread's request */
};

/* Reads the identity. request_read_labels may follow. */
void request_read(struct request_tracker *tracker, const struct jvm_thread *thread,
                  struct jvm_request_cache **cache, struct request_reading *reading);
void request_read_labels(struct request_tracker *tracker, const struct jvm_thread *thread,
                         struct jvm_request_cache **cache, struct request_reading *reading);

static inline bool reading_has_identity(const struct request_reading *reading)
{
    return reading->request.kind == JVM_REQUEST_HTTP || reading->request.kind == JVM_REQUEST_TASK;
}

/* Whether the reading's kind is one of the two with which nothing could be read. */
static inline bool reading_has_failed(const struct request_reading *reading)
{
    return reading->request.kind == JVM_REQUEST_PAUSED || reading->request.kind == JVM_REQUEST_UNREADABLE;
}

/* Begins a request from a reading that has not failed and is not BETWEEN. `otherwise` is its boundary if the
 * reading has no identity. NULL, after oom_note, if memory is short. */
struct open_request *open_request_new(struct request_tracker *tracker, const struct request_reading *reading,
                                      enum request_boundary otherwise, uint64_t first_tick);
void open_request_free(struct request_tracker *tracker, struct open_request *request); /* accepts NULL */

/* For a request whose beginning no tick saw. Dates it by the reading if that tells, or else marks it. */
void open_request_began_earlier(const struct request_tracker *tracker, struct open_request *request,
                                const struct request_reading *reading);

static inline bool open_request_has_identity(const struct open_request *request,
                                             const struct request_reading *reading)
{
    return reading->request.kind == request->kind &&
           (!reading_has_identity(reading) || reading->request.serial == request->serial);
}

/* Whether the thread has gone on to another trace, or to none, within one task or stretch. In a stretch
 * without a trace id, the MDC's values take its place. */
bool open_request_has_left_trace(struct open_request *request, const struct request_reading *reading);

/* Whether the reading would replace the request's context with another. */
bool open_request_context_changes(const struct request_tracker *tracker, const struct open_request *request,
                                  const struct request_reading *reading);

/* Whether the server or the executor tells the request from the thread's next. */
static inline bool open_request_is_known_by_serial(const struct open_request *request)
{
    return request->boundary == BOUNDARY_HTTP || request->boundary == BOUNDARY_TASK;
}

/* Whether only its labels do. */
static inline bool open_request_is_known_by_labels(const struct open_request *request)
{
    return !open_request_is_known_by_serial(request) && (*request->trace_id || request->own_context);
}

static inline bool open_request_may_leave_trace(const struct open_request *request)
{
    return open_request_is_known_by_labels(request) ||
           (request->boundary == BOUNDARY_TASK && *request->trace_id);
}

/* Whether the reading shows this request, and would give it no other trace id or context. */
bool open_request_is_confirmed_by(const struct request_tracker *tracker, const struct open_request *request,
                                  const struct request_reading *reading);

/* Takes the labels that the reading has. A label stays if it is absent from later readings. */
void open_request_update_labels(struct request_tracker *tracker, struct open_request *request,
                                const struct request_reading *reading);

/* Sets the sample's endpoint and context. A request without an endpoint gets one from the sample's stack. */
void open_request_label_sample(struct request_tracker *tracker, struct open_request *request,
                               struct thread_sample *sample);

void open_request_add_step(struct request_tracker *tracker, struct open_request *request,
                           const struct thread_sample *sample, uint64_t ticks);

/* As open_request_add_step, for a thread that only some ticks sample. Each of two samples stands for half of
 * the ticks between them. */
void open_request_add_sample(struct request_tracker *tracker, struct open_request *request,
                             const struct thread_sample *sample, struct tick_range when);

/* How a request is reported. */
struct request_ending {
    bool is_open;
    uint64_t noticed_tick; /* as in struct request_report */
    filter_bits matches;
    double weight;
    const struct open_step *last_step; /* one that follows the request's own steps, or NULL */
};

/* Does nothing if there are no steps. */
void open_request_report(const struct request_tracker *tracker, const struct open_request *request,
                         const struct request_ending *ending, const struct batch_sink *sink);

/* Reports a single wait of ending->last_step's ticks. */
void report_single_wait(const struct request_tracker *tracker, uint64_t first_tick, unsigned flags,
                        const struct request_ending *ending, const struct batch_sink *sink);

void open_request_remap(struct open_request *request, struct compaction *compaction); /* accepts NULL */
