#include "jvmti/hotspot/thread_list.h"

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/vm_structs.h"

/* Linked up to 11, an array later. */
static struct {
    uintptr_t head_at, next;
    uintptr_t array_at, length, items;
} all_threads;

bool thread_list_init(struct error *err)
{
    struct vm_needs needs = {.err = err};
    all_threads.next = vm_field("JavaThread", "_next");
    if (all_threads.next != VM_ABSENT) {
        all_threads.head_at = vm_need_field(&needs, "Threads", "_thread_list");
    } else {
        all_threads.array_at = vm_need_field(&needs, "ThreadsSMRSupport", "_java_thread_list");
        all_threads.length = vm_need_field(&needs, "ThreadsList", "_length");
        all_threads.items = vm_need_field(&needs, "ThreadsList", "_threads");
    }
    return !needs.missing;
}

uintptr_t thread_list_find(bool (*test)(uintptr_t id, const void *context), const void *context)
{
    enum { MAX_THREADS = 1 << 18 };
    bool linked = all_threads.next != VM_ABSENT;
    uintptr_t list = safe_read_word(linked ? all_threads.head_at : all_threads.array_at);
    uint32_t count = linked ? MAX_THREADS : safe_read_u32(list + all_threads.length) % MAX_THREADS;
    uintptr_t items = linked ? 0 : safe_read_word(list + all_threads.items);
    for (uintptr_t i = 0, id = 0; i < count; i++) {
        id = !linked  ? safe_read_word(items + i * sizeof id)
             : i == 0 ? list
                      : safe_read_word(id + all_threads.next);
        if (!id || test(id, context))
            return id;
    }
    return 0;
}
