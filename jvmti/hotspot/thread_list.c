#include "jvmti/hotspot/thread_list.h"

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/vm_structs.h"

/* The list is linked up to JDK 11, and an array later. */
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

enum { MAX_THREADS = 1 << 18 }; /* ends the search of a list that was freed meanwhile */

static uintptr_t find_in_linked_list(thread_test *test, const void *context)
{
    uintptr_t id = safe_read_word(all_threads.head_at);
    for (uint32_t i = 0; id && i < MAX_THREADS; i++) {
        if (test(id, context))
            return id;
        id = safe_read_word(id + all_threads.next);
    }
    return 0;
}

static uintptr_t find_in_array(thread_test *test, const void *context)
{
    uintptr_t list = safe_read_word(all_threads.array_at);
    uint32_t count = safe_read_u32(list + all_threads.length) % MAX_THREADS;
    uintptr_t items = safe_read_word(list + all_threads.items);
    for (uintptr_t i = 0; i < count; i++) {
        uintptr_t id = safe_read_word(items + i * sizeof id);
        if (!id || test(id, context))
            return id;
    }
    return 0;
}

uintptr_t thread_list_find(thread_test *test, const void *context)
{
    if (all_threads.next != VM_ABSENT)
        return find_in_linked_list(test, context);
    return find_in_array(test, context);
}
