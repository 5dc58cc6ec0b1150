#include "jvmti/bytecode/callee.h"

#include <pthread.h>
#include <string.h>

#include "base/name_words.h"
#include "base/text.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/vm_structs.h"

enum { MAX_NAME_BYTES = 64, TAG_METHOD = 10, TAG_INTERFACE_METHOD = 11 };

/* The JDK's methods whose words do not give their role. */
static const struct {
    const char *name;
    enum callee_role role;
} known_callees[] = {
    {"add", CALLEE_ADD},
    {"addLast", CALLEE_ADD},
    {"put", CALLEE_PUT},
    {"offer", CALLEE_PUT},
    {"lock", CALLEE_LOCK},
    {"lockInterruptibly", CALLEE_LOCK},
    {"unlock", CALLEE_UNLOCK},
    {"setName", CALLEE_RENAME},
    {"hasNext", CALLEE_HAS_NEXT},
    {"hasMoreElements", CALLEE_HAS_NEXT},
    {"next", CALLEE_OTHER}, /* of an iterator */
    {"currentThread", CALLEE_FLAG},
    {"printStackTrace", CALLEE_FLAG},
    {"onSpinWait", CALLEE_WAIT},
    {"yield", CALLEE_WAIT},
};

/* getIdleTime, getPollTimeout: gives the length of a wait, and makes none. */
static bool gets_duration(const char *name, unsigned words, char result)
{
    if (!starts_with(name, "get") || (result != 'I' && result != 'J'))
        return false;
    return words & WORD_WAIT || find_suffix(name, "Timeout") || find_suffix(name, "Interval");
}

static enum callee_role role_of(const char *name, char result, bool has_arguments)
{
    for (size_t i = 0; i < sizeof known_callees / sizeof *known_callees; i++)
        if (strcmp(name, known_callees[i].name) == 0)
            return known_callees[i].role;
    /* Before Java 11, an inner class reads a private field of its outer class through such a method. */
    if (starts_with(name, "access$") && result == 'Z')
        return CALLEE_FLAG;
    unsigned words = name_words(name, strlen(name));
    unsigned verb = name_words(name, strspn(name, "abcdefghijklmnopqrstuvwxyz"));
    bool is_object = result == ';' || result == '[';
    if (gets_duration(name, words, result))
        return CALLEE_GETTER;
    if (words_say(words, WORD_READ) && starts_with(name, "re") && result != 'V') /* read, receive */
        return CALLEE_READ;
    if (words_mean_fetch(words) && starts_with(name, "try")) /* may give nothing, in any form */
        return CALLEE_WAIT;
    if (words_mean_fetch(words) && is_object)
        return words & WORD_FETCH ? CALLEE_FETCH : CALLEE_GET;
    if (words_mean_fetch(words) || words_mean_wait(words))
        return is_object ? CALLEE_FETCH : CALLEE_WAIT;
    if (verb & WORD_OUTPUT)
        return CALLEE_OUTPUT;
    if (!has_arguments && (words & WORD_STOP || (result == 'Z' && strcmp(name, "get") == 0)))
        return CALLEE_FLAG;
    return words_say(words, WORD_CLOCK) ? CALLEE_CLOCK : CALLEE_OTHER;
}

/* `BlockingQueue getWorkQueue()` gives the queue itself. `Job getFromQueue()` and `Queue getJobs()` give what
 * was in one. */
static bool gets_queue(const char *name, uintptr_t signature_end)
{
    char type[sizeof "Queue;"] = "";
    if (!starts_with(name, "get") || !safe_read(signature_end - strlen("Queue;"), type, strlen("Queue;")))
        return false;
    return (find_suffix(name, "Queue") || find_suffix(name, "Deque")) &&
           (strcmp(type, "Queue;") == 0 || strcmp(type, "Deque;") == 0);
}

static bool runs_task(const char *name, bool has_arguments)
{
    unsigned words = name_words(name, strlen(name));
    return words_say(words, WORD_RUN) && (!has_arguments || words & WORD_ITEM);
}

static uintptr_t pool_slot(const struct method *method, uint32_t index)
{
    return method->pool + layout.pool.entries + index * sizeof(uintptr_t);
}

/* Where the entries for calls lie. Up to JDK 21 they follow the ConstantPoolCache itself, and later they are
 * in an array that it points to. */
static struct {
    bool is_known;
    uintptr_t cache, tags, first_tag;
    uintptr_t methods; /* VM_ABSENT up to 21 */
    uintptr_t first_entry, entry_size, pool_index;
} cache_layout;

static void find_cache_layout(void)
{
    struct error ignored;
    struct vm_needs needs = {.err = &ignored};
    cache_layout.cache = vm_need_field(&needs, "ConstantPool", "_cache");
    cache_layout.tags = vm_need_field(&needs, "ConstantPool", "_tags");
    cache_layout.first_tag = vm_need_field(&needs, "Array<u1>", "_data");
    cache_layout.methods = vm_field("ConstantPoolCache", "_resolved_method_entries");
    if (cache_layout.methods == VM_ABSENT) {
        cache_layout.first_entry = vm_need_type_size(&needs, "ConstantPoolCache");
        cache_layout.entry_size = vm_need_type_size(&needs, "ConstantPoolCacheEntry");
        cache_layout.pool_index = vm_need_field(&needs, "ConstantPoolCacheEntry", "_indices");
    } else {
        cache_layout.first_entry = vm_need_field(&needs, "Array<ResolvedMethodEntry>", "_data[0]");
        cache_layout.entry_size = vm_need_type_size(&needs, "ResolvedMethodEntry");
        cache_layout.pool_index = vm_need_field(&needs, "ResolvedMethodEntry", "_cpool_index");
    }
    cache_layout.is_known = !needs.missing;
}

/* The index in the constant pool, or 0. */
static uint16_t pool_index_of(const struct method *method, uint16_t cache_index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_cache_layout);
    if (!cache_layout.is_known)
        return 0;
    uintptr_t entries = safe_read_word(method->pool + cache_layout.cache);
    if (cache_layout.methods != VM_ABSENT)
        entries = safe_read_word(entries + cache_layout.methods);
    uintptr_t entry = entries + cache_layout.first_entry + cache_index * cache_layout.entry_size;
    uint16_t index = safe_read_u16(entry + cache_layout.pool_index);
    uint8_t tag =
        safe_read_u8(safe_read_word(method->pool + cache_layout.tags) + cache_layout.first_tag + index);
    return tag == TAG_METHOD || tag == TAG_INTERFACE_METHOD ? index : 0;
}

bool callee_read(const struct method *method, uint16_t cache_index, struct callee *callee)
{
    uint16_t index = pool_index_of(method, cache_index);
    if (index == 0)
        return false;
    /* Each slot holds two indexes: the class and the NameAndType, and then the name and the signature. */
    uint32_t name_and_type = safe_read_u32(pool_slot(method, safe_read_u32(pool_slot(method, index)) >> 16));
    char text[MAX_NAME_BYTES];
    symbol_copy(method_constant(method, name_and_type & UINT16_MAX), text, sizeof text);
    uintptr_t signature = method_constant(method, name_and_type >> 16);
    size_t signature_length = safe_read_u16(signature + layout.symbol.length);
    if (!*text || signature_length < strlen("()V"))
        return false;
    uintptr_t body = signature + layout.symbol.body;
    char result = (char)safe_read_u8(body + signature_length - 1);
    if (safe_read_u8(body + signature_length - 2) == '[')
        result = '[';
    bool has_arguments = safe_read_u8(body + 1) != ')';
    enum callee_role role = role_of(text, result, has_arguments);
    if (role == CALLEE_GET && gets_queue(text, body + signature_length))
        role = CALLEE_GETTER;
    *callee = (struct callee){.role = (uint8_t)role,
                              .is_void = result == 'V',
                              .returns_object = result == ';' || result == '[',
                              .has_arguments = has_arguments,
                              .runs_task = runs_task(text, has_arguments),
                              .stops = !has_arguments &&
                                       (strcmp(text, "stop") == 0 || strcmp(text, "shutdown") == 0)};
    return true;
}
