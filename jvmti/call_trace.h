/* The fallback for a JVM whose layout is not known: stacks from AsyncGetCallTrace, names from JVMTI. */
#pragma once

#include <jvmti.h>

#include "jvmti/jvm.h"

void call_trace_set_callbacks(jvmtiEventCallbacks *events);
bool call_trace_prepare(struct error *err);

/* For jvm_walk_self. Signal-safe. */
enum jvm_outcome call_trace_take(uintptr_t id, void *ucontext, struct jvm_stack *stack);

/* For jvm_frame_calls. The first time that it meets a method, it leaves the work to call_trace_poll. */
enum jvm_outcome call_trace_name(const struct jvm_frame *frame, struct jvm_calls *calls);

/* jvm_poll's share. Returns the time after which it should be called again. */
int64_t call_trace_poll(JNIEnv *jni);

/* AsyncGetCallTrace's own types, which no JDK header declares (forte.cpp). */
struct call_trace_frame {
    jint bci;
    jmethodID method;
};

struct call_trace {
    JNIEnv *jni;
    jint count; /* or a negative reason */
    struct call_trace_frame *frames;
};

extern void (*async_get_call_trace)(struct call_trace *trace, jint depth, void *ucontext);
