/* Names the frames of native code. */
#pragma once

#include "jvmti/jvm.h"

/* jvm_describe_frame for a frame of the kind FRAME_NATIVE. */
enum jvm_walk_result native_symbols_describe(const struct jvm_frame *frame, struct jvm_frame_infos *infos);
