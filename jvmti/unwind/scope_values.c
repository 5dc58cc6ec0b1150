#include "jvmti/unwind/scope_values.h"

#include "jvmti/hotspot/unsigned5.h"
#include "jvmti/unwind/frame_words.h"
#include "jvmti/unwind/scope.h"

/* The codes that scope.h leaves out. */
enum { VALUE_CONSTANT_LONG = 3, VALUE_CONSTANT_DOUBLE = 4, VALUE_OBJECT = 5, VALUE_BOXED_NUMBER = 7 };

/* From location.hpp. A narrow reference is the last type, whose number differs between JDKs. */
enum { TYPE_OOP = 2, MIN_TYPE_NARROW_OOP = 8 };

bool scope_value_read(uintptr_t *stream, const struct frame_place *place, uintptr_t *reference)
{
    uint32_t code = unsigned5_read(stream);
    if (code > VALUE_CONSTANT_DOUBLE && code != VALUE_OBJECT_ID)
        return false;
    uint32_t operand = unsigned5_read(stream);
    if (code == VALUE_CONSTANT_LONG || code == VALUE_CONSTANT_DOUBLE)
        unsigned5_read(stream);
    uintptr_t address = code == VALUE_LOCATION ? scope_location_address(operand, place) : 0;
    *reference = 0;
    if (address && (operand & LOCATION_TYPE_MASK) == TYPE_OOP)
        *reference = safe_read_word(address);
    else if (address && (operand & LOCATION_TYPE_MASK) >= MIN_TYPE_NARROW_OOP)
        *reference = widen_reference(safe_read_u32(address));
    return true;
}

/* Steps over the head of a removed object, if the next value is one, and sets *fields to the number of values
 * that follow. The head is an id, from JDK 22 on a raw byte that is 0 or 1, and then the class as a constant.
 */
static bool read_object_head(uintptr_t *stream, uint32_t *fields)
{
    uintptr_t at = *stream;
    uint32_t code = unsigned5_read(&at);
    if (code != VALUE_OBJECT && code != VALUE_BOXED_NUMBER)
        return false;
    unsigned5_read(&at);
    if (safe_read_u8(at) <= 1)
        at++;
    if (unsigned5_read(&at) != VALUE_CONSTANT_OOP)
        return false;
    unsigned5_read(&at);
    *fields = unsigned5_read(&at);
    *stream = at;
    return true;
}

size_t scope_removed_fields(const struct jvm_frame *frame, const struct frame_place *place,
                            uintptr_t *references, size_t capacity)
{
    enum { MAX_VALUES = 1024 };
    uint32_t offset = frame->kind == FRAME_AT_CALL ? scope_find_removed_objects(frame) : 0;
    if (!offset)
        return 0;
    uintptr_t stream = blob_section(frame->code, &layout.nmethod.scopes) + offset;
    uint64_t values = unsigned5_read(&stream);
    size_t count = 0;
    for (uint64_t i = 0; i < values && i < MAX_VALUES && count < capacity; i++) {
        uint32_t fields;
        if (read_object_head(&stream, &fields))
            values += fields;
        else if (!scope_value_read(&stream, place, &references[count]))
            break;
        else if (references[count])
            count++;
    }
    return count;
}
