/* Reads the references in a compiled frame that is in a call, by its debug data (debugInfo.cpp). They are as
 * the frame has them, so the collector may have yet to update them. */
#pragma once

#include "jvmti/unwind/frames.h"

/* Reads the next value of a scope's list, and sets *reference to it, or to 0 if it is no reference in the
 * frame. False at a value that we cannot step over. */
bool scope_value_read(uintptr_t *stream, const struct frame_place *place, uintptr_t *reference);

/* Reads the reference fields of the objects that escape analysis has removed, which exist only as values in
 * the frame. Returns their number. */
size_t scope_removed_fields(const struct jvm_frame *frame, const struct frame_place *place,
                            uintptr_t *references, size_t capacity);
