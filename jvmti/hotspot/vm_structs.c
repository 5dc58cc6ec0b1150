#include "jvmti/hotspot/vm_structs.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* Each table is an array that ends at a NULL name. libjvm exports its address, its stride and the offset
 * of each column. */
static struct vm_table {
    uintptr_t first, stride;
    uintptr_t name, value; /* the offsets of two columns */
} fields, types, constants, long_constants;
static uintptr_t field_name, field_is_static, field_address;
static bool is_open;

static uintptr_t word_at(uintptr_t address)
{
    return *(const uintptr_t *)address;
}

static bool read_export(void *libjvm, const char *table, const char *suffix, uintptr_t *out)
{
    char name[80];
    snprintf(name, sizeof name, "gHotSpotVM%s%s", table, suffix);
    const uintptr_t *symbol = dlsym(libjvm, name);
    if (symbol)
        *out = *symbol;
    return symbol != NULL;
}

static bool open_table(void *libjvm, const char *name, const char *name_column, const char *value_column,
                       struct vm_table *table)
{
    return read_export(libjvm, name, "s", &table->first) &&
           read_export(libjvm, name, "EntryArrayStride", &table->stride) &&
           read_export(libjvm, name, name_column, &table->name) &&
           read_export(libjvm, name, value_column, &table->value);
}

bool vm_structs_open(void *libjvm)
{
    if (is_open)
        return true;
    is_open = open_table(libjvm, "Struct", "EntryTypeNameOffset", "EntryOffsetOffset", &fields) &&
              open_table(libjvm, "Type", "EntryTypeNameOffset", "EntrySizeOffset", &types) &&
              open_table(libjvm, "IntConstant", "EntryNameOffset", "EntryValueOffset", &constants) &&
              open_table(libjvm, "LongConstant", "EntryNameOffset", "EntryValueOffset", &long_constants) &&
              read_export(libjvm, "Struct", "EntryFieldNameOffset", &field_name) &&
              read_export(libjvm, "Struct", "EntryIsStaticOffset", &field_is_static) &&
              read_export(libjvm, "Struct", "EntryAddressOffset", &field_address);
    return is_open;
}

static bool is_one_of(const char *name, const char *choices)
{
    size_t length = strlen(name);
    for (const char *at = choices; at; at = strchr(at, '|')) {
        at += *at == '|';
        if (strncmp(at, name, length) == 0 && (at[length] == '|' || at[length] == '\0'))
            return true;
    }
    return false;
}

static uintptr_t find(const struct vm_table *table, const char *names, const char *field)
{
    if (!is_open)
        return 0;
    for (uintptr_t entry = table->first; word_at(entry + table->name); entry += table->stride)
        if ((!field || strcmp((const char *)word_at(entry + field_name), field) == 0) &&
            is_one_of((const char *)word_at(entry + table->name), names))
            return entry;
    return 0;
}

uintptr_t vm_field(const char *names, const char *field)
{
    uintptr_t entry = find(&fields, names, field);
    if (!entry)
        return VM_ABSENT;
    return word_at(entry + (*(const int32_t *)(entry + field_is_static) ? field_address : fields.value));
}

uintptr_t vm_type_size(const char *names)
{
    uintptr_t entry = find(&types, names, NULL);
    return entry ? word_at(entry + types.value) : VM_ABSENT;
}

uintptr_t vm_constant(const char *name)
{
    uintptr_t entry = find(&constants, name, NULL);
    if (entry)
        return *(const uint32_t *)(entry + constants.value);
    entry = find(&long_constants, name, NULL);
    return entry ? word_at(entry + long_constants.value) : VM_ABSENT;
}

static uintptr_t note_if_absent(struct vm_needs *needs, uintptr_t value, const char *names, const char *field)
{
    if (value == VM_ABSENT && !needs->missing) {
        needs->missing = true;
        fail(needs->err, "the JVM does not export %.*s%s%s", (int)strcspn(names, "|"), names,
             field ? "::" : "", field ? field : "");
    }
    return value;
}

uintptr_t vm_need_field(struct vm_needs *needs, const char *names, const char *field)
{
    return note_if_absent(needs, vm_field(names, field), names, field);
}

uintptr_t vm_need_type_size(struct vm_needs *needs, const char *names)
{
    return note_if_absent(needs, vm_type_size(names), names, NULL);
}

uintptr_t vm_need_constant(struct vm_needs *needs, const char *name)
{
    return note_if_absent(needs, vm_constant(name), name, NULL);
}

bool *vm_flag(const char *name, bool *is_default)
{
    enum { ORIGIN_MASK = 15 }; /* JVMFlag::VALUE_ORIGIN_MASK; the origin 0 is DEFAULT */
    const char *type = "JVMFlag|Flag";
    uintptr_t array = vm_field(type, "flags");
    uintptr_t count = vm_field(type, "numFlags");
    uintptr_t size = vm_type_size(type);
    uintptr_t name_at = vm_field(type, "_name");
    uintptr_t value_at = vm_field(type, "_addr");
    uintptr_t origin_at = vm_field(type, "_flags");
    if (array == VM_ABSENT || count == VM_ABSENT || size == VM_ABSENT || name_at == VM_ABSENT ||
        value_at == VM_ABSENT || origin_at == VM_ABSENT)
        return NULL;
    for (uintptr_t i = 0; i < word_at(count); i++) {
        uintptr_t flag = word_at(array) + i * size;
        const char *flag_name = (const char *)word_at(flag + name_at);
        if (flag_name && strcmp(flag_name, name) == 0) {
            *is_default = (*(const uint32_t *)(flag + origin_at) & ORIGIN_MASK) == 0;
            return (bool *)word_at(flag + value_at);
        }
    }
    return NULL;
}

enum vm_flag_state vm_flag_state(const char *name)
{
    bool is_default = false;
    const bool *flag = vm_flag(name, &is_default);
    if (!flag)
        return FLAG_ABSENT;
    return *flag ? FLAG_ON : FLAG_OFF;
}
