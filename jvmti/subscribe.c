/* Starts and stops what a recording needs for as long as it runs: the events of threads and collections and,
 * in the fallback, the thread that takes the stacks. */
#include "jvmti/fallback/snapshots.h"
#include "jvmti/jvm.h"
#include "jvmti/os/proc_task.h"
#include "jvmti/pauses/gc_pauses.h"
#include "jvmti/threads/thread_events.h"

bool jvm_subscribe(const struct jvm_listener *listener, bool native, struct error *err)
{
    bool is_fallback = !jvm_can_walk_stacks();
    if (native && is_fallback)
        return fail(err, "native is not available in the fallback: %s", jvm_fallback_cause());
    if (native && !proc_task_check_kernel(err))
        return false;
    if (is_fallback && !snapshots_start(err))
        return false;
    gc_pauses_enable();
    return thread_events_start(listener, native, err);
}

void jvm_stop_listening(void)
{
    thread_events_drop_listener();
    snapshots_request_stop();
}

void jvm_unsubscribe(void)
{
    thread_events_disable();
    jvm_stop_listening();
    snapshots_stop();
    gc_pauses_disable();
    thread_events_free();
}
