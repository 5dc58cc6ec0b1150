#include "jvmti/request/mdc.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_ENTRIES = 64 };

/* log4j 2.24 and later have an array: the number of entries, then a key, its value, the next key and so on.
 */
static uintptr_t get_from_array(uintptr_t array, struct map_key key)
{
    struct references items = references_of(array, 1 + 2 * MAX_ENTRIES);
    uintptr_t first = items.count > 0 ? reference_at(references_address(items, 0)) : 0;
    int64_t entries = object_is_a(first, "java/lang/Integer") ? object_number(first, "value") : 0;
    for (uint32_t i = 1; i + 1 < items.count && i < 2 * entries; i += 2)
        if (string_equals(reference_at(references_address(items, i)), key.text))
            return reference_at(references_address(items, i + 1));
    return 0;
}

/* log4j 2's SortedArrayStringMap. It may change in place, and then moves keys and values one after the other.
 */
static uintptr_t get_from_sorted_arrays(uintptr_t map, struct map_key key,
                                        struct jvm_request_witnesses *witnesses)
{
    struct references keys = references_of(object_follow(map, "keys"), MAX_ENTRIES);
    struct references values = references_of(object_follow(map, "values"), MAX_ENTRIES);
    int64_t size = object_number(map, "size");
    for (uint32_t i = 0; i < size && i < keys.count && i < values.count; i++)
        if (string_equals(reference_at(references_address(keys, i)), key.text))
            return witnessed_reference(witnesses, references_address(values, i));
    return 0;
}

uintptr_t mdc_get(uintptr_t mdc, struct map_key key, struct jvm_request_witnesses *witnesses)
{
    switch (library_class_of(mdc)) {
    case CLASS_OBJECT_ARRAY:
        return get_from_array(mdc, key);
    case CLASS_SORTED_STRING_MAP:
        return get_from_sorted_arrays(mdc, key, witnesses);
    default:
        return map_get(mdc, key, witnesses);
    }
}

/* log4j also takes objects. We cannot run their toString, but know that of the integers. */
static void copy_value(char text[JVM_MDC_VALUE_BYTES], uintptr_t value)
{
    if (append_string(text, JVM_MDC_VALUE_BYTES, value))
        return;
    if (object_is_a(value, "java/lang/Long") || object_is_a(value, "java/lang/Integer"))
        snprintf(text, JVM_MDC_VALUE_BYTES, "%" PRId64, object_number(value, "value"));
}

bool mdc_read(uintptr_t thread, const struct local_keys *mdcs, const struct map_key *keys, size_t key_count,
              struct jvm_request_labels *labels, struct jvm_request_witnesses *witnesses)
{
    bool is_whole = true;
    for (uint32_t i = 0; key_count > 0 && i < local_keys_count(mdcs); i++) {
        uintptr_t mdc = thread_local_value(thread, "threadLocals", mdcs->hashes[i], witnesses);
        if (!mdc)
            mdc = thread_local_value(thread, "inheritableThreadLocals", mdcs->hashes[i], witnesses);
        is_whole &= mdc != OOP_NEEDS_BARRIER;
        for (size_t key = 0; is_object(mdc) && key < key_count; key++) {
            if (labels->mdc_values[key][0])
                continue;
            uintptr_t value = mdc_get(mdc, keys[key], witnesses);
            is_whole &= value != OOP_NEEDS_BARRIER;
            copy_value(labels->mdc_values[key], value);
        }
    }
    return is_whole;
}
