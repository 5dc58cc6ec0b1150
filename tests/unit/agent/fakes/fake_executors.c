/* The fake JVM's threads work for no executor. */
#include <stdlib.h>

#include "jvmti/jvm.h"

struct jvm_executors {
    char unreadable[1];
};

struct jvm_executors *jvm_executors_new(void)
{
    return calloc(1, sizeof(struct jvm_executors));
}

void jvm_executors_free(struct jvm_executors *executors)
{
    free(executors);
}

bool jvm_executors_find(struct jvm_executors *executors, const struct jvm_thread *thread, uint32_t *id)
{
    (void)executors, (void)thread;
    *id = 0;
    return false;
}

void jvm_executors_remove(struct jvm_executors *executors, uint32_t id)
{
    (void)executors, (void)id;
    abort();
}

const char *jvm_executors_unreadable(const struct jvm_executors *executors)
{
    return executors->unreadable;
}

struct jvm_executor_reading jvm_executors_read(struct jvm_executors *executors, uint32_t id, bool is_whole)
{
    (void)executors, (void)id, (void)is_whole;
    abort();
}
