/* The fake JVM's threads work for no executor. */
#include "jvmti/jvm.h"

bool jvm_read_executor(const struct jvm_thread *thread, struct jvm_executor *executor)
{
    (void)thread, (void)executor;
    return false;
}
