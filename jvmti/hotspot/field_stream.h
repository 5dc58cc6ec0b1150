/* From JDK 21 on, a class describes its fields in a stream of integers (fieldInfo.hpp): the numbers of
 * declared and of injected fields, and then the fields in that order. */
#pragma once

#include "jvmti/hotspot/unsigned5.h"
#include "jvmti/hotspot/vm_structs.h"

struct field_info {
    uint32_t name_index, signature_index, offset, access_flags;
    uint32_t flags; /* HotSpot's own */
};

/* The bit of field_info.flags that a constant of FieldInfo::FieldFlags names. */
static inline uint32_t field_flag(struct vm_needs *needs, const char *constant)
{
    return UINT32_C(1) << vm_need_constant(needs, constant) % 32;
}

/* The flags that each announce one more integer after a field. */
static inline uint32_t field_flags_with_extra_integer(struct vm_needs *needs)
{
    return field_flag(needs, "FieldInfo::FieldFlags::_ff_initialized") |
           field_flag(needs, "FieldInfo::FieldFlags::_ff_generic") |
           field_flag(needs, "FieldInfo::FieldFlags::_ff_contended");
}

/* Reads a field, and moves *stream past it. */
static inline struct field_info field_stream_next(uintptr_t *stream, uint32_t flags_with_extra_integer)
{
    struct field_info field = {.name_index = unsigned5_read(stream)};
    field.signature_index = unsigned5_read(stream);
    field.offset = unsigned5_read(stream);
    field.access_flags = unsigned5_read(stream);
    field.flags = unsigned5_read(stream);
    for (int left = __builtin_popcount(field.flags & flags_with_extra_integer); left > 0; left--)
        unsigned5_read(stream);
    return field;
}
