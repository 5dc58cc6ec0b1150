#include "jvmti/hotspot/objects.h"

#include <string.h>

#include "base/hash.h"
#include "jvmti/hotspot/field_stream.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/method.h"
#include "jvmti/hotspot/unsigned5.h"
#include "jvmti/hotspot/vm_structs.h"

enum { MAX_ANCESTORS = 32, MAX_FIELDS = 1 << 10, ACC_STATIC = 0x8 };

/* Byte offsets, unless they say otherwise. A JDK has either the array or, from 21 on, the stream. */
static struct {
    bool is_known;
    uintptr_t super, constants;
    uintptr_t array, array_count, array_items;
    uintptr_t stream, stream_bytes;
    uint32_t flags_with_extra_integer; /* bits of a field's flags in the stream */
} classes;

void objects_init(void)
{
    struct error unused;
    struct vm_needs needs = {.err = &unused};
    classes.super = vm_need_field(&needs, "Klass", "_super");
    classes.constants = vm_need_field(&needs, "InstanceKlass", "_constants");
    classes.stream = vm_field("InstanceKlass", "_fieldinfo_stream");
    if (classes.stream == VM_ABSENT) {
        classes.array = vm_need_field(&needs, "InstanceKlass", "_fields");
        classes.array_count = vm_need_field(&needs, "InstanceKlass", "_java_fields_count");
        classes.array_items = vm_need_field(&needs, "Array<u2>", "_data");
    } else {
        classes.stream_bytes = vm_need_field(&needs, "Array<u1>", "_data");
        classes.flags_with_extra_integer = field_flags_with_extra_integer(&needs);
    }
    classes.is_known = !needs.missing;
}

/* Up to JDK 20, a field is six 16-bit numbers. The last two are its offset, above two flag bits
 * (fieldInfo.hpp). */
static struct field_info next_in_array(uintptr_t *cursor)
{
    enum { ACCESS_FLAGS, NAME, SIGNATURE, INITIAL_VALUE, OFFSET_LOW, OFFSET_HIGH, NUMBERS, FLAG_BITS = 2 };
    uint16_t numbers[NUMBERS] = {0};
    safe_read(*cursor, numbers, sizeof numbers);
    *cursor += sizeof numbers;
    return (struct field_info){.name_index = numbers[NAME],
                               .signature_index = numbers[SIGNATURE],
                               .offset =
                                   ((uint32_t)numbers[OFFSET_HIGH] << 16 | numbers[OFFSET_LOW]) >> FLAG_BITS,
                               .access_flags = numbers[ACCESS_FLAGS]};
}

static struct field_info next_field(uintptr_t *cursor)
{
    if (classes.stream == VM_ABSENT)
        return next_in_array(cursor);
    return field_stream_next(cursor, classes.flags_with_extra_integer);
}

/* Returns the number of fields that the class declares, and sets *cursor to the first. */
static uint32_t first_field(uintptr_t type, uintptr_t *cursor)
{
    if (classes.stream == VM_ABSENT) {
        *cursor = safe_read_word(type + classes.array) + classes.array_items;
        return safe_read_u16(type + classes.array_count);
    }
    *cursor = safe_read_word(type + classes.stream) + classes.stream_bytes;
    uint32_t count = unsigned5_read(cursor);
    unsigned5_read(cursor); /* the number of injected fields, which come last */
    return count;
}

static bool symbol_equals(uintptr_t symbol, const char *wanted)
{
    char text[128];
    if (!symbol || safe_read_u16(symbol + layout.symbol.length) != strlen(wanted))
        return false;
    symbol_copy(symbol, text, sizeof text);
    return strcmp(text, wanted) == 0;
}

/* In place of a field's kind: the name is that of an ancestor, or a field's signature. */
enum { ANCESTOR, SIGNATURE_ONLY };

struct found_field {
    uint32_t offset; /* 0 if there is no such field */
    uintptr_t signature;
};

static void find_declared(uintptr_t type, const char *name, char kind, struct found_field *found)
{
    const struct method constants = {.pool = safe_read_word(type + classes.constants)};
    uintptr_t cursor = 0;
    uint32_t count = first_field(type, &cursor);
    for (uint32_t i = 0; i < count && count <= MAX_FIELDS; i++) {
        struct field_info field = next_field(&cursor);
        uint32_t name_index = kind == SIGNATURE_ONLY ? field.signature_index : field.name_index;
        if (field.access_flags & ACC_STATIC || !symbol_equals(method_constant(&constants, name_index), name))
            continue;
        uintptr_t signature = method_constant(&constants, field.signature_index);
        char letter = (char)safe_read_u8(signature + layout.symbol.body);
        if (kind == SIGNATURE_ONLY || letter == kind || (letter == '[' && kind == 'L'))
            *found = (struct found_field){.offset = field.offset, .signature = signature};
        return;
    }
}

static struct found_field find_field(uintptr_t type, const char *name, char kind)
{
    struct found_field found = {0};
    if ((int32_t)safe_read_u32(type + heap.layout_helper) <= 0)
        return found; /* an array's class, or no class */
    for (int i = 0; type && i < MAX_ANCESTORS; i++, type = safe_read_word(type + classes.super))
        find_declared(type, name, kind, &found);
    return found;
}

static bool has_ancestor(uintptr_t type, const char *name)
{
    for (int i = 0; type && i < MAX_ANCESTORS; i++, type = safe_read_word(type + classes.super))
        if (symbol_equals(safe_read_word(type + layout.pool.class_name), name))
            return true;
    return false;
}

/* A field's offset or, for ANCESTOR, whether the class has that ancestor. An entry of the cache is a hash of
 * the question above the answer. A class can take the address of one that was unloaded, so the hash includes
 * the addresses of its name and its constants. */
static uint16_t ask_class(uintptr_t object, const char *name, char kind)
{
    enum { CACHE_SIZE = 2048, ANSWER_BITS = 16 };
    static _Atomic uint64_t cache[CACHE_SIZE];
    uintptr_t type = object > OOP_NEEDS_BARRIER && classes.is_known ? heap_class_of(object) : 0;
    if (!type)
        return 0;
    uint64_t hash = hash_word(hash_word(0, type), safe_read_word(type + layout.pool.class_name));
    hash = hash_word(hash, safe_read_word(type + classes.constants));
    hash = hash_word(hash_word(hash, (uintptr_t)name), (uint8_t)kind);
    uint64_t entry = cache[hash % CACHE_SIZE];
    if (entry >> ANSWER_BITS == hash >> ANSWER_BITS)
        return (uint16_t)entry;
    uint32_t answer = kind == ANCESTOR ? has_ancestor(type, name) : find_field(type, name, kind).offset;
    if (answer > UINT16_MAX)
        answer = 0;
    cache[hash % CACHE_SIZE] = hash >> ANSWER_BITS << ANSWER_BITS | answer;
    return (uint16_t)answer;
}

bool object_is_a(uintptr_t object, const char *slashed_name)
{
    return ask_class(object, slashed_name, ANCESTOR);
}

void class_name_copy(uintptr_t type, char *text, size_t size)
{
    symbol_copy(safe_read_word(type + layout.pool.class_name), text, size);
}

uintptr_t object_field_address(uintptr_t object, const char *name, char kind)
{
    uintptr_t offset = ask_class(object, name, kind);
    return offset ? object + offset : 0;
}

uintptr_t object_field_signature(uintptr_t object, const char *name)
{
    if (!object_field_address(object, name, 'L'))
        return 0;
    return find_field(heap_class_of(object), name, 'L').signature;
}

uintptr_t object_follow(uintptr_t object, const char *name)
{
    if (object <= OOP_NEEDS_BARRIER)
        return object;
    return reference_at(object_field_address(object, name, 'L'));
}

uintptr_t object_follow_type(uintptr_t object, const char *signature)
{
    return reference_at(object_field_address(object, signature, SIGNATURE_ONLY));
}

int64_t object_number(uintptr_t object, const char *name)
{
    uintptr_t address = object_field_address(object, name, 'I');
    if (address)
        return (int32_t)safe_read_u32(address);
    address = object_field_address(object, name, 'J');
    return address ? (int64_t)safe_read_word(address) : -1;
}

uintptr_t thread_runnable(uintptr_t thread)
{
    if (layout.jdk->version >= 19)
        return object_follow(object_follow(thread, "holder"), "task");
    return object_follow(thread, "target");
}

const char *const wrapped_runnable_fields[] = {"wrappedRunnable", "runnable",     "delegate", "task",
                                               "val$r",           "val$runnable", "arg$1",    NULL};

const char *const resource_fields[] = {
    "currentConnection", "connectionHandle",  "connection",         "entityManager",
    "jdbcCoordinator",   "logicalConnection", "physicalConnection", NULL};

struct references references_of(uintptr_t array, uint32_t max_count)
{
    if (array <= OOP_NEEDS_BARRIER)
        return (struct references){0};
    uint32_t length = heap_array_length(array);
    return (struct references){.first = heap_array_items(array),
                               .count = length < max_count ? length : max_count};
}
