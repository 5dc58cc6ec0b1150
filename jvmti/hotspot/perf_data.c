#include "jvmti/hotspot/perf_data.h"

#include <string.h>

#include "jvmti/hotspot/vm_structs.h"

/* PerfDataPrologue and PerfDataEntry of perfMemory.hpp. Tools of other JDKs read this format, so it changes
 * only with major_version. */
struct prologue {
    int32_t magic;
    int8_t byte_order, major_version, minor_version, accessible;
    int32_t used, overflow;
    int64_t mod_time_stamp;
    int32_t entry_offset, num_entries;
};

struct entry {
    int32_t entry_length, name_offset, vector_length;
    int8_t data_type, flags, data_units, data_variability;
    int32_t data_offset;
};

enum { MAJOR_VERSION = 2, TYPE_LONG = 'J', TYPE_BYTE = 'B' };

static const struct prologue *find_prologue(void)
{
    uintptr_t field = vm_field("PerfMemory", "_prologue");
    if (field == VM_ABSENT)
        return NULL;
    const struct prologue *prologue = *(const struct prologue *const *)field;
    return prologue && prologue->major_version == MAJOR_VERSION ? prologue : NULL;
}

/* The JVM may be adding an entry, which is all zeros until it is filled. */
static bool is_whole(const struct entry *entry, int32_t left_bytes)
{
    return entry->entry_length >= (int32_t)sizeof *entry && entry->entry_length <= left_bytes &&
           entry->name_offset > 0 && entry->name_offset < entry->data_offset &&
           entry->data_offset < entry->entry_length;
}

static const void *find_value(const char *name, int type)
{
    const struct prologue *prologue = find_prologue();
    if (!prologue)
        return NULL;
    int32_t used = prologue->used;
    for (int32_t offset = prologue->entry_offset; offset + (int32_t)sizeof(struct entry) <= used;) {
        const char *bytes = (const char *)prologue + offset;
        const struct entry *entry = (const struct entry *)bytes;
        if (!is_whole(entry, used - offset))
            return NULL;
        size_t name_bytes = (size_t)(entry->data_offset - entry->name_offset);
        if (entry->data_type == type && strncmp(bytes + entry->name_offset, name, name_bytes) == 0)
            return bytes + entry->data_offset;
        offset += entry->entry_length;
    }
    return NULL;
}

const volatile int64_t *perf_data_number(const char *name)
{
    return find_value(name, TYPE_LONG);
}

const char *perf_data_text(const char *name)
{
    return find_value(name, TYPE_BYTE);
}
