#include "profile/idle/next_request.h"

#include "profile/idle/permanent_loop.h"

/* Above the frames that read. A handler that reads a request's body lies deeper. */
enum { MAX_SPECIFIC_ABOVE_READ = 4 };

/* The index of the first of the frames that do nothing but read, such as readCommand > readInt > fill. */
static size_t first_reader(const struct callers *callers)
{
    size_t first = callers->count;
    for (; first > 1; first--) {
        const struct caller *caller = &callers->at[first - 1];
        bool reads =
            caller->words & WORD_READ || caller_waits(caller) || is_platform_function(caller->function);
        if (!reads || caller_steps(caller) || (caller->is_wrapper && !(caller->words & WORD_READ)))
            break;
    }
    return first;
}

/* readResponse, ChunkedInputStream.read */
static bool names_body_or_reply(const struct callers *callers)
{
    for (const struct caller *caller = callers->at; caller < callers->at + callers->count; caller++)
        if (!caller->runs_tasks && (caller->words | caller->class_words) & WORD_RESOURCE)
            return true;
    return false;
}

bool reads_next_request(const struct callers *callers)
{
    size_t reader = first_reader(callers);
    if (names_body_or_reply(callers) || callers_count_specific(callers, reader) > MAX_SPECIFIC_ABOVE_READ)
        return false;
    /* In readFrame, the read of the length is the first, and that of the body is not. */
    for (const struct caller *caller = &callers->at[reader]; caller < callers->at + callers->count; caller++)
        if (caller->context.after_read && caller->words & WORD_ITEM)
            return false;
    /* Go up from the read. Once we have passed the connection's loop, an earlier read outside any loop is
     * the connection's greeting, and an earlier fetch gave the thread this connection. */
    enum loop_kind inner_loop = LOOP_NONE;
    for (size_t i = reader; i-- > 0;) {
        const struct call_context *context = &callers->at[i].context;
        if (context->after_read && (inner_loop < LOOP_ON_FLAG || context->loop != LOOP_NONE))
            return false;
        /* In `request = parse(in); respond(request, in)`, respond reads the rest of that request. */
        bool has_request = context->uses_input && !context->after_fetch && !callers->at[i].runs_tasks;
        if (has_request && inner_loop < LOOP_ON_FLAG && i + 1 < reader)
            return false;
        if (inner_loop != LOOP_NONE)
            continue;
        if (context->in_counted || (context->after_fetch && !callers->at[i].runs_tasks))
            return false;
        inner_loop = context->loop;
    }
    return true;
}

/* The `run` of a class that exists to read, in a loop that does something with what
 * it reads. A download ends on its data, and a caller sends first. */
static bool is_receiver_thread(const struct callers *callers, size_t index)
{
    const struct caller *caller = &callers->at[index];
    bool outlasts_data = caller->context.loop >= LOOP_ON_FLAG || caller->context.ends_on_state;
    return !caller->is_lambda && caller_runs(caller) && outlasts_data && caller->context.loop_works &&
           callers_count_specific(callers, index) == 0;
}

bool only_receives(const struct callers *callers)
{
    size_t reader = first_reader(callers);
    if (!reads_next_request(callers))
        return false;
    unsigned words = reader < callers->count ? callers->at[reader].words : 0;
    bool reads_messages = words_say(words, WORD_READ) && words & WORD_ITEM;
    if (!reads_messages && !is_receiver_thread(callers, reader - 1))
        return false;
    for (size_t i = reader; i-- > 0;) {
        const struct caller *caller = &callers->at[i];
        if (caller->context.after_output)
            return false;
        if (is_permanent_loop(callers, i, WAIT_SOCKET_READ))
            return true;
        if (!caller_runs(caller) && !caller_steps(caller))
            return false;
    }
    return false;
}
