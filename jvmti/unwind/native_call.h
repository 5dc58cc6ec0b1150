/* Finds the java.io.FileDescriptor that a thread has passed to a native method. It is read from that method's
 * frame, where the JVM keeps the object arguments for the length of the call. That needs no system call. */
#pragma once

#include <jni.h>

#include "base/error.h"
#include "jvmti/jvm.h"

/* Call it after heap_layout_init. Calls into the JVM. Until it has succeeded, no call has a slot. */
bool native_call_init(JNIEnv *jni, struct error *err);

struct native_call {
    uintptr_t slot;  /* the address of the argument in the frame; 0 if the method takes no descriptor */
    uintptr_t field; /* if not 0, the argument is a stream or socket with the FileDescriptor at this offset */
    bool is_library; /* the code is not the JDK's or the JVM's own */
    bool has_no_peer; /* it waits for any of many descriptors, or closes one */
};

/* The call that a thread with this anchor is in. */
struct native_call native_call_at(const struct jvm_frame_anchor *anchor);

/* The call's FileDescriptor, or 0 if it cannot be read. It counts only if the thread is still in the call
 * afterwards, and no_gc_since holds. Under a ZGC whose forwarding tables are not known, it can be out of
 * date even then. */
uintptr_t native_call_descriptor(const struct native_call *call);

/* The number in a FileDescriptor. Only some of the JDK's classes set it to -1 when they close it. */
int file_descriptor_number(uintptr_t descriptor);
