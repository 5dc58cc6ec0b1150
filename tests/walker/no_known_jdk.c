/* Stands in for jvmti/hotspot/jdk_table.c, to make an agent that recognises no JVM. */
#include <stddef.h>

#include "jvmti/hotspot/jdk_table.h"

const struct jdk *jdk_find(int version)
{
    (void)version;
    return NULL;
}
