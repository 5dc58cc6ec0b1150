#include "agent/sample/taker_names.h"

#include <stdlib.h>

#include "base/oom.h"
#include "base/text.h"

/* As a stack of its own, the frame is named only once. */
static uint32_t name_of_frame(struct taker_names *takers, struct jvm_frame frame)
{
    struct jvm_stack stack = {.frames = &frame, .capacity = 1, .count = 1};
    struct stack_ids ids = {0};
    if (stack_table_intern(takers->stacks, JVM_STACK, &stack, &ids) != JVM_STACK ||
        ids.whole == STACK_OVERFLOW)
        return NO_TEXT;
    return label_texts_intern(takers->texts, call_tree_function(stack_table_tree(takers->stacks), ids.whole));
}

/* The JDK's streams and sockets hold locks of their own while they wait. */
static bool is_in_jdk(const char *method)
{
    return starts_with(method, "java.") || starts_with(method, "sun.") || starts_with(method, "jdk.");
}

static uint32_t only_method_with_lock(struct taker_names *takers, const struct jvm_stack *stack,
                                      struct jvm_frame_infos *infos)
{
    uint32_t found = NO_TEXT;
    bool is_certain = !stack->truncated;
    for (uint32_t frame = 0; is_certain && frame < stack->count; frame++) {
        is_certain = jvm_describe_frame(&stack->frames[frame], infos) == JVM_STACK;
        for (uint32_t i = 0; is_certain && i < infos->count; i++) {
            const struct jvm_frame_info *call = &infos->call[i];
            if (is_in_jdk(call->method) || !jvm_call_context(&call->site).has_called_lock)
                continue;
            uint32_t name = label_texts_intern(takers->texts, call->method);
            is_certain = found == NO_TEXT || found == name;
            found = name;
        }
        jvm_frame_infos_clear(infos);
    }
    return is_certain ? found : NO_TEXT;
}

uint32_t taker_names_find(struct taker_names *takers, const struct jvm_stack *stack, uint32_t id)
{
    if (stack->monitor)
        return stack->monitor_taker.code ? name_of_frame(takers, stack->monitor_taker) : NO_TEXT;
    if (id == STACK_OVERFLOW)
        return NO_TEXT;
    struct taker_cache_slot *slot = &takers->cache[id % TAKER_CACHE_SLOTS];
    if (slot->stack == id)
        return slot->name;
    struct jvm_frame_infos *infos = oom_check(calloc(1, sizeof *infos));
    if (!infos)
        return NO_TEXT;
    *slot = (struct taker_cache_slot){.stack = id, .name = only_method_with_lock(takers, stack, infos)};
    free(infos);
    return slot->name;
}

void taker_names_forget(struct taker_names *takers)
{
    memset(takers->cache, 0, sizeof takers->cache);
}
