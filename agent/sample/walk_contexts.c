#include "agent/sample/walk_contexts.h"

struct walk {
    const struct jvm_stack *stack;
    struct jvm_frame_infos *infos;
};

/* Names the frames again, from the root, in the way that made the stack. */
static bool fill_contexts(void *context, struct call_context *contexts, size_t count)
{
    const struct walk *walk = context;
    if (walk->stack->on_prefix)
        return false;
    size_t filled = 0;
    bool ok = true;
    for (uint32_t frame = walk->stack->count; ok && filled < count && frame-- > 0;) {
        ok = jvm_describe_frame(&walk->stack->frames[frame], walk->infos) == JVM_STACK;
        for (uint32_t i = walk->infos->count; ok && filled < count && i-- > 0;)
            contexts[filled++] = jvm_call_context(&walk->infos->call[i].site);
        jvm_frame_infos_clear(walk->infos);
    }
    return ok;
}

void decide_walked_stack(struct stack_flags *flags, uint32_t id, const struct jvm_stack *stack,
                         struct jvm_frame_infos *infos)
{
    struct walk walk = {stack, infos};
    stack_flags_decide(flags, id, &(struct context_source){&walk, fill_contexts});
}
