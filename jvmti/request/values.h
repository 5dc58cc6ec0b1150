/* Reads Java's strings, lists and maps, and tells libraries' classes by name. It builds on objects.h, whose
 * rules apply. */
#pragma once

#include "jvmti/hotspot/objects.h"
#include "jvmti/request/label_text.h"
#include "jvmti/request/witnesses.h"

/* False for 0 and OOP_NEEDS_BARRIER. */
static inline bool is_object(uintptr_t reference)
{
    return reference > OOP_NEEDS_BARRIER;
}

/* The classes that we know. They are told by the end of their names, since libraries are often shaded. */
enum library_class {
    CLASS_OTHER,
    CLASS_WORKER, /* of the JDK's ThreadPoolExecutor, or of Tomcat's copy */
    CLASS_TOMCAT_ACCEPTOR,
    CLASS_TOMCAT_SOCKET_TASK,
    CLASS_JETTY_WORKER,
    CLASS_JETTY_CONNECTION,
    CLASS_OBJECT_ARRAY,
    CLASS_SORTED_STRING_MAP, /* of log4j 2 */
    CLASS_CONTEXT,           /* the rest are OpenTelemetry's */
    CLASS_SDK_SPAN,
    CLASS_PROPAGATED_SPAN,
    CLASS_ROUTE_STATE,
};

/* Goes by the object's own class, and not by its superclasses. */
enum library_class library_class_of(uintptr_t object);

/* False if there is no such field. */
bool object_flag(uintptr_t object, const char *name);

/* The ordinal of the enum in a field, or -1. */
static inline int64_t object_ordinal(uintptr_t object, const char *name)
{
    return object_number(object_follow(object, name), "ordinal");
}

/* ---- Texts. Each function appends as in label_text.h, and returns whether there was anything to append. */

bool append_string(char *text, size_t size, uintptr_t string); /* false for an object of another class */

/* Appends the name of the object's class, with dots. */
bool append_class_name(char *text, size_t size, uintptr_t object);

/* Takes the elements from start up to end of a byte[] in Latin-1, or of a char[]. */
bool append_bytes(char *text, size_t size, uintptr_t array, int64_t start, int64_t end);
bool append_chars(char *text, size_t size, uintptr_t array, int64_t start, int64_t end);

/* Whether a String equals a text of under 256 bytes. */
bool string_equals(uintptr_t string, const char *utf8);

/* ---- Collections */

/* The elements of an ArrayList. */
struct references list_items(uintptr_t list, uint32_t max_count);

struct map_key {
    const char *text;
    uint32_t hash; /* String.hashCode */
};

struct map_key map_key_of(const char *utf8);

/* The value of a String key in a HashMap, a ConcurrentHashMap or a Hashtable, or in a wrapper of Collections
 * around one. 0 if there is none. */
uintptr_t map_get(uintptr_t map, struct map_key key, struct jvm_request_witnesses *witnesses);

/* Calls `matches` for the keys of a HashMap or a ConcurrentHashMap, and returns the value of the first that
 * passes, or 0. */
uintptr_t map_find(uintptr_t map, bool (*matches)(uintptr_t key));
