#include "jvmti/request/thread_locals.h"

#include "jvmti/request/values.h"

/* A reader may see the count before the new hash, and then looks for an older ThreadLocal, or for the one
 * whose hash is 0. Each reader checks the class of the value that it gets. */
bool local_keys_add(struct local_keys *keys, uint32_t hash)
{
    for (uint32_t i = 0; i < local_keys_count(keys); i++)
        if (keys->hashes[i] == hash)
            return false;
    keys->hashes[keys->added++ % MAX_LOCAL_KEYS] = hash;
    return true;
}

uint32_t thread_local_hash(uintptr_t thread_local)
{
    return (uint32_t)object_number(thread_local, "threadLocalHashCode");
}

/* The table is open, with linear probing. */
uintptr_t thread_local_value(uintptr_t thread, const char *map_name, uint32_t hash,
                             struct jvm_request_witnesses *witnesses)
{
    enum { MAX_PROBES = 64 };
    uintptr_t table = witnessed_follow(witnesses, witnessed_follow(witnesses, thread, map_name), "table");
    struct references entries = references_of(table, UINT32_MAX);
    if (entries.count == 0)
        return table == OOP_NEEDS_BARRIER ? table : 0;
    uintptr_t missing = 0;
    for (uint32_t i = 0; i < MAX_PROBES; i++) {
        uintptr_t entry =
            witnessed_reference(witnesses, references_address(entries, (hash + i) & (entries.count - 1)));
        if (!entry)
            break;
        uintptr_t key = object_follow(entry, "referent");
        if (key == OOP_NEEDS_BARRIER)
            missing = OOP_NEEDS_BARRIER;
        else if (key && thread_local_hash(key) == hash)
            return witnessed_follow(witnesses, entry, "value");
    }
    return missing;
}

uintptr_t thread_local_any(uintptr_t thread, const struct local_keys *keys,
                           struct jvm_request_witnesses *witnesses)
{
    uintptr_t value = 0;
    for (uint32_t i = 0; !value && i < local_keys_count(keys); i++)
        value = thread_local_value(thread, "threadLocals", keys->hashes[i], witnesses);
    return value;
}
