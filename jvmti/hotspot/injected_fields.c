#include "jvmti/hotspot/injected_fields.h"

#include <string.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/field_stream.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/unsigned5.h"

static bool symbol_is(uintptr_t symbol, const char *wanted)
{
    char text[64];
    size_t length = strlen(wanted);
    return safe_read_u16(symbol + layout.symbol.length) == length && length <= sizeof text &&
           safe_read(symbol + layout.symbol.body, text, length) && memcmp(text, wanted, length) == 0;
}

/* The name of an injected field is an index into the JVM's own symbols. */
uintptr_t injected_field(struct vm_needs *needs, uintptr_t type, const char *name)
{
    enum { MAX_FIELDS = 1 << 10 };
    uintptr_t stream = safe_read_word(type + vm_need_field(needs, "InstanceKlass", "_fieldinfo_stream")) +
                       vm_need_field(needs, "Array<u1>", "_data");
    uintptr_t symbols = vm_need_field(needs, "Symbol", "_vm_symbols[0]");
    uint32_t injected = field_flag(needs, "FieldInfo::FieldFlags::_ff_injected");
    uint32_t with_extra_integer = field_flags_with_extra_integer(needs);
    if (needs->missing)
        return VM_ABSENT;
    uint32_t count = unsigned5_read(&stream);
    count += unsigned5_read(&stream);
    for (uint32_t i = 0; i < count && i < MAX_FIELDS; i++) {
        struct field_info field = field_stream_next(&stream, with_extra_integer);
        if ((field.flags & injected) &&
            symbol_is(safe_read_word(symbols + field.name_index * sizeof symbols), name))
            return field.offset;
    }
    needs->missing = true;
    fail(needs->err, "cannot find the JVM's own field %s", name);
    return VM_ABSENT;
}
