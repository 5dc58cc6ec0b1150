#include "jvmti/unwind/scope.h"

#include "jvmti/hotspot/unsigned5.h"

/* A PcDesc covers the code up to its pc. 0 if there is none. */
static uintptr_t find_pc_desc(const struct jvm_frame *frame)
{
    int32_t wanted = (int32_t)(frame->code + frame->position - blob_section(frame->code, &layout.blob.code));
    uintptr_t first = blob_section(frame->code, &layout.nmethod.pcs);
    uintptr_t count = (blob_section(frame->code, &layout.nmethod.pcs_end) - first) / layout.pc_desc.size;
    uintptr_t low = 0;
    for (uintptr_t high = count; low < high;) {
        uintptr_t middle = low + (high - low) / 2;
        if ((int32_t)safe_read_u32(first + middle * layout.pc_desc.size + layout.pc_desc.pc) < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    uintptr_t found = first + low * layout.pc_desc.size;
    if (low == count ||
        (frame->kind == FRAME_AT_CALL && (int32_t)safe_read_u32(found + layout.pc_desc.pc) != wanted))
        return 0;
    return found;
}

uint32_t scope_find(const struct jvm_frame *frame)
{
    uintptr_t pc_desc = find_pc_desc(frame);
    return pc_desc ? safe_read_u32(pc_desc + layout.pc_desc.scope) : 0;
}

uint32_t scope_find_removed_objects(const struct jvm_frame *frame)
{
    uintptr_t pc_desc = find_pc_desc(frame);
    return pc_desc ? safe_read_u32(pc_desc + layout.pc_desc.objects) : 0;
}

struct scope scope_read(uintptr_t nmethod, uint32_t offset)
{
    uintptr_t stream = blob_section(nmethod, &layout.nmethod.scopes) + offset;
    struct scope scope = {.caller = unsigned5_read(&stream)};
    uintptr_t index = unsigned5_read(&stream) - 1;
    scope.method =
        safe_read_word(blob_section(nmethod, &layout.nmethod.metadata) + index * sizeof(uintptr_t));
    uint32_t bci = unsigned5_read(&stream); /* stored one too high; 0 is the method's entry */
    scope.bci = bci ? bci - 1 : 0;
    scope.locals = unsigned5_read(&stream);
    unsigned5_read(&stream); /* the expression stack */
    scope.monitors = unsigned5_read(&stream);
    return scope;
}

uintptr_t scope_location_address(uint32_t location, const struct frame_place *place)
{
    uintptr_t offset = location >> LOCATION_OFFSET_SHIFT;
    if (location & LOCATION_IN_REGISTER)
        return offset == VM_REGISTER_FP ? place->fp_slot : 0;
    return place->base + offset * LOCATION_SLOT_BYTES;
}

static uintptr_t int_address(uint32_t location, const struct frame_place *place)
{
    enum { NORMAL = 1, INT_IN_LONG = 3 };
    uint32_t type = location & LOCATION_TYPE_MASK;
    return type == NORMAL || type == INT_IN_LONG ? scope_location_address(location, place) : 0;
}

/* The list is a count and then the values. We can step over only those with one operand. */
uintptr_t scope_int_local(uintptr_t nmethod, const struct scope *scope, uint32_t index,
                          const struct frame_place *place)
{
    uintptr_t stream = blob_section(nmethod, &layout.nmethod.scopes) + scope->locals;
    if (!scope->locals || index >= unsigned5_read(&stream))
        return 0;
    for (uint32_t i = 0; i < index; i++) {
        uint32_t code = unsigned5_read(&stream);
        if (code != VALUE_LOCATION && code != VALUE_CONSTANT_INT && code != VALUE_CONSTANT_OOP &&
            code != VALUE_OBJECT_ID)
            return 0;
        unsigned5_read(&stream);
    }
    return unsigned5_read(&stream) == VALUE_LOCATION ? int_address(unsigned5_read(&stream), place) : 0;
}
