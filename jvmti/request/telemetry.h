/* Reads OpenTelemetry's current Context, of the SDK or of the Java agent. */
#pragma once

#include "jvmti/request/endpoint.h"
#include "jvmti/request/values.h"

struct trace_ids {
    char trace_id[JVM_TRACE_ID_BYTES];
    char span_id[JVM_SPAN_ID_BYTES];
};

enum span_found {
    FOUND_NO_ROOT,
    FOUND_ROOT,         /* the ids are of a root span: one whose parent, if any, is in another process */
    FOUND_OTHER_FIELDS, /* this version of OpenTelemetry cannot be read */
};

/* Fills ids, and improves the endpoint if the context has a root span. Within an HTTP request, a span that
 * has ended is left over from an earlier request, and is ignored. */
enum span_found telemetry_read(uintptr_t context, bool is_http, struct trace_ids *ids,
                               struct endpoint *endpoint);
