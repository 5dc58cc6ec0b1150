/* Reads the debug data of a compiled method: the chain of inlined methods at a pc, and where their local
 * variables are (HotSpot's ScopeDesc). Signal-safe. */
#pragma once

#include "jvmti/unwind/frames.h"

/* One method of a chain of inlined methods. */
struct scope {
    uint32_t caller; /* the offset of the caller's scope, or 0 */
    uintptr_t method;
    uint32_t bci;
    uint32_t locals;   /* the offset of the list of its local variables, or 0 */
    uint32_t monitors; /* likewise, of the monitors that it holds */
};

/* The offset of the innermost scope at a compiled frame's pc, or 0. */
uint32_t scope_find(const struct jvm_frame *frame);

struct scope scope_read(uintptr_t nmethod, uint32_t offset);

/* The address of a local variable of type int, in a frame that is in a call. 0 if it is not kept there. */
uintptr_t scope_int_local(uintptr_t nmethod, const struct scope *scope, uint32_t index,
                          const struct frame_place *place);
