/* Finds a request in the frames of a server's thread. That takes a hundred times as long as the other ways,
 * but nothing else leads to a stream of HTTP/2, or to an asynchronous dispatch in Jetty. Hold the sampler
 * lock. */
#pragma once

#include "base/cpu_budget.h"
#include "jvmti/jvm.h"

/* Starts as zeros. */
struct dispatch_search {
    struct cpu_budget budget;
    int64_t found_ns; /* when a search last succeeded */
};

/* Gives Tomcat's Request or Jetty's channel, or 0. OOP_NEEDS_BARRIER if there may well be one, but searches
 * have used up their time. misses is the number of reads in a row that have found the thread busy without a
 * request, this one included. The caller must check that the thread still works on the result. */
uintptr_t dispatch_search_thread(struct dispatch_search *search, const struct jvm_thread *thread,
                                 uint32_t misses);
