/* Implements jvm_request_labels. */
#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "jvmti/request/jetty.h"
#include "jvmti/request/mdc.h"
#include "jvmti/request/state.h"

/* Looks for libraries in each platform thread once, every few ticks, and in one read of so many.
 * That is a prime, so that the turn does not always fall on the same threads. */
static void learn_libraries(struct jvm_requests *requests, struct jvm_request_cache *cache, bool is_virtual)
{
    enum { READS_FOR_EACH_LOOK = 127 };
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
    bool is_due = requests->label_reads++ % READS_FOR_EACH_LOOK == 0 || now_ns >= requests->next_look_ns;
    if (is_due || (!cache->has_shown_locals && !is_virtual)) {
        libraries_learn_from(&requests->libraries, kept_address(cache->thread));
        requests->next_look_ns = now_ns + 30 * NS_PER_MS;
    }
    cache->has_shown_locals = true;
}

static void read_server(const struct jvm_requests *requests, const struct jvm_request_cache *cache,
                        struct endpoint *endpoint)
{
    if (endpoint->kind >= (requests->uses_path ? JVM_ENDPOINT_PATH : JVM_ENDPOINT_ROUTE))
        return;
    if (cache->http.jetty_channel)
        jetty_read_endpoint(cache->http.object, requests->uses_path, endpoint);
    else
        tomcat_read_endpoint(cache->http.object, requests->uses_path, endpoint);
}

/* Keeps an HTTP request's labels, which then need not be read at each tick. */
static void remember(struct jvm_request_cache **cache, const struct known_labels *known)
{
    if (!(*cache)->has_known_labels) {
        struct jvm_request_cache *larger = oom_check(realloc(*cache, sizeof **cache + sizeof *known));
        if (!larger)
            return;
        *cache = larger;
        larger->has_known_labels = true;
    }
    (*cache)->known[0] = *known;
}

static bool is_complete(const struct jvm_requests *requests, const struct known_labels *known)
{
    bool needs_ids = local_keys_count(&requests->libraries.contexts) > 0 && !known->has_root_ids;
    return !needs_ids &&
           known->endpoint.kind >= (requests->uses_path ? JVM_ENDPOINT_PATH : JVM_ENDPOINT_ROUTE);
}

/* Returns whether the thread may have a context of OpenTelemetry. */
static bool read_endpoint_and_ids(struct jvm_requests *requests, const struct jvm_request_cache *cache,
                                  bool is_http, struct known_labels *known,
                                  struct jvm_request_witnesses *witnesses)
{
    if (is_http)
        read_server(requests, cache, &known->endpoint);
    if (known->has_root_ids && known->endpoint.kind >= JVM_ENDPOINT_ROUTE)
        return true;
    uintptr_t context =
        thread_local_any(kept_address(cache->thread), &requests->libraries.contexts, witnesses);
    if (witnesses && is_object(context))
        witnesses->trace_index = witnesses->count - 1;
    struct trace_ids ids = {0};
    enum span_found found = telemetry_read(context, is_http, &ids, &known->endpoint);
    if (found == FOUND_OTHER_FIELDS && reads_hold(cache->gcs))
        requests->is_telemetry_unreadable = true;
    if (!known->has_root_ids) {
        known->ids = ids;
        known->has_root_ids = found == FOUND_ROOT;
    }
    return context != 0;
}

static bool has_any(const struct jvm_request_labels *labels)
{
    for (size_t i = 0; i < JVM_MAX_MDC_KEYS; i++)
        if (labels->mdc_values[i][0])
            return true;
    return labels->endpoint[0] || labels->trace_id[0];
}

enum jvm_lookup_result jvm_request_labels(struct jvm_requests *requests, const struct jvm_thread *thread,
                                          const struct jvm_request *request,
                                          struct jvm_request_cache **cache_at,
                                          struct jvm_request_labels *labels,
                                          struct jvm_request_witnesses *witnesses)
{
    struct jvm_request_cache *cache = *cache_at;
    if (!cache || !cache->has_role || request->kind == JVM_REQUEST_PAUSED ||
        request->kind == JVM_REQUEST_UNREADABLE)
        return JVM_NONE;
    learn_libraries(requests, cache, thread->virtual.serial != 0);
    const struct libraries *libraries = &requests->libraries;
    bool is_http = request->kind == JVM_REQUEST_HTTP;
    bool has_mdc = libraries->mdc_key_count > 0 && local_keys_count(&libraries->mdcs) > 0;
    if (!is_http && !has_mdc && local_keys_count(&libraries->contexts) == 0)
        return JVM_NONE;

    if (is_http)
        witnesses = NULL; /* its labels stay its own, whatever becomes of the span and the MDC */
    struct known_labels known = {.serial = request->serial};
    if (is_http && cache->has_known_labels && cache->known[0].serial == request->serial)
        known = cache->known[0];
    bool is_known = is_complete(requests, &known);
    bool has_context = !is_known && read_endpoint_and_ids(requests, cache, is_http, &known, witnesses);
    for (size_t i = 0; i < JVM_MAX_MDC_KEYS; i++)
        labels->mdc_values[i][0] = '\0';
    bool hides_mdc = has_mdc && !mdc_read(kept_address(cache->thread), &libraries->mdcs, libraries->mdc_keys,
                                          libraries->mdc_key_count, labels, witnesses);

    if (!is_known || has_mdc) {
        bool has_serial = is_http || request->kind == JVM_REQUEST_TASK;
        if ((has_serial && !request_lasts(cache, request)) || !reads_hold(cache->gcs))
            return JVM_GC_ACTIVE;
    }
    if (witnesses && !jvm_request_witnesses_hold(witnesses))
        return JVM_GC_ACTIVE;
    if (is_http && !is_known)
        remember(cache_at, &known);
    labels->endpoint_kind = known.endpoint.kind;
    memcpy(labels->endpoint, known.endpoint.text, sizeof labels->endpoint);
    memcpy(labels->trace_id, known.ids.trace_id, sizeof labels->trace_id);
    memcpy(labels->span_id, known.ids.span_id, sizeof labels->span_id);
    if (has_any(labels))
        return JVM_FOUND;
    bool may_hide_span = heap.zgc_bad_mask_at && has_context;
    return may_hide_span || hides_mdc ? JVM_GC_ACTIVE : JVM_NONE;
}
