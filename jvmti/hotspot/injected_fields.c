#include "jvmti/hotspot/injected_fields.h"

#include <string.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/unsigned5.h"

static uint32_t field_flag(struct vm_needs *needs, const char *constant)
{
    return UINT32_C(1) << vm_need_constant(needs, constant) % 32;
}

static bool symbol_is(uintptr_t symbol, const char *wanted)
{
    char text[64];
    size_t length = strlen(wanted);
    return safe_read_u16(symbol + layout.symbol.length) == length && length <= sizeof text &&
           safe_read(symbol + layout.symbol.body, text, length) && memcmp(text, wanted, length) == 0;
}

/* A class describes its fields in a stream of integers (fieldInfo.hpp): the numbers of declared and of
 * injected fields, then each field's name, signature, offset, access flags and flags. Some flags announce one
 * more integer. The name of an injected field is an index into the JVM's own symbols. */
uintptr_t injected_field(struct vm_needs *needs, uintptr_t type, const char *name)
{
    enum { MAX_FIELDS = 1 << 10 };
    uintptr_t stream = safe_read_word(type + vm_need_field(needs, "InstanceKlass", "_fieldinfo_stream")) +
                       vm_need_field(needs, "Array<u1>", "_data");
    uintptr_t symbols = vm_need_field(needs, "Symbol", "_vm_symbols[0]");
    uint32_t injected = field_flag(needs, "FieldInfo::FieldFlags::_ff_injected");
    uint32_t with_extra_integer = field_flag(needs, "FieldInfo::FieldFlags::_ff_initialized") |
                                  field_flag(needs, "FieldInfo::FieldFlags::_ff_generic") |
                                  field_flag(needs, "FieldInfo::FieldFlags::_ff_contended");
    if (needs->missing)
        return VM_ABSENT;
    uint32_t count = unsigned5_read(&stream);
    count += unsigned5_read(&stream);
    for (uint32_t i = 0; i < count && i < MAX_FIELDS; i++) {
        uintptr_t name_index = unsigned5_read(&stream);
        unsigned5_read(&stream); /* the signature */
        uint32_t offset = unsigned5_read(&stream);
        unsigned5_read(&stream); /* the access flags */
        uint32_t flags = unsigned5_read(&stream);
        if ((flags & injected) && symbol_is(safe_read_word(symbols + name_index * sizeof symbols), name))
            return offset;
        for (int left = __builtin_popcount(flags & with_extra_integer); left > 0; left--)
            unsigned5_read(&stream);
    }
    needs->missing = true;
    fail(needs->err, "cannot find the JVM's own field %s", name);
    return VM_ABSENT;
}
