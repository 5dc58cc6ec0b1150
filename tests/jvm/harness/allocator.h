/* Lets a test fail the allocations of libwallprof-oom.so. */
#pragma once

#include "tests/jvm/oom_inject/allocator.h"

/* Call it before a JVM in the test's folder loads that library. */
struct allocator *share_allocator(void);
