#include "jvmti/request/values.h"

#include <string.h>

#include "base/hash.h"
#include "base/minmax.h"
#include "base/text.h"
#include "jvmti/hotspot/layout.h"

enum { MAX_UNITS = 256, MAX_BIN_NODES = 16 };

static const struct {
    const char *suffix;
    enum library_class class;
} library_classes[] = {
    {"/ThreadPoolExecutor$Worker", CLASS_WORKER},
    {"/tomcat/util/net/Acceptor", CLASS_TOMCAT_ACCEPTOR},
    {"/tomcat/util/net/NioEndpoint$SocketProcessor", CLASS_TOMCAT_SOCKET_TASK},
    {"/util/thread/QueuedThreadPool$Runner", CLASS_JETTY_WORKER},
    {"/jetty/server/HttpConnection", CLASS_JETTY_CONNECTION},
    {"/jetty/server/internal/HttpConnection", CLASS_JETTY_CONNECTION},
    {"[Ljava/lang/Object;", CLASS_OBJECT_ARRAY},
    {"/log4j/util/SortedArrayStringMap", CLASS_SORTED_STRING_MAP},
    {"/opentelemetry/context/ArrayBasedContext", CLASS_CONTEXT},
    {"/opentelemetry/sdk/trace/SdkSpan", CLASS_SDK_SPAN},
    {"/opentelemetry/sdk/trace/RecordEventsReadableSpan", CLASS_SDK_SPAN},
    {"/opentelemetry/api/trace/PropagatedSpan", CLASS_PROPAGATED_SPAN},
    {"/instrumentation/api/internal/HttpRouteState", CLASS_ROUTE_STATE},
};

static enum library_class class_by_name(uintptr_t type)
{
    char name[200];
    class_name_copy(type, name, sizeof name);
    for (size_t i = 0; i < sizeof library_classes / sizeof *library_classes; i++)
        if (find_suffix(name, library_classes[i].suffix))
            return library_classes[i].class;
    return CLASS_OTHER;
}

/* An entry of the cache is a hash of the class above the answer. A class can take the address of one that was
 * unloaded, so the hash includes the address of its name. */
enum library_class library_class_of(uintptr_t object)
{
    enum { CACHE_SIZE = 512, ANSWER_BITS = 8 };
    static _Atomic uint64_t cache[CACHE_SIZE];
    uintptr_t type = is_object(object) ? heap_class_of(object) : 0;
    if (!type)
        return CLASS_OTHER;
    uint64_t hash = hash_word(hash_word(0, type), safe_read_word(type + layout.pool.class_name));
    uint64_t entry = cache[hash % CACHE_SIZE];
    if (entry >> ANSWER_BITS == hash >> ANSWER_BITS)
        return (uint8_t)entry;
    enum library_class class = class_by_name(type);
    cache[hash % CACHE_SIZE] = hash >> ANSWER_BITS << ANSWER_BITS | class;
    return class;
}

bool object_flag(uintptr_t object, const char *name)
{
    uintptr_t address = object_field_address(object, name, 'Z');
    return address && safe_read_u8(address);
}

/* ---- Texts */

bool append_class_name(char *text, size_t size, uintptr_t object)
{
    char name[MAX_UNITS] = "";
    if (is_object(object))
        class_name_copy(heap_class_of(object), name, sizeof name);
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
        *slash = '.';
    return append_text(text, size, name);
}

/* Appends count units of unit_bytes each from an address. */
static bool append_memory(char *text, size_t size, uintptr_t address, size_t count, size_t unit_bytes)
{
    uint16_t units[MAX_UNITS];
    uint8_t bytes[MAX_UNITS];
    count = min_u64(count, min_u64(size, MAX_UNITS));
    if (count == 0 || !safe_read(address, unit_bytes == 1 ? (void *)bytes : units, count * unit_bytes))
        return false;
    for (size_t i = 0; unit_bytes == 1 && i < count; i++)
        units[i] = bytes[i];
    append_units(text, size, units, count);
    return true;
}

static bool append_range(char *text, size_t size, uintptr_t array, int64_t start, int64_t end,
                         size_t unit_bytes)
{
    if (!is_object(array) || start < 0 || end <= start || end > heap_array_length(array))
        return false;
    return append_memory(text, size, heap_array_items(array) + (size_t)start * unit_bytes,
                         (size_t)(end - start), unit_bytes);
}

bool append_bytes(char *text, size_t size, uintptr_t array, int64_t start, int64_t end)
{
    return append_range(text, size, array, start, end, 1);
}

bool append_chars(char *text, size_t size, uintptr_t array, int64_t start, int64_t end)
{
    return append_range(text, size, array, start, end, 2);
}

/* JDK 8 has a char[]. Later JDKs have a byte[], which holds UTF-16 unless `coder` is 0. */
bool append_string(char *text, size_t size, uintptr_t string)
{
    uintptr_t array = object_is_a(string, "java/lang/String") ? object_follow(string, "value") : 0;
    if (!is_object(array))
        return false;
    uintptr_t coder = object_field_address(string, "coder", 'B');
    size_t unit_bytes = coder && !safe_read_u8(coder) ? 1 : 2;
    size_t count = coder ? heap_array_length(array) / unit_bytes : heap_array_length(array);
    return append_memory(text, size, heap_array_items(array), count, unit_bytes);
}

bool string_equals(uintptr_t string, const char *utf8)
{
    char text[MAX_UNITS];
    text[0] = '\0';
    return append_string(text, sizeof text, string) && strcmp(text, utf8) == 0;
}

/* ---- Collections */

struct references list_items(uintptr_t list, uint32_t max_count)
{
    int64_t size = object_number(list, "size");
    if (size <= 0)
        return (struct references){0};
    return references_of(object_follow(list, "elementData"), (uint32_t)min_u64((uint64_t)size, max_count));
}

struct map_key map_key_of(const char *utf8)
{
    uint32_t hash = 0;
    for (const char *at = utf8; *at;) {
        struct character character = text_first_character(at);
        at += character.size;
        if (character.code >= 0x10000) {
            hash = 31 * hash + 0xd800 + ((character.code - 0x10000) >> 10);
            character.code = 0xdc00 + (character.code & 0x3ff);
        }
        hash = 31 * hash + character.code;
    }
    return (struct map_key){.text = utf8, .hash = hash};
}

/* A bin that has become a tree is still a list. ConcurrentHashMap puts a node of its own in front of it. */
static uintptr_t first_in_bin(struct references bins, uint32_t index, struct jvm_request_witnesses *witnesses)
{
    uintptr_t node = witnessed_reference(witnesses, references_address(bins, index));
    return object_field_address(node, "first", 'L') ? object_follow(node, "first") : node;
}

static uintptr_t value_of(uintptr_t node, struct jvm_request_witnesses *witnesses)
{
    return witnessed_follow(witnesses, node, object_field_address(node, "val", 'L') ? "val" : "value");
}

uintptr_t map_get(uintptr_t map, struct map_key key, struct jvm_request_witnesses *witnesses)
{
    if (object_field_address(map, "m", 'L'))
        map = object_follow(map, "m");
    bool is_hashtable = object_is_a(map, "java/util/Hashtable");
    if (!is_hashtable && !object_is_a(map, "java/util/AbstractMap"))
        return 0;
    struct references bins = references_of(object_follow(map, "table"), UINT32_MAX);
    if (bins.count == 0)
        return 0;
    uint32_t hash = (is_hashtable ? key.hash : key.hash ^ key.hash >> 16) & INT32_MAX;
    uintptr_t node = first_in_bin(bins, hash % bins.count, witnesses);
    for (int i = 0; is_object(node) && i < MAX_BIN_NODES;
         i++, node = witnessed_follow(witnesses, node, "next")) {
        if (((uint32_t)object_number(node, "hash") & INT32_MAX) == hash &&
            string_equals(object_follow(node, "key"), key.text))
            return value_of(node, witnesses);
    }
    return 0;
}

uintptr_t map_find(uintptr_t map, bool (*matches)(uintptr_t key))
{
    enum { MAX_BINS = 256 };
    struct references bins = references_of(object_follow(map, "table"), MAX_BINS);
    for (uint32_t bin = 0; bin < bins.count; bin++) {
        uintptr_t node = first_in_bin(bins, bin, NULL);
        for (int i = 0; is_object(node) && i < MAX_BIN_NODES; i++, node = object_follow(node, "next"))
            if (matches(object_follow(node, "key")))
                return value_of(node, NULL);
    }
    return 0;
}
