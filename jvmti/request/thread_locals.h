/* Reads the values of certain ThreadLocals in any thread. A ThreadLocal is known by its hash code, which is
 * unique in the JVM. Unlike an address it never changes, and unlike a reference it keeps no class alive. */
#pragma once

#include "jvmti/request/witnesses.h"

/* The ThreadLocals that serve one purpose: one for each class loader that has the library. When the set is
 * full, the oldest gives way. Any thread may add and read. */
enum { MAX_LOCAL_KEYS = 32 };
struct local_keys {
    _Atomic uint32_t added;
    _Atomic uint32_t hashes[MAX_LOCAL_KEYS];
};

/* Returns whether the key is new. */
bool local_keys_add(struct local_keys *keys, uint32_t hash);

static inline uint32_t local_keys_count(const struct local_keys *keys)
{
    uint32_t added = keys->added;
    return added < MAX_LOCAL_KEYS ? added : MAX_LOCAL_KEYS;
}

uint32_t thread_local_hash(uintptr_t thread_local);

/* The value of a ThreadLocal in one of a Thread's two maps, "threadLocals" or "inheritableThreadLocals". The
 * result is as for heap_field. */
uintptr_t thread_local_value(uintptr_t thread, const char *map_name, uint32_t hash,
                             struct jvm_request_witnesses *witnesses);

/* The first value other than null that a Thread has for any of the keys, none of which is inheritable. */
uintptr_t thread_local_any(uintptr_t thread, const struct local_keys *keys,
                           struct jvm_request_witnesses *witnesses);
