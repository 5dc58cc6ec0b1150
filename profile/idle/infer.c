#include "profile/idle/infer.h"

#include "profile/idle/next_request.h"
#include "profile/idle/permanent_loop.h"
#include "profile/idle/shutdown.h"

enum {
    MAX_SPECIFIC = 16,          /* in a whole idle stack */
    MAX_SPECIFIC_TO_LISTEN = 6, /* above an accept or the like */
    MAX_OTHERS_TO_CONSUMER = 3, /* between a loop and its take or select */
};

/* The frames between a loop and its wait, by their names. */
struct path {
    size_t waiters;  /* take, waitForWork */
    size_t steps;    /* doWork, run */
    size_t others;   /* advanceClock, checkout */
    bool names_work; /* a waiter says that it waits for work, and not just that it waits */
    bool names_wait; /* a waiter says more than `next`, which may also get a producer its next free slot */
};

static bool names_a_resource(const struct caller *caller, const struct caller *loop)
{
    if (caller->words & (WORD_RESOURCE | WORD_CONNECTION) || caller->class_words & WORD_RESOURCE)
        return true;
    /* ConnectionPool.take, but not MyPool.nextTask */
    return caller->is_pool && !(caller->words & (WORD_ITEM | WORD_ITEMS)) && !loop->is_pool;
}

/* Without bytecode, the `run` of another class is a task that the loop has called. */
static bool may_be_task(const struct caller *caller, const struct caller *loop)
{
    return !loop->context.is_known && !caller->is_wrapper && !callers_share_class(caller, loop);
}

/* Adds a frame below the loop to the path. False if the frame shows that the thread is at work. */
static bool add_to_path(struct path *path, const struct caller *caller, const struct caller *loop)
{
    if (!caller->is_wrapper && names_a_resource(caller, loop))
        return false;
    const struct call_context *call = &caller[-1].context;
    if (caller->is_callback && !caller->is_lambda) { /* task.run(), whatever the task's method is named */
        path->steps++;
        if (call->after_wait || call->uses_input)
            return false;
    }
    /* Below waitForWork, a name such as waitOnBarrier is only how the wait is done. */
    if (caller_waits(caller) || (path->waiters > 0 && caller->words & (WORD_WAIT | WORD_FETCH))) {
        path->waiters++;
        path->names_work |= (caller->words & (WORD_FETCH | WORD_GET | WORD_ITEM | WORD_ITEMS)) != 0;
        path->names_wait |=
            (caller->words & (WORD_WAIT | WORD_ITEM | WORD_ITEMS)) || caller->class_words & WORD_ITEMS;
        return true;
    }
    /* In `synchronized (pool) { if (!waitAsFollower()) return; }`, the wait decides whether the worker is
     * still needed, so it is the worker's own and not a task's. */
    if (caller - 1 == loop && call->holds_lock && call->result_ends_loop && caller->words & WORD_WAIT &&
        !(caller->words & WORD_OUTPUT)) {
        path->waiters++;
        return true;
    }
    if (call->after_wait || call->uses_input)
        return false; /* the loop has had its wait, and this is what it waited for */
    /* In `job = pluck(); chew(job)`, the loop's shape says what pluck's name does not. */
    if (call->gets_input && !caller_runs(caller) &&
        !(caller->words & (WORD_GET | WORD_WAIT | WORD_READ | WORD_OUTPUT))) {
        path->waiters++;
        return true;
    }
    if (caller_runs(caller) || caller_steps(caller)) {
        path->steps++;
        return !may_be_task(caller, loop);
    }
    path->others++;
    /* Such a name says that the method gets a reply or a resource. */
    return loop->context.is_known && !(caller->words & (WORD_OUTPUT | WORD_READ | WORD_GET | WORD_WAIT));
}

/* Whether the bytecode of a frame, from the loop down, shows that the wait is part of some work. */
static bool is_at_work(const struct caller *caller, enum wait_kind kind, bool is_loop, bool is_last)
{
    const struct call_context *context = &caller->context;
    if (kind == WAIT_SELECT) /* an event loop does all sorts of things before it selects */
        return false;
    if (context->after_fetch || context->after_read || context->gives_back)
        return true;
    if (kind == WAIT_SLEEP)
        return context->holds_lock || context->after_rename;
    if (kind == WAIT_CONDITION) /* a producer that waits for room, or a caller that waits for its reply */
        return is_last && (context->then_adds || (context->after_output && !context->has_arguments));
    if (caller_waits(caller) && !is_loop)
        return false; /* nextTask may hand over or log something before it waits */
    if (context->after_output)
        return true;
    /* A method that takes something and returns it gets a reply or a resource, unless that is the loop's
     * input. */
    bool returns_it = !is_loop && context->returns_value && !caller->is_lambda && !caller_steps(caller) &&
                      !caller[-1].context.gets_input &&
                      !(context->loop >= LOOP_ON_DATA && context->loop_works);
    return is_last && (context->in_counted || returns_it);
}

/* The index of the frame that takes from a library's own queue, such as Mailbox.take, if all below it only
 * waits. Otherwise 0. */
static size_t find_own_queue(const struct callers *callers)
{
    for (size_t i = callers->count - 1; i > 0 && caller_waits(&callers->at[i]); i--)
        if (words_mean_fetch(callers->at[i].words) && callers->at[i].class_words & WORD_ITEMS)
            return i;
    return 0;
}

/* The index of the first frame below the loop that is named receive or the like, or 0. */
static size_t find_receive(const struct callers *callers, size_t loop)
{
    for (size_t i = loop + 1; i < callers->count; i++)
        if (words_mean_fetch(callers->at[i].words) && callers->at[i].words & WORD_READ)
            return i;
    return 0;
}

/* In `send(request); link.receive()` and `send(request); mailbox.take()`, the thread waits for the reply,
 * whether the library does that on a monitor or in a selector. */
static bool waits_for_reply(const struct callers *callers, size_t loop, enum wait_kind kind)
{
    size_t fetch = find_receive(callers, loop);
    if (fetch == 0 && kind != WAIT_SELECT) /* an event loop's own poll follows its writes */
        fetch = find_own_queue(callers);
    for (size_t i = loop; i < fetch; i++) {
        const struct call_context *context = &callers->at[i].context;
        if (context->after_fetch || context->after_read)
            return true;
        if (context->after_output && (i == loop || !caller_waits(&callers->at[i])))
            return true;
    }
    return false;
}

static bool loop_waits_for_work(const struct callers *callers, size_t index, enum wait_kind kind)
{
    const struct caller *loop = &callers->at[index];
    const struct caller *last = &callers->at[callers->count - 1];
    if (waits_for_reply(callers, index, kind))
        return false;
    struct path path = {0};
    for (const struct caller *caller = loop; caller <= last; caller++) {
        if (is_at_work(caller, kind, caller == loop, caller == last))
            return false;
        if (caller > loop && !add_to_path(&path, caller, loop))
            return false;
    }
    if (kind == WAIT_QUEUE || kind == WAIT_SELECT)
        return path.others <= MAX_OTHERS_TO_CONSUMER;
    if (path.others > 0)
        return false;
    if (kind == WAIT_SLEEP) /* `while (true) doWork()` may sleep in place of a slow call */
        return (path.steps == 0 || path.names_work) && (path.waiters == 0 || path.names_wait);
    if (kind == WAIT_LATCH) /* with a timeout, it is a sleep that a shutdown can end */
        return last->context.has_arguments || path.names_work;
    if (kind == WAIT_SEMAPHORE) /* one that is only a signal, or that counts the items in a queue */
        return last->context.drops_result || last->context.then_fetches || path.names_work;
    return kind == WAIT_CONDITION;
}

static bool hands_out_tasks(const struct caller *caller)
{
    const struct call_context *context = &caller->context;
    return caller->runs_tasks || context->after_fetch || (context->loop != LOOP_NONE && context->after_wait);
}

/* A task that takes rows until an end marker waits for the rest of its own input. A consumer that runs until
 * it is sent a poison pill has the same shape, but it is a thread of its own, runs what it takes, or has an
 * executor to itself. */
static enum idle_verdict verdict_of_loop(const struct callers *callers, size_t index, enum wait_kind kind)
{
    const struct caller *loop = &callers->at[index];
    bool takes = kind == WAIT_QUEUE || kind == WAIT_CONDITION || kind == WAIT_SEMAPHORE;
    if (!takes || !loop->context.ends_on_input || (loop->words | loop->class_words) & WORD_LOOP)
        return VERDICT_IDLE;
    bool in_task = false;
    for (size_t i = 0; i < callers->count; i++) {
        if (i < index)
            in_task |= hands_out_tasks(&callers->at[i]);
        else if (callers->at[i].context.runs_input)
            return VERDICT_IDLE;
    }
    if (!in_task)
        return VERDICT_IDLE;
    return loop->context.makes_queue ? VERDICT_BUSY : VERDICT_IDLE_IN_FIRST_TASK;
}

static enum idle_verdict verdict_of_loops(const struct callers *callers, enum wait_kind kind)
{
    enum idle_verdict best = VERDICT_BUSY;
    for (size_t i = 0; i < callers->count; i++) {
        if (!is_permanent_loop(callers, i, kind) || !loop_waits_for_work(callers, i, kind))
            continue;
        enum idle_verdict verdict = verdict_of_loop(callers, i, kind);
        if (verdict > best)
            best = verdict;
    }
    return best;
}

/* In `while (running) { serveMailUntilReady(); emit(); }`, the thread takes from its mailbox only to stay
 * responsive. What holds up emit may as well be a lack of room as a lack of input. */
static bool pumps_while_held_up(const struct callers *callers)
{
    bool has_work_ahead = false;
    for (const struct caller *caller = callers->at; caller < callers->at + callers->count; caller++) {
        if (has_work_ahead && caller->context.pumps)
            return true;
        if (hands_out_tasks(caller))
            has_work_ahead = false;
        else if (caller->context.loop >= LOOP_ON_DATA)
            has_work_ahead |= caller->context.then_works;
    }
    return false;
}

/* A library's own queue, such as Mailbox.take, is judged as one of the JDK's, however it waits. */
static enum idle_verdict verdict_of_own_queue(const struct callers *callers)
{
    struct callers above = *callers;
    above.count = find_own_queue(callers);
    return above.count > 0 ? verdict_of_loops(&above, WAIT_QUEUE) : VERDICT_BUSY;
}

/* A datagram socket is judged as a queue. But the name of a class such as LockMessenger says what the
 * datagrams are about, and not what the thread waits for. */
static enum idle_verdict verdict_of_datagram(const struct callers *callers)
{
    struct callers renamed = *callers;
    for (size_t i = 0; i < renamed.count; i++)
        if (!(renamed.at[i].class_words & WORD_REPLY))
            renamed.at[i].class_words &= ~(unsigned)WORD_RESOURCE;
    return verdict_of_loops(&renamed, WAIT_QUEUE);
}

/* An accept within a request, such as that of FTP's data connection, follows the request's read. */
static bool listens(const struct callers *callers)
{
    for (size_t i = 0; i < callers->count; i++)
        if (callers->at[i].context.after_read && callers->at[i].context.loop != LOOP_NONE)
            return false;
    return is_main_thread(callers) ||
           callers_count_specific(callers, callers->count) <= MAX_SPECIFIC_TO_LISTEN;
}

bool idle_is_possible(const struct callers *callers, enum wait_kind kind)
{
    if (kind == WAIT_FUTURE && !is_main_thread(callers))
        return false;
    return kind != WAIT_NONE && kind != WAIT_FOR_RESULT &&
           callers_count_specific(callers, callers->count) <= MAX_SPECIFIC;
}

enum idle_verdict idle_infer(const struct callers *callers, enum wait_kind kind)
{
    if (!idle_is_possible(callers, kind))
        return VERDICT_BUSY;
    if (kind == WAIT_SOCKET_READ || kind == WAIT_FILE_READ) {
        if (kind == WAIT_SOCKET_READ && only_receives(callers))
            return VERDICT_IDLE;
        return reads_next_request(callers) ? VERDICT_IDLE_IF_INBOUND : VERDICT_BUSY;
    }
    if (kind == WAIT_LISTEN)
        return listens(callers) ? VERDICT_IDLE : VERDICT_BUSY;
    if (waits_for_shutdown(callers, kind))
        return VERDICT_IDLE;
    if (kind == WAIT_FUTURE || (kind != WAIT_SELECT && pumps_while_held_up(callers)))
        return VERDICT_BUSY;
    if (kind == WAIT_DATAGRAM)
        return verdict_of_datagram(callers);
    enum idle_verdict verdict = verdict_of_loops(callers, kind);
    return verdict == VERDICT_BUSY ? verdict_of_own_queue(callers) : verdict;
}

bool waits_in_endless_task(const struct callers *callers, enum wait_kind kind)
{
    if (kind == WAIT_FILE_READ) /* one that takes long is of a pipe, such as a child process's output */
        kind = WAIT_SOCKET_READ;
    for (size_t i = callers->count; i-- > 0;) {
        const struct caller *caller = &callers->at[i];
        if (hands_out_tasks(caller) || caller->context.after_read || caller->context.after_output)
            return false;
        if (is_permanent_loop(callers, i, kind))
            return callers_run_task(callers, i);
    }
    return false;
}
