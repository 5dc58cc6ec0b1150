#include "jvmti/locks/scopes.h"

#include "base/hash.h"
#include "jvmti/hotspot/objects.h"

uintptr_t innermost_scope(uintptr_t thread)
{
    uintptr_t scope = object_follow(thread, "headStackableScopes");
    return object_is_a(scope, TASK_SCOPE) ? scope : 0;
}

uintptr_t scope_subtasks(uintptr_t scope)
{
    return object_follow(object_follow(scope, "flock"), "threads");
}

/* Goes through the bins of a ConcurrentHashMap. The nth key replaces the choice with a chance of 1 in n. */
uintptr_t random_subtask_thread(uintptr_t scope, uint64_t random)
{
    enum { MAX_BINS = 256, MAX_BIN_NODES = 8 };
    uintptr_t set = scope_subtasks(scope);
    struct references bins = references_of(object_follow(object_follow(set, "map"), "table"), UINT32_MAX);
    uint32_t first = bins.count ? (uint32_t)(random_at(random, 0) % bins.count) : 0;
    uintptr_t chosen = 0;
    uint32_t seen = 0;
    for (uint32_t i = 0; i < bins.count && i < MAX_BINS; i++) {
        uintptr_t node = reference_at(references_address(bins, (first + i) % bins.count));
        for (int j = 0; node > OOP_NEEDS_BARRIER && j < MAX_BIN_NODES;
             j++, node = object_follow(node, "next")) {
            uintptr_t thread = object_follow(node, "key");
            if (thread <= OOP_NEEDS_BARRIER)
                continue;
            seen++;
            if (random_at(random, seen) % seen == 0)
                chosen = thread;
        }
    }
    return chosen;
}
