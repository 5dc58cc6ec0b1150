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

/* A value in a scope's lists is one of these codes and its operands (debugInfo.cpp). These have one operand.
 */
enum { VALUE_LOCATION = 0, VALUE_CONSTANT_INT = 1, VALUE_CONSTANT_OOP = 2, VALUE_OBJECT_ID = 6 };

/* The operand of VALUE_LOCATION (location.hpp). Its offset is a register's number, or counts slots from sp.
 */
enum {
    LOCATION_TYPE_MASK = 0xf,
    LOCATION_IN_REGISTER = 0x10,
    LOCATION_OFFSET_SHIFT = 5,
    LOCATION_SLOT_BYTES = 4,
};

/* The address of the value at a location, in a frame that is in a call, or 0. Compiled code keeps no register
 * across a call but the fp. */
uintptr_t scope_location_address(uint32_t location, const struct frame_place *place);

/* The offset of the innermost scope at a compiled frame's pc, or 0. */
uint32_t scope_find(const struct jvm_frame *frame);

/* Likewise, of the list of the objects that escape analysis has removed. Scopes refer to those by id. */
uint32_t scope_find_removed_objects(const struct jvm_frame *frame);

struct scope scope_read(uintptr_t nmethod, uint32_t offset);

/* The address of a local variable of type int, in a frame that is in a call. 0 if it is not kept there. */
uintptr_t scope_int_local(uintptr_t nmethod, const struct scope *scope, uint32_t index,
                          const struct frame_place *place);
