/* Makes the name of an endpoint from what a server or a span knows. */
#pragma once

#include "jvmti/jvm.h"

struct endpoint {
    enum jvm_endpoint_kind kind;
    bool has_servlet; /* endpoint_from_servlet has had its turn */
    char text[JVM_ENDPOINT_BYTES];
};

enum { METHOD_BYTES = 16 };

/* These replace the endpoint if they make one of a later kind. method is the request's, as the client sent
 * it. */
void endpoint_from_route(struct endpoint *endpoint, const char *method, const char *route);
void endpoint_from_path(struct endpoint *endpoint, const char *method, const char *path);
void endpoint_from_span_name(struct endpoint *endpoint, const char *name);

/* mapping is the pattern that chose the servlet, as it is configured, or "" if that is not known.
 * servlet_class has dots. */
void endpoint_from_servlet(struct endpoint *endpoint, const char *method, const char *context_path,
                           const char *mapping, const char *servlet_class);
