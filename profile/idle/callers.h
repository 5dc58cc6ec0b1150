/* The frames that lead to a wait, with what their names and their bytecode say. */
#pragma once

#include "base/call_context.h"
#include "base/name_words.h"
#include "profile/stack/call_tree.h"

enum { MAX_CALLERS = 48 }; /* idle stacks are shallow; a wait below more frames is busy */

struct caller {
    const char *function;
    uint32_t depth;       /* in the stack; the root frame has 1 */
    unsigned words;       /* of the method's name (enum word_class); a lambda's body has only WORD_RUN */
    unsigned class_words; /* of the innermost class's name */
    bool is_lambda;
    bool is_callback; /* it was called through a method reference or a lambda */
    bool is_wrapper;  /* only passes control on: Thread.run, a closure's apply, withLock(() -> ...) */
    bool runs_tasks;  /* a frame of the JDK whose callees are tasks, such as an executor's */
    bool is_pool;     /* its class is named as a pool of something other than threads */
    bool is_server;   /* its class is named as in WebServer or ShopMain, but not ServerConnection */
    bool peeks;       /* a queue's peek, peekFirst or peekTopTen */
    struct call_context context; /* of the call that it makes; callers_find leaves it unknown */
};

struct callers {
    size_t count;
    struct caller at[MAX_CALLERS]; /* from the root */
};

/* The callers of the stack's leaf. False if there are none or too many, or the stack's root is missing. */
bool callers_find(const struct call_tree *tree, uint32_t stack, struct callers *callers);

/* Whether two methods are in the same top-level class. */
bool callers_share_class(const struct caller *a, const struct caller *b);

/* run, doRun, safeExecute, a lambda, or a wrapper. */
bool caller_runs(const struct caller *caller);

/* Named as a loop or one round of it: mainLoop, doWork, processQueue; but not processRequest. */
bool caller_steps(const struct caller *caller);

/* Named as a wait for input or for time to pass: take, waitForWork, sleepQuietly; but not waitForPrice. */
bool caller_waits(const struct caller *caller);

/* How many of the first `end` callers have a name that says something of their own, such as "checkout". A
 * request has many such frames, and a thread's loop has few. */
size_t callers_count_specific(const struct callers *callers, size_t end);

/* Whether one of the first `end` callers is an executor or a loop, so that the rest are a task. */
bool callers_run_task(const struct callers *callers, size_t end);
