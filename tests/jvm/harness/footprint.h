/* Finds leaks in a JVM. */
#pragma once

#include "tests/jvm/harness/jvm.h"

/* JVM flags that keep the JVM's own memory steady. The heap is resident from the start, fully compacted and
 * counted to the byte. Little is compiled, since the compilers' arenas come and go by the megabyte. From JDK
 * 17 on, monitors are freed soon. */
#define STEADY_MEMORY_FLAGS                                                                                \
    "-Xms32m -Xmx32m -XX:+AlwaysPreTouch -XX:+UseSerialGC -XX:MarkSweepAlwaysCompactCount=1 -XX:-UseTLAB " \
    "-XX:TieredStopAtLevel=1 -XX:CompileCommand=quiet '-XX:CompileCommand=compileonly,Threads::*' "        \
    "'-XX:CompileCommand=compileonly,Churn::*' '-XX:CompileCommand=compileonly,java.lang.Thread::*' "      \
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:AvgMonitorsPerThreadEstimate=1"

/* In the order of java-test/support/Footprint.java. MALLOC_BYTES includes the blocks of the agent's own
 * allocator. */
enum resource { MALLOC_BYTES, RESIDENT_BYTES, HEAP_BYTES, CODE_BYTES, OPEN_FILES, THREADS, RESOURCE_COUNT };

/* The exact size of the live blocks of the agent's own allocator. 0 before the first attach. */
int64_t agent_allocated_bytes(const struct jvm *jvm);

enum { LEAK_ROUNDS = 5 };

/* Runs round LEAK_ROUNDS times. The median growth of each resource must be within allowed: a leak shows in
 * every round, while the JVM's own pools fill and empty in one or two. Prints the medians. */
void expect_flat(struct jvm *jvm, void (*round)(struct jvm *jvm), const int64_t allowed[RESOURCE_COUNT]);
