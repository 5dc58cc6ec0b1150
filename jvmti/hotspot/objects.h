/* Reads the fields of any object by name, from the table of fields in its class. It needs no JNI, so it works
 * for a library's classes, whichever loader has them. As with heap.h, what was read counts only if
 * no_gc_since is true afterwards. Any thread may call it; not signal-safe.
 *
 * Names must be string literals, because the results are cached by the name's address. Every function accepts
 * 0 and OOP_NEEDS_BARRIER for an object. If two classes of an object declare a name, the superclass wins. */
#pragma once

#include <stddef.h>

#include "jvmti/hotspot/heap.h"

/* Call it after heap_layout_init. If this JVM does not export the tables, no field is ever found. */
void objects_init(void);

/* Whether the object's class or a superclass has that name, as in "java/lang/Thread". */
bool object_is_a(uintptr_t object, const char *slashed_name);

/* Copies as much of the name of a Klass as fits. */
void class_name_copy(uintptr_t type, char *text, size_t size);

/* The address of an instance field, or 0. kind is the first letter of its signature, and 'L' for an array. */
uintptr_t object_field_address(uintptr_t object, const char *name, char kind);

/* The Symbol of a reference field's signature, or 0. Not cached. */
uintptr_t object_field_signature(uintptr_t object, const char *name);

/* Reads a reference field, as heap_field does. Gives 0 if there is no such field. */
uintptr_t object_follow(uintptr_t object, const char *name);

/* Reads the first field that is declared with a signature, such as "Ljava/lang/Runnable;". Gives 0 if there
 * is none. */
uintptr_t object_follow_type(uintptr_t object, const char *signature);

/* Reads a field of type int or long. Gives -1 if there is no such field. */
int64_t object_number(uintptr_t object, const char *name);

/* The Runnable that was given to a Thread's constructor. */
uintptr_t thread_runnable(uintptr_t thread);

/* The array of a Thread's ThreadLocal entries, each of which has a value. */
static inline uintptr_t thread_locals_table(uintptr_t thread)
{
    return object_follow(object_follow(thread, "threadLocals"), "table");
}

enum { MAX_THREAD_LOCALS = 4096 };

/* A thread factory may put other Runnables around an executor's Worker. These are the usual names of the
 * field that holds the wrapped one. Ends with NULL. */
extern const char *const wrapped_runnable_fields[];
enum { MAX_WORKER_WRAPPERS = 3 };

/* The fields that lead from Spring's ConnectionHolder or EntityManagerHolder, through Hibernate's session, to
 * the connection. Follow those that exist, in this order. Ends with NULL. */
extern const char *const resource_fields[];

static inline uintptr_t reference_bytes(void)
{
    return heap.references.on ? sizeof(uint32_t) : sizeof(uintptr_t);
}

/* Reads the reference at an address inside an object, as heap_field does. */
static inline uintptr_t reference_at(uintptr_t address)
{
    return heap_field(address, 0);
}

/* The elements of an array of references. */
struct references {
    uintptr_t first; /* an address for reference_at */
    uint32_t count;
};

struct references references_of(uintptr_t array, uint32_t max_count);

static inline uintptr_t references_address(struct references references, uint32_t index)
{
    return references.first + index * reference_bytes();
}
