/* Names the frames that JVMTI returns, and keeps the names for jvm_describe_frame. */
#pragma once

#include <jvmti.h>

#include "jvmti/jvm.h"

/* Asks for the capabilities that give files and lines. Without them, frames have only methods. */
void method_cache_prepare(void);

/* Asks JVMTI for a frame's method, file and line, without the cache. The caller frees call->method and
 * call->file, even on failure. */
enum jvm_walk_result method_name_from_jvmti(JNIEnv *jni, const jvmtiFrameInfo *info,
                                            struct jvm_frame_info *call);

/* Only one thread at a time may call these four. A frame that was added can be named until the second
 * method_cache_trim from now. A jmethodID does not keep its method loaded, so call method_cache_add right
 * after taking the stack. For another thread's stack, see thread_dump.h. */
enum jvm_walk_result method_cache_add(JNIEnv *jni, const jvmtiFrameInfo *info, struct jvm_frame *frame);
/* For a frame that has names, in modified UTF-8, instead of an id. */
enum jvm_walk_result method_cache_add_names(const char *class_name, const char *method, const char *file,
                                            int32_t line, struct jvm_frame *frame);
void method_cache_trim(void);
void method_cache_clear(void);

/* jvm_describe_frame for a FRAME_FROM_JVMTI. Any thread may call it; it does not call into the JVM. */
enum jvm_walk_result method_cache_calls(const struct jvm_frame *frame, struct jvm_frame_infos *calls);
