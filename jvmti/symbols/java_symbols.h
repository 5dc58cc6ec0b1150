/* Turns a Java frame into method names and lines, by reading the JVM's metadata. Nothing keeps that metadata
 * alive, so the result counts only if the frame's generation is still the same afterwards. */
#pragma once

#include "jvmti/jvm.h"

/* jvm_describe_frame for an interpreted or compiled frame. */
enum jvm_walk_result java_symbols_describe(const struct jvm_frame *frame, struct jvm_frame_infos *infos);
