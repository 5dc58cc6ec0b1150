#include "profile/idle/permanent_loop.h"

#include <string.h>

/* How many frames with specific names may lie above a permanent loop. A launcher gives main more. */
enum { MAX_SPECIFIC_ABOVE = 3, MAX_SPECIFIC_ABOVE_IN_MAIN = 12 };

bool is_main_thread(const struct callers *callers)
{
    return strcmp(strrchr(callers->at[0].function, '.'), ".main") == 0;
}

static bool is_consumer_wait(enum wait_kind kind)
{
    return kind == WAIT_QUEUE || kind == WAIT_DATAGRAM || kind == WAIT_SELECT || kind == WAIT_SOCKET_READ;
}

static bool is_permanent_by_bytecode(const struct callers *callers, size_t index, enum wait_kind kind)
{
    const struct caller *loop = &callers->at[index];
    const struct call_context *context = &loop->context;
    if (context->loop < LOOP_ON_DATA ||
        (context->returns_value && !caller_runs(loop) && !(loop->words & WORD_LOOP)))
        return false;
    bool in_task = callers_run_task(callers, index);
    size_t specific = callers_count_specific(callers, index + 1);
    /* A loop that only waits, as in `while (!ready) lock.wait()`, waits for a result. The exception is one
     * that is all of a thread's job. */
    bool is_whole_thread =
        !in_task && specific == 0 && caller_runs(loop) && (kind != WAIT_CONDITION || context->has_arguments);
    if (context->loop == LOOP_UNENDING)
        return true;
    if (context->loop == LOOP_ON_FLAG)
        return context->loop_works || is_consumer_wait(kind) || is_whole_thread;
    /* A loop that ends on a result may be a retry, so its name must agree. */
    if (!context->loop_works && !is_whole_thread)
        return false;
    if (kind == WAIT_SLEEP && in_task)
        return false;
    if (loop->words & WORD_LOOP)
        return true;
    return specific <= (is_consumer_wait(kind) || caller_waits(loop) ? 1U : 0U);
}

/* Without bytecode we trust a name with "loop" in it, and the class whose `run` a thread of its own began
 * with. A lambda may as well be one request on a thread of its own, so it counts only for a consumer's wait.
 */
static bool is_permanent_by_name(const struct callers *callers, size_t index, enum wait_kind kind)
{
    const struct caller *loop = &callers->at[index];
    if (loop->is_wrapper)
        return false;
    if (loop->words & WORD_LOOP || (loop->class_words & WORD_LOOP && caller_runs(loop)))
        return true;
    if (callers_run_task(callers, index))
        return false;
    const struct caller *entry = callers->at;
    while (entry->is_wrapper)
        entry++;
    if (loop == entry)
        return loop->is_lambda ? is_consumer_wait(kind) : callers_count_specific(callers, index + 1) == 0;
    return loop == entry + 1 && caller_steps(loop) && callers_share_class(entry, loop) && kind != WAIT_SLEEP;
}

bool is_permanent_loop(const struct callers *callers, size_t index, enum wait_kind kind)
{
    size_t most = is_main_thread(callers) ? MAX_SPECIFIC_ABOVE_IN_MAIN : MAX_SPECIFIC_ABOVE;
    if (callers_count_specific(callers, index) > most)
        return false;
    for (size_t i = 0; i <= index; i++) {
        const struct caller *caller = &callers->at[i];
        /* A thread that has read a request in its own loop is now handling that request. */
        if (i < index && caller->context.after_read && caller->context.loop != LOOP_NONE)
            return false;
        if (!caller->is_wrapper && caller->words & WORD_RESOURCE && !(caller->words & WORD_LOOP))
            return false;
    }
    if (callers->at[index].context.is_known)
        return is_permanent_by_bytecode(callers, index, kind);
    return is_permanent_by_name(callers, index, kind);
}
