#include "profile/idle/shutdown.h"

#include "profile/idle/permanent_loop.h"

enum { MAX_SPECIFIC_OUTSIDE_MAIN = 2 }; /* above awaitShutdown */

/* The call is getTerminationFuture().get(), closeFuture().sync() or the like, and all below it only waits. */
static bool awaits_shutdown_future(const struct callers *callers)
{
    for (size_t i = callers->count; i-- > 0;) {
        const struct caller *caller = &callers->at[i];
        if (caller->context.on_shutdown && caller->context.loop == LOOP_NONE)
            return true;
        if (!words_say(caller->words, WORD_WAIT | WORD_GET | WORD_FILLER))
            return false;
    }
    return false;
}

/* A class whose run does nothing but wait keeps the JVM alive. It can have no request to serve. */
static bool only_keeps_alive(const struct callers *callers)
{
    const struct caller *last = &callers->at[callers->count - 1];
    if (!last->context.is_only_call || last->is_lambda || !words_say(last->words, WORD_RUN))
        return false;
    if (last->context.loop != LOOP_NONE) /* it waits for a condition */
        return false;
    for (const struct caller *caller = callers->at; caller < last; caller++)
        if (!caller->is_wrapper || caller->runs_tasks)
            return false;
    return true;
}

/* An embedded server runs what would be its main on a thread of its own: `start(); stopped.await(); stop()`.
 * A batch job also waits and then stops, but it has submitted its work, or stops only its executor. */
static bool runs_embedded_server(const struct callers *callers)
{
    const struct caller *last = &callers->at[callers->count - 1];
    const struct call_context *context = &last->context;
    if (!context->then_stops || context->has_arguments || context->after_output || context->after_read)
        return false;
    return last->is_server && !callers_run_task(callers, callers->count) &&
           callers_count_specific(callers, callers->count) <= MAX_SPECIFIC_OUTSIDE_MAIN;
}

/* main waits in a method such as runFromConfig or blockingStart. */
static bool is_end_of_start(const struct caller *starter, enum wait_kind kind)
{
    if (kind == WAIT_SLEEP)
        return starter->words & WORD_START && !starter->context.holds_lock;
    if (kind != WAIT_CONDITION && kind != WAIT_LATCH && kind != WAIT_JOIN)
        return false;
    return starter->words & (WORD_START | WORD_RUN) && !starter->is_lambda &&
           !(starter->words & WORD_RESOURCE);
}

bool waits_for_shutdown(const struct callers *callers, enum wait_kind kind)
{
    size_t end = callers->count; /* of the frames above those that only wait */
    bool names_shutdown = false;
    for (; end > 1; end--) {
        unsigned words = callers->at[end - 1].words;
        if (!words_say(words, WORD_WAIT | WORD_STOP) || words & (WORD_RESOURCE | WORD_RUN))
            break;
        names_shutdown |= words & WORD_STOP && words & (WORD_WAIT | WORD_FILLER);
    }
    const struct caller *starter = &callers->at[end - 1];
    if (starter->context.after_fetch && starter->context.loop != LOOP_NONE)
        return false;
    if (is_main_thread(callers))
        return names_shutdown || awaits_shutdown_future(callers) || is_end_of_start(starter, kind);
    if (names_shutdown)
        return callers_count_specific(callers, end) <= MAX_SPECIFIC_OUTSIDE_MAIN;
    if (kind == WAIT_LATCH && runs_embedded_server(callers))
        return true;
    return (kind == WAIT_LATCH || kind == WAIT_CONDITION) && only_keeps_alive(callers);
}
