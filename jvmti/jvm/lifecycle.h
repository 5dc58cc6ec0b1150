/* Connects the agent to the JVM. Part of jvmti/jvm.h, which defines the terms used here. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct jvm_callbacks {
    void (*started)(void); /* Java code can now run. Called only if the agent was loaded at launch. */
    void (*exiting)(void); /* The JVM or the process is about to end. Called once. */
};

/* Gets a JVMTI environment and registers the callbacks. Call it from Agent_OnLoad or Agent_OnAttach. Only the
 * first success has an effect. Calls into the JVM. */
bool jvm_connect(void *java_vm, const struct jvm_callbacks *callbacks, struct error *err);

/* Finds this JVM's memory layout, chooses between the stack walker and the fallback, and installs the hooks,
 * which stay for the JVM's life. Call it once Java code can run, before the rest of jvm.h. Call it again at
 * the start of each recording, to retry the steps that have failed. A control function; calls into the JVM.
 */
bool jvm_init(struct error *err);

/* Does the periodic work for which there is no event: finds the renames that the hook missed, and retries the
 * missing features. Returns the nanoseconds until it should be called again. A control function; calls into
 * the JVM. */
int64_t jvm_poll(void);

/* Attaches the calling thread as a daemon that is not reported to the listener. Any thread may call these,
 * and 32 can be attached at a time. Both call into the JVM. */
bool jvm_attach_agent_thread(struct error *err);
void jvm_detach_agent_thread(void);

/* The features that a recording can do without. jvm_init and jvm_poll keep trying to set up the missing ones.
 */
enum jvm_feature {
    JVM_LOCK_OWNERS,
    JVM_VIRTUAL_THREADS,
    JVM_DESCRIPTORS, /* without it, only the kernel tells which descriptor a native call is on */
    JVM_RENAME_HOOK, /* without it, only jvm_poll notices renames */
    JVM_EXIT_HOOK,   /* without it, only JVMTI's VMDeath event reports the exit */
    JVM_FEATURE_COUNT,
};

/* Why the latest attempt to set up the feature failed. A control function; does not call into the JVM. */
const char *jvm_why_missing(enum jvm_feature feature);

/* ---- Any thread may call the rest. None calls into the JVM. */

/* Bit N is set while feature N is missing. A bit that has been cleared is never set again. */
unsigned jvm_missing_features(void);

/* For example, "OpenJDK 64-Bit Server VM 17.0.15+6". */
const char *jvm_version(void);

/* Whether some code was compiled without DebugNonSafepoints, usually because the agent was attached late.
 * Such code records which inlined method is running only at its safepoints. */
bool jvm_inlining_is_approximate(void);

/* Whether a thread is ending the process from inside the JVM, as with -XX:+ExitOnOutOfMemoryError. That
 * thread never reaches a safepoint, so a call into the JVM that waits for a safepoint never returns. */
bool jvm_is_halting(void);
