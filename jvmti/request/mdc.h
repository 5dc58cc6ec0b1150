/* Reads the MDC of logback, log4j 2 and log4j 1. */
#pragma once

#include "jvmti/jvm.h"
#include "jvmti/request/thread_locals.h"
#include "jvmti/request/values.h"

/* The value of a key in what one of these libraries keeps in its ThreadLocal, or 0. mdc may be any object. */
uintptr_t mdc_get(uintptr_t mdc, struct map_key key, struct jvm_request_witnesses *witnesses);

/* Fills labels->mdc_values from the MDCs of a Thread. False if ZGC has hidden a part. */
bool mdc_read(uintptr_t thread, const struct local_keys *mdcs, const struct map_key *keys, size_t key_count,
              struct jvm_request_labels *labels, struct jvm_request_witnesses *witnesses);
