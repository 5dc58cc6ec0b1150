/* The requests of the fake JVM's threads, by the threads' ids. All start as JVM_REQUEST_UNKNOWN. */
#pragma once

#include "jvmti/jvm.h"

enum { FAKE_REQUEST_THREADS = 512 };

extern struct fake_request {
    struct jvm_request request;
    struct jvm_request_labels labels;
    int64_t clock_ns;        /* if it is not 0, jvm_thread_clock_ns gives it */
    int moves_on_read;       /* if not 0, the place to which the thread moves while its request is read */
    bool ends_after_reading; /* so its witnesses do not hold */
    bool hides_labels;
    bool is_unreadable;
    bool has_ended; /* for the virtual thread with this serial */
} fake_requests[FAKE_REQUEST_THREADS];

extern int64_t fake_next_serial;
extern int64_t fake_visited_serial; /* what jvm_virtual_hold holds */
