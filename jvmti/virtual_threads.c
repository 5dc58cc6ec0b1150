/* Begins, runs and ends the sampling of virtual threads. The thread that samples them also searches them for
 * lock owners. */
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/vthread_layout.h"
#include "jvmti/jvm.h"
#include "jvmti/locks/vthread_owner.h"
#include "jvmti/vthread/containers.h"
#include "jvmti/vthread/select.h"

/* Sets cause only if a step can name what is missing. */
static bool init_readers(JNIEnv *jni, struct error *cause)
{
    if (!jvm_can_read_locks())
        return false;
    if (!vthread_layout_init(jni, cause))
        return false;
    if (!containers_init(jni))
        return false;
    return vthread_select_init(jni);
}

bool jvm_virtual_begin(struct error *err)
{
    struct error cause = {"the JVM's objects are not readable"};
    if (!init_readers(current_jni(), &cause))
        return fail(err, "the virtual threads of %s cannot be read: %s", jvm_version(), cause.message);
    vthreads_enabled = true;
    return true;
}

void jvm_virtual_end(void)
{
    vthreads_enabled = false;
    JNIEnv *jni = current_jni();
    containers_forget(jni);
    vthread_owner_clear_cache(jni);
}

bool jvm_virtual_all_tracked(void)
{
    return containers_track_all();
}

void jvm_virtual_select(const struct jvm_visitor *visitor, double chance, uint64_t random)
{
    JNIEnv *jni = current_jni();
    vthread_select(jni, visitor, chance, random);
    vthread_owner_search_requested(jni);
}
