#include "profile/idle/callers.h"

#include <string.h>

#include "base/text.h"
#include "profile/idle/waits.h"

static bool is_language_runtime(const char *function)
{
    static const char *const prefixes[] = {"scala.", "kotlin.", "clojure.lang.", "groovy.lang.",
                                           "org.codehaus.groovy."};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (starts_with(function, prefixes[i]))
            return true;
    return false;
}

/* Scala writes a private method that an inner class calls as org$example$Outer$$name. */
static const char *method_name(const char *function)
{
    const char *dot = strrchr(function, '.');
    const char *name = dot ? dot + 1 : function;
    for (const char *mark; (mark = strstr(name, "$$"));)
        name = mark + 2;
    return name;
}

/* Sets *length. "a.Outer$Inner$1.run" gives "Inner$1". */
static const char *innermost_class(const char *function, size_t *length)
{
    const char *dot = strrchr(function, '.');
    const char *start = function;
    for (const char *at = function; dot && at < dot; at++)
        if (*at == '.' || (*at == '$' && at[1] >= 'A' && at[1] <= 'Z'))
            start = at + 1;
    *length = dot ? (size_t)(dot - start) : 0;
    return start;
}

static bool has_part(const char *text, size_t length, const char *part)
{
    return memmem(text, length, part, strlen(part)) != NULL;
}

static unsigned last_word_of(const char *name, size_t length)
{
    size_t start = length;
    while (start > 0 && (name[--start] < 'A' || name[start] > 'Z'))
        continue;
    return name_words(name + start, length - start);
}

static struct caller describe(const char *function, uint32_t depth)
{
    const char *method = method_name(function);
    size_t length;
    const char *class = innermost_class(function, &length);
    bool is_lambda = strstr(method, "lambda$") || starts_with(method, "$anonfun$");
    struct caller caller = {
        .function = function,
        .depth = depth,
        .words = is_lambda ? WORD_RUN : name_words(method, strlen(method)),
        .class_words = name_words(class, length),
        .is_lambda = is_lambda,
        .is_server = last_word_of(class, length) & WORD_START,
        .is_wrapper = is_language_runtime(function),
        .runs_tasks = starts_with(function, "java.util.concurrent.") ||
                      starts_with(function, "java.util.TimerThread.") ||
                      starts_with(function, "java.lang.VirtualThread."),
        .is_pool = has_part(class, length, "Pool") && !has_part(class, length, "Thread") &&
                   !has_part(class, length, "Worker") && !has_part(class, length, "Executor"),
    };
    caller.peeks = starts_with(method, "peek") && caller.class_words & WORD_ITEMS &&
                   !((caller.words | caller.class_words) & WORD_RESOURCE);
    return caller;
}

/* A frame that the compiler or the JVM adds between a call and the method that was meant. */
static bool is_synthetic(const char *function)
{
    return strstr(function, "$$Lambda") || strstr(function, ".access$") || !strchr(function, '.') ||
           strstr(function, "::") || function[0] == '[';
}

/* Platform frames above the last other frame are wrappers. Below it they count by their names, as in a thread
 * that has only the JDK's frames. */
static void mark_wrappers(struct callers *callers)
{
    bool has_other_below = false;
    for (size_t i = callers->count; i-- > 0;) {
        struct caller *caller = &callers->at[i];
        bool is_platform = is_platform_function(caller->function);
        const struct caller *callee = i + 1 < callers->count ? caller + 1 : NULL;
        caller->is_wrapper |=
            is_platform && (has_other_below || starts_with(caller->function, "java.lang.Thread."));
        /* withLock(() -> ...) calls back into its caller's class. */
        caller->is_wrapper |= i > 0 && callee && callee->is_lambda &&
                              callers_share_class(caller - 1, callee) && !callers_share_class(caller, callee);
        has_other_below |= !is_platform;
    }
}

bool callers_find(const struct call_tree *tree, uint32_t stack, struct callers *callers)
{
    const struct node *leaf = call_tree_node(tree, stack);
    if (leaf->depth > MAX_CALLERS || leaf->root_kind != ROOT_PLAIN)
        return false;
    size_t first = MAX_CALLERS;
    for (uint32_t at = leaf->parent; at != STACK_ROOT; at = call_tree_node(tree, at)->parent) {
        const char *function = call_tree_function(tree, at);
        if (!is_synthetic(function))
            callers->at[--first] = describe(function, call_tree_node(tree, at)->depth);
        else if (first < MAX_CALLERS && strstr(function, "$$Lambda"))
            callers->at[first].is_callback = true;
    }
    callers->count = MAX_CALLERS - first;
    memmove(callers->at, callers->at + first, callers->count * sizeof *callers->at);
    mark_wrappers(callers);
    return callers->count > 0;
}

static size_t top_class_length(const char *function)
{
    const char *dot = strrchr(function, '.');
    size_t length = strcspn(function, "$");
    return dot && (size_t)(dot - function) < length ? (size_t)(dot - function) : length;
}

bool callers_share_class(const struct caller *a, const struct caller *b)
{
    size_t length = top_class_length(a->function);
    return length == top_class_length(b->function) && strncmp(a->function, b->function, length) == 0;
}

bool caller_runs(const struct caller *caller)
{
    return caller->is_wrapper || words_say(caller->words, WORD_RUN);
}

bool caller_steps(const struct caller *caller)
{
    if (caller->words & WORD_LOOP)
        return true;
    return words_say(caller->words, WORD_STEP | WORD_ITEMS) && !(caller->words & (WORD_ITEM | WORD_OUTPUT));
}

bool caller_waits(const struct caller *caller)
{
    if (words_mean_wait(caller->words) || words_mean_fetch(caller->words) || caller->peeks)
        return true;
    return words_say(caller->words, WORD_GET) && caller->class_words & WORD_ITEMS; /* WorkQueue.get */
}

size_t callers_count_specific(const struct callers *callers, size_t end)
{
    size_t count = 0;
    for (const struct caller *caller = callers->at; caller < callers->at + end; caller++)
        count += !caller_runs(caller) && !caller_steps(caller) && !words_say(caller->words, WORD_START);
    return count;
}

bool callers_run_task(const struct callers *callers, size_t end)
{
    for (const struct caller *caller = callers->at; caller < callers->at + end; caller++)
        if (caller->runs_tasks || caller->context.loop != LOOP_NONE || caller->context.after_fetch)
            return true;
    return false;
}
