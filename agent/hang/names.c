#include "agent/hang/names.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

#define NUMBERED JVM_UNNAMED " #"

struct thread_name hang_namer_thread(const struct hang_namer *namer, const struct jvm_thread *thread)
{
    char *name = NULL;
    if (thread->virtual.serial)
        name = jvm_virtual_name(thread);
    else
        name = thread_set_name_of(namer->threads, thread->id, thread->tid, &(filter_bits){0});
    char *pool = name ? thread_set_pool_of(namer->threads, name) : NULL;
    struct thread_name ids = {NO_TEXT, NO_TEXT};
    if (pool) {
        char numbered[64];
        snprintf(numbered, sizeof numbered, NUMBERED "%" PRId64, thread->virtual.serial);
        bool needs_number = thread->virtual.serial && strcmp(name, JVM_UNNAMED) == 0;
        ids.thread = label_texts_intern(namer->texts, needs_number ? numbered : name);
        ids.pool = label_texts_intern(namer->texts, pool);
    }
    free(name);
    free(pool);
    return ids;
}

filter_bits hang_namer_match(const struct hang_namer *namer, const struct jvm_thread *thread,
                             struct thread_name name)
{
    if (thread->virtual.serial) {
        const char *text = label_texts_get(namer->texts, name.thread);
        return thread_set_match(namer->threads, starts_with(text, NUMBERED) ? JVM_UNNAMED : text);
    }
    filter_bits matches = 0;
    free(thread_set_name_of(namer->threads, thread->id, thread->tid, &matches));
    return matches;
}

uint32_t hang_namer_lock_type(const struct hang_namer *namer, const struct jvm_lock *lock)
{
    char *type = jvm_lock_type(lock);
    uint32_t id = label_texts_intern(namer->texts, type);
    free(type);
    return id;
}
