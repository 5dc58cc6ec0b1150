#include "agent/vthread/idle_tasks.h"

#include <string.h>
#include <xxhash.h>

#include "base/jdk_names.h"

uint32_t task_key_of(const struct call_tree *tree, uint32_t stack)
{
    enum { MAX_TASK_DEPTH = 16 };
    const char *outermost = NULL;
    for (; stack != STACK_ROOT; stack = call_tree_node(tree, stack)->parent) {
        if (call_tree_node(tree, stack)->depth > MAX_TASK_DEPTH)
            continue;
        const char *function = call_tree_function(tree, stack);
        if (*function != '[' && !is_jdk_function(function))
            outermost = function;
    }
    if (!outermost)
        return NO_TASK_KEY;
    return 1 + (uint32_t)(XXH3_64bits(outermost, strlen(outermost)) % (TASK_KEYS - 1));
}

void idle_tasks_add(struct idle_tasks *tasks, uint32_t key)
{
    if (key != NO_TASK_KEY)
        tasks->bits[key / 8] |= (uint8_t)(1 << key % 8);
}

bool idle_tasks_have(const struct idle_tasks *tasks, uint32_t key)
{
    return tasks->bits[key / 8] >> key % 8 & 1;
}
