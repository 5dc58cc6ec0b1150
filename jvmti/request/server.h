/* What the readers of Tomcat and Jetty have in common. */
#pragma once

#include "base/clock.h"
#include "jvmti/hotspot/witness.h"
#include "jvmti/request/endpoint.h"
#include "jvmti/request/kept.h"
#include "jvmti/request/values.h"

/* The request on which a thread works. */
struct http_request {
    uintptr_t object; /* 0 if there is none, or OOP_NEEDS_BARRIER if that is not known */
    uint64_t serial;
    uintptr_t jetty_channel; /* 0 for Tomcat */
    struct jvm_witness link; /* the ThreadLocal that led from the thread to the channel, if any */
    bool is_counted;         /* by its connector */
};

/* Fields whose values stay the same for as long as the thread stays in one request, and no longer. */
struct http_witnesses {
    /* 0 if a later request could have the same values. A signal handler still checks the fields then, since
     * they change when this request ends. */
    size_t count;
    struct jvm_witness fields[4];
    /* The request's objects, and those that have the fields. Shenandoah leaves an old copy unchanged, so the
     * fields count only while none of these has moved. */
    struct kept objects[4];
};

/* Turns a System.currentTimeMillis into CLOCK_MONOTONIC, or gives 0 if it is not in the past. */
static inline int64_t monotonic_from_millis(int64_t epoch_ms)
{
    int64_t now_ns = clock_ns(CLOCK_REALTIME);
    if (epoch_ms <= 0 || epoch_ms > now_ns / NS_PER_MS)
        return 0;
    return monotonic_ns() - (now_ns - epoch_ms * NS_PER_MS);
}

/* The String with the route that Spring MVC has matched, from a map of a request's attributes, or 0. */
uintptr_t spring_route(uintptr_t attributes);

/* Whether the servlet's mapping need not be read again. ZGC may have hidden a part of it. */
static inline bool knows_servlet(const struct endpoint *endpoint)
{
    return endpoint->has_servlet && !heap.zgc_bad_mask_at;
}
