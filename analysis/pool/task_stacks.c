#include "analysis/pool/task_stacks.h"

#include <string.h>

#include "analysis/site/frame_origin.h"
#include "base/text.h"

/* An endless task has its loop in one of its first frames, as in Dispatcher$1.run > Dispatcher.receiveLoop.
 */
enum { FIRST_FRAMES = 3 };

static bool is_named_as_loop(const char *function)
{
    const char *dot = strrchr(function, '.');
    const char *method = dot ? dot + 1 : function;
    return strcmp(method, "loop") == 0 || strstr(method, "Loop") || strstr(method, "Forever");
}

/* The length of "java.util." in "java.util.Timer.run". */
static size_t package_length(const char *function)
{
    const char *method = strrchr(function, '.');
    const char *type = method ? memrchr(function, '.', (size_t)(method - function)) : NULL;
    return type ? (size_t)(type + 1 - function) : 0;
}

/* Whether the function only passes a task on or waits for one, when the executor's loop calls it. */
static bool belongs_to_executor(const char *function, const char *loop)
{
    return starts_with(function, "java.") || starts_with(function, "jdk.internal.") ||
           starts_with(function, "sun.misc.") || strncmp(function, loop, package_length(loop)) == 0;
}

bool runs_finite_task(const struct profile *profile, uint32_t stack)
{
    uint32_t loop = stack;
    while (loop != STACK_ROOT && !is_worker_loop(function_at(profile, loop)))
        loop = node_at(profile, loop)->parent;
    if (loop == STACK_ROOT)
        return false;
    size_t task_frames = 0;
    size_t loop_position = 0; /* of the outermost frame that is named as a loop, from the leaf; or 0 */
    for (uint32_t at = stack; at != loop; at = node_at(profile, at)->parent) {
        const char *function = function_at(profile, at);
        const char *file =
            strings_text(&profile->tree.names, frame_at(profile, node_at(profile, at)->frame)->file);
        if (is_native_frame(function, file) || belongs_to_executor(function, function_at(profile, loop)))
            continue;
        task_frames++;
        if (is_named_as_loop(function))
            loop_position = task_frames;
    }
    bool looks_endless = loop_position > 0 && task_frames - loop_position < FIRST_FRAMES;
    return task_frames > 0 && !looks_endless;
}
