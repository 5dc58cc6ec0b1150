/* Finds the ThreadLocals in which Jetty, OpenTelemetry and the logging libraries keep what is current.
 *
 * Jetty's is known by its value, a connection. An application's own ThreadLocal may well hold a map or an old
 * context, so such a value only starts a search of the loaded classes, for the libraries' static fields. A
 * JVM without these libraries is never searched. */
#pragma once

#include <jni.h>

#include "jvmti/jvm.h"
#include "jvmti/request/thread_locals.h"
#include "jvmti/request/values.h"

struct libraries {
    struct map_key mdc_keys[JVM_MAX_MDC_KEYS];
    size_t mdc_key_count;
    struct local_keys jetty_connections, contexts, mdcs;
    struct local_keys candidates; /* those whose values have started a search */
    _Atomic bool needs_search;
    int64_t next_search_ns, search_gap_ns;
};

/* Looks at all the values of a Thread, which takes a microsecond or two. Any thread may call it. */
void libraries_learn_from(struct libraries *libraries, uintptr_t thread);

/* Searches the classes if that is needed. A control function; calls into the JVM. */
void libraries_poll(struct libraries *libraries, JNIEnv *jni);
