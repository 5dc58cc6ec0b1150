/* A JVM that runs java-test/support/Console.java in the test's folder. Anything on its stdout other than the
 * answer to a call fails the test. */
#pragma once

#include "tests/jvm/harness/child.h"
#include "tests/jvm/harness/test_env.h"

struct launch {
    const char *agent;   /* the options for -agentpath; NULL to start without the agent */
    const char *library; /* NULL for libwallprof.so */
    const char *wrapper; /* a command that becomes the JVM, such as env; may be NULL */
    const char *flags;   /* for the JVM; may be NULL */
};

struct jvm {
    struct child child;
    const char *library; /* what an attach loads */
    struct moment last;  /* when the launch, or the latest call or request, took effect */
};

/* Returns once main runs. */
struct jvm *jvm_launch(struct launch launch);

/* The JVM must refuse to start. Returns its stderr. */
char *jvm_launch_refused(const char *agent);

/* Calls a static method of a workload, as in "Pools.park worker 8". Returns its result. */
const char *jvm_call(struct jvm *jvm, const char *format, ...) PRINTF_LIKE(2);
int64_t jvm_number(struct jvm *jvm, const char *call);

void jvm_signal(struct jvm *jvm, int signal);

/* Lets main return; the exit code must be 0. */
void jvm_finish(struct jvm *jvm);
void jvm_expect_exit(struct jvm *jvm, int code);

/* The stderr of the latest JVM, so far. */
char *jvm_stderr(void);
