#include "agent/sample/wait_frames.h"

#include <string.h>
#include <xxhash.h>

#include "base/jdk_names.h"
#include "base/text.h"
#include "profile/stack/frame_rules.h"

#define JUC "java.util.concurrent."

/* Each caller of these waits for an event of its own. */
static bool is_wait_for_event(const char *function)
{
    static const char *const patterns[] = {JUC "*Future*", JUC "ForkJoinTask.*", JUC "CountDownLatch.*",
                                           "java.lang.Thread.join"};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (frame_pattern_matches(patterns[i], function))
            return true;
    return false;
}

/* Many different methods may share one queue by calling these. */
static bool keeps_a_queue(const char *function)
{
    return starts_with(function, JUC "Semaphore.") || frame_pattern_matches(JUC "*Queue.*", function) ||
           frame_pattern_matches(JUC "locks.*Lock.lock*", function);
}

static bool differs_each_time(const char *function)
{
    return starts_with(function, JUC "locks.AbstractQueued") ||
           strcmp(function, JUC "FutureTask.awaitDone") == 0 ||
           strcmp(function, JUC "CompletableFuture$Signaller.block") == 0 ||
           strcmp(function, "java.lang.VirtualThread.parkNanos") == 0;
}

bool is_busy_wait(struct thread_snapshot snapshot)
{
    if (snapshot.stack == STACK_ROOT || thread_snapshot_is_idle(snapshot))
        return false;
    enum thread_state state = snapshot.state;
    return state == STATE_BLOCKED || state == STATE_WAITING || state == STATE_SLEEPING || state == STATE_IO ||
           state == STATE_PINNED;
}

/* The queue is named after the JDK's method that keeps it, or else after the method that called the JDK. */
struct wait_frames wait_frames_of(const struct call_tree *tree, uint32_t stack)
{
    struct wait_frames frames = {0};
    bool is_event = false;
    const char *keeper = NULL;
    const char *function = "";
    for (; stack != STACK_ROOT; stack = call_tree_node(tree, stack)->parent) {
        function = call_tree_function(tree, stack);
        if (!strchr(function, '.'))
            continue; /* a native frame */
        if (!is_jdk_function(function))
            break;
        frames.parks_without_timeout |= strcmp(function, JUC "locks.LockSupport.park") == 0;
        frames.is_object_wait |= starts_with(function, "java.lang.Object.wait");
        frames.is_uninterruptible |= frame_pattern_matches(JUC "locks.Reentrant*Lock.lock", function);
        frames.wants_write_lock |= starts_with(function, JUC "locks.ReentrantReadWriteLock$WriteLock.");
        frames.differs_each_time |= differs_each_time(function);
        is_event |= is_wait_for_event(function);
        if (keeps_a_queue(function))
            keeper = function;
    }
    if (!keeper)
        keeper = function;
    if (!is_event)
        frames.queue = (uint16_t)(1 + XXH3_64bits(keeper, strlen(keeper)) % (WAIT_QUEUES - 1));
    return frames;
}

bool is_leased_worker(const struct call_tree *tree, uint32_t stack)
{
    for (; stack != STACK_ROOT; stack = call_tree_node(tree, stack)->parent) {
        const char *function = call_tree_function(tree, stack);
        if (frame_pattern_matches("*jetty.server.AbstractConnector$Acceptor.run", function) ||
            frame_pattern_matches("*jetty.io.ManagedSelector$SelectorProducer.select", function))
            return true;
    }
    return false;
}
