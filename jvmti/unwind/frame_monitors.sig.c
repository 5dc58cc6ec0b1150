#include "jvmti/unwind/frame_monitors.h"

#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/method.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/unsigned5.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/unwind/scope.h"

enum { MAX_MONITORS = 32 }; /* in one method */

/* The walk goes from the leaf to the root, so the outermost method that holds the monitor is the last. */
static void set_taker(struct walk *walk, uintptr_t address)
{
    struct method method;
    if (method_read(address, &method))
        walk->stack->monitor_taker = (struct jvm_frame){
            .code = address, .generation = method_generation(&method), .kind = FRAME_INTERPRETED};
}

static const struct jvm_frame *last_frame(const struct walk *walk)
{
    return &walk->stack->frames[walk->stack->count - 1];
}

/* An interpreted frame's monitors lie below its fixed slots. Each is a BasicObjectLock: a word of the lock's
 * state, and the object. The last fixed slot points to the lowest of them, or in newer JDKs holds its
 * distance from fp in words (frame_*.hpp). */
void find_monitor_in_interpreted(struct walk *walk, uintptr_t fp)
{
    enum { ENTRY_WORDS = 2, OBJECT_IN_ENTRY = 1 };
    if (walk->stack->truncated)
        return;
    uintptr_t end = words_from(fp, layout.jdk->bcp_at_fp - 1);
    uintptr_t entry = safe_read_word(end);
    if ((intptr_t)entry < 0)
        entry = fp + entry * sizeof entry;
    if (end - entry > sizeof entry * ENTRY_WORDS * MAX_MONITORS)
        return;
    for (; entry < end; entry = words_from(entry, ENTRY_WORDS))
        if (monitor_is_of(walk->stack->monitor, safe_read_word(words_from(entry, OBJECT_IN_ENTRY))))
            set_taker(walk, last_frame(walk)->code);
}

/* The object at a location, or 0. */
static uintptr_t object_at_location(uint32_t location, const struct unwind_regs *at)
{
    enum { TYPE_OOP = 2 };
    /* If no callee has saved the fp register, the walk has its value. */
    struct frame_place place = {.base = at->sp, .fp_slot = at->fp_slot ? at->fp_slot : (uintptr_t)&at->fp};
    uintptr_t address = scope_location_address(location, &place);
    uintptr_t word = address ? safe_read_word(address) : 0;
    if ((location & LOCATION_TYPE_MASK) == TYPE_OOP)
        return word;
    uint32_t narrow = (uint32_t)word; /* the only other type of an object; its number differs between JDKs */
    return narrow ? heap.references.base + ((uintptr_t)narrow << heap.references.shift) : 0;
}

static uintptr_t constant_object(uintptr_t nmethod, uintptr_t index)
{
    if (index == 0)
        return 0;
    return safe_read_word(blob_section(nmethod, &layout.nmethod.oops) + (index - 1) * sizeof index);
}

/* The list has a count, and for each MonitorValue the place of its BasicLock, its object as a ScopeValue, and
 * a byte that says whether the lock was eliminated (debugInfo.cpp). */
static bool list_has_monitor(uintptr_t nmethod, uint32_t list, const struct unwind_regs *at,
                             uintptr_t monitor)
{
    uintptr_t stream = blob_section(nmethod, &layout.nmethod.scopes) + list;
    uint32_t count = unsigned5_read(&stream);
    for (uint32_t i = 0; i < count && i < MAX_MONITORS; i++) {
        unsigned5_read(&stream);
        uint32_t code = unsigned5_read(&stream);
        if (code != VALUE_LOCATION && code != VALUE_CONSTANT_OOP)
            return false; /* an object that the compiler has removed; we cannot skip its description */
        uint32_t value = unsigned5_read(&stream);
        stream++;
        uintptr_t object =
            code == VALUE_LOCATION ? object_at_location(value, at) : constant_object(nmethod, value);
        if (monitor_is_of(monitor, object))
            return true;
    }
    return false;
}

void find_monitor_in_compiled(struct walk *walk, const struct unwind_regs *at)
{
    if (walk->stack->truncated)
        return;
    uintptr_t nmethod = last_frame(walk)->code;
    uint32_t offset = scope_find(last_frame(walk));
    for (int i = 0; offset && i < JVM_MAX_INLINED; i++) {
        struct scope scope = scope_read(nmethod, offset);
        if (scope.monitors && list_has_monitor(nmethod, scope.monitors, at, walk->stack->monitor))
            set_taker(walk, scope.method);
        offset = scope.caller;
    }
}
