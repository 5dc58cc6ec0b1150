/* Finds leaks in a JVM. */
#pragma once

#include "tests/jvm/harness/jvm.h"

/* A heap that is resident from the start, and no C2, whose arenas come and go by the megabyte. */
#define STEADY_MEMORY_FLAGS "-Xms32m -Xmx32m -XX:+AlwaysPreTouch -XX:+UseSerialGC -XX:TieredStopAtLevel=1"

struct footprint {
    int64_t malloc_bytes;
    int64_t resident_bytes;
    int64_t heap_bytes;
    int64_t code_bytes;
    int64_t files;
    int64_t threads;
};

struct footprint footprint_of(struct jvm *jvm);

/* The JVM must not have grown since before by more than allowed. Prints the growth. */
void expect_flat(struct jvm *jvm, struct footprint before, struct footprint allowed);
