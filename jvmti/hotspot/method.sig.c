#include "jvmti/hotspot/method.h"

#include "base/hash.h"
#include "jvmti/arch/arch.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/layout.h"

/* Reads a pointer field. Gives 0 at once if object cannot be an address, which spares most bad pointers the
 * cost of a fault. */
static uintptr_t pointer_in(uintptr_t object, uintptr_t offset)
{
    const uintptr_t lowest = 1 << 16;
    if (object < lowest || object >= USER_ADDRESS_END || object % sizeof object != 0)
        return 0;
    return safe_read_word(object + offset);
}

bool method_read(uintptr_t address, struct method *method)
{
    method->const_method = pointer_in(address, layout.method.const_method);
    method->pool = pointer_in(method->const_method, layout.method.pool);
    method->holder = pointer_in(method->pool, layout.pool.holder);
    method->class_name = pointer_in(method->holder, layout.pool.class_name);
    if (!method->class_name)
        return false;
    method->code = method->const_method + layout.method.code;
    method->code_size = safe_read_u16(method->const_method + layout.method.code_size);
    method->name_index = safe_read_u16(method->const_method + layout.method.name_index);
    return method->name_index != 0;
}

/* Hashing addresses would not work: a class that replaces an unloaded class of the same shape gets all of its
 * addresses. We hash the end of the name, because that is where generated classes differ. */
uint64_t method_generation(const struct method *method)
{
    uint64_t tail[8] = {0};
    size_t length = safe_read_u16(method->class_name + layout.symbol.length);
    size_t kept = length < sizeof tail ? length : sizeof tail;
    safe_read(method->class_name + layout.symbol.body + length - kept, tail, kept);
    uint64_t generation = hash_word(length, (uint64_t)method->code_size << 16 | method->name_index);
    for (size_t i = 0; i * sizeof *tail < kept; i++)
        generation = hash_word(generation, tail[i]);
    return generation;
}

bool method_is_static(uintptr_t address)
{
    enum { ACC_STATIC = 0x8 };
    return safe_read_u16(address + layout.method.access_flags) & ACC_STATIC;
}

uintptr_t method_constant(const struct method *method, uintptr_t index)
{
    const uintptr_t tag_bit = 1; /* JDK 8 may set this bit in a symbol's slot */
    uintptr_t slot = method->pool + layout.pool.entries + index * sizeof slot;
    return index ? safe_read_word(slot) & ~tag_bit : 0;
}

uintptr_t method_signature(const struct method *method)
{
    return method_constant(method, safe_read_u16(method->const_method + layout.method.signature_index));
}

void symbol_copy(uintptr_t symbol, char *text, size_t size)
{
    size_t length = symbol ? safe_read_u16(symbol + layout.symbol.length) : 0;
    if (length >= size)
        length = size - 1;
    if (length > 0 && !safe_read(symbol + layout.symbol.body, text, length))
        length = 0;
    text[length] = '\0';
}
