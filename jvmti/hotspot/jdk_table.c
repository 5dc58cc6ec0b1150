#include "jvmti/hotspot/jdk_table.h"

#include <stddef.h>

#include "jvmti/arch/arch.h"

static bool is_tested(int version)
{
    return version == 8 || version == 11 || version == 17 || (version >= 21 && version <= 27);
}

const struct jdk *jdk_find(int version)
{
    static struct jdk jdk;
    if (version < 8)
        return NULL;
    jdk.version = version;
    jdk.tested = is_tested(version);
    /* JDK 9 put the class mirror into interpreted frames, above the bytecode pointer (frame_*.hpp). */
    jdk.bcp_at_fp = version >= 9 ? AT_FP_BCP : AT_FP_BCP_ON_JDK_8;
    /* JDK 20 stopped using the byte 0 in integers (unsigned5.hpp). */
    jdk.excluded_byte_values = version >= 20 ? 1 : 0;
    /* Only the receiver's handle comes before the field (codeBlob.hpp). JDK 24 began to export the field. */
    jdk.upcall_anchor_after_blob = version == 22 || version == 23 ? sizeof(void *) : 0;
    /* Native memory tracking shows 13 MB for 50,000 virtual threads on JDK 21, and none from 22 on. */
    jdk.thread_end_is_expensive = version >= 19 && version <= 21;
    return &jdk;
}
