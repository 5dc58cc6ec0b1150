#include "profile/stack/stack_flags.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "profile/idle/infer.h"

/* The flags for each id below count. */
struct flag_cache {
    uint32_t *bits;
    size_t count;
    size_t capacity;
};

/* Private flags, above the public ones. */
enum {
    PUBLIC_FLAGS = (1 << 17) - 1,
    VERDICT_FLAGS = STACK_FLAG_INFERRED_IDLE | STACK_FLAG_IDLE_IF_INBOUND | STACK_FLAG_IDLE_IN_FIRST_TASK |
                    STACK_FLAG_ENDLESS_TASK | STACK_FLAG_UNDECIDED,

    /* For the rules that have a callee. Unlike the public flags, a stack has them only from its leaf. */
    IDLE_WITHOUT_CALLEE = 1 << 17,
    DEPENDS_ON_CALLEE = 1 << 18,

    /* Only a name has these. */
    MAY_END_USER_RULE = 1 << 19,
    IS_PLATFORM = 1 << 20,

    /* The enum wait_kind of a name, or of the wait that a stack is in. */
    WAIT_SHIFT = 21,
    WAIT_BITS = 15 << WAIT_SHIFT,
};

struct stack_flags {
    const struct call_tree *tree;
    struct idle_test test;
    struct flag_cache of_name;
    struct flag_cache of_stack;
    uint64_t matched_rules;
};

struct stack_flags *stack_flags_new(const struct call_tree *tree, const struct idle_test *test)
{
    struct stack_flags *flags = malloc(sizeof *flags);
    if (flags)
        *flags = (struct stack_flags){.tree = tree, .test = *test};
    return flags;
}

void stack_flags_free(struct stack_flags *flags)
{
    if (!flags)
        return;
    free(flags->of_name.bits);
    free(flags->of_stack.bits);
    free(flags);
}

static bool reserve(struct flag_cache *cache, size_t count)
{
    if (count <= cache->capacity)
        return true;
    uint32_t *bits = realloc(cache->bits, 2 * count * sizeof *bits);
    if (bits)
        *cache = (struct flag_cache){bits, cache->count, 2 * count};
    return bits != NULL;
}

static unsigned flag_of_rule(const struct frame_rule *rule)
{
    if (!rule->callee)
        return rule->flag;
    return rule->callee[0] ? DEPENDS_ON_CALLEE : IDLE_WITHOUT_CALLEE;
}

static uint32_t flags_of_name(const struct stack_flags *flags, const char *function)
{
    unsigned found = (unsigned)wait_kind_of(function) << WAIT_SHIFT;
    if (is_platform_function(function))
        found |= IS_PLATFORM;
    for (const struct frame_rule *rule = frame_rules; rule->function; rule++)
        if (frame_pattern_matches(rule->function, function))
            found |= flag_of_rule(rule);
    if (flags->test.may_end_in && flags->test.may_end_in(flags->test.context, function))
        found |= MAY_END_USER_RULE;
    return found;
}

static unsigned flags_of_call(const char *function, const char *callee)
{
    unsigned found = 0;
    for (const struct frame_rule *rule = frame_rules; rule->function; rule++)
        if (rule->callee && frame_pattern_matches(rule->function, function) &&
            frame_pattern_matches(rule->callee, callee))
            found |= rule->flag;
    return found;
}

static bool matches_user_rule(struct stack_flags *flags, uint32_t stack)
{
    const char *functions[MAX_IDLE_RULE_FRAMES];
    uint32_t lines[MAX_IDLE_RULE_FRAMES];
    size_t count = 0;
    for (; stack != STACK_ROOT && count < MAX_IDLE_RULE_FRAMES; count++) {
        const struct node *node = call_tree_node(flags->tree, stack);
        functions[count] = call_tree_function(flags->tree, stack);
        lines[count] = call_tree_frame(flags->tree, node->frame)->line;
        stack = node->parent;
    }
    uint64_t matched = flags->test.match(flags->test.context, functions, lines, count);
    flags->matched_rules |= matched;
    return matched != 0;
}

static enum wait_kind wait_kind_in(unsigned bits)
{
    return (enum wait_kind)((bits & WAIT_BITS) >> WAIT_SHIFT);
}

/* A stack stays in its caller's wait, unless the wait calls back into other code. */
static unsigned wait_flags(const struct stack_flags *flags, const struct node *node, unsigned of_name)
{
    unsigned wait = flags->of_stack.bits[node->parent] & WAIT_BITS;
    if (!wait || !(of_name & IS_PLATFORM))
        wait = of_name & WAIT_BITS;
    if (!wait || wait_kind_in(wait) == WAIT_FOR_RESULT || flags->test.no_inference)
        return wait;
    return wait | STACK_FLAG_UNDECIDED;
}

static uint32_t flags_of_stack(struct stack_flags *flags, uint32_t stack)
{
    const struct call_tree *tree = flags->tree;
    if (stack == STACK_ROOT)
        return 0;
    const struct node *node = call_tree_node(tree, stack);
    unsigned of_name = flags->of_name.bits[call_tree_frame(tree, node->frame)->function];
    unsigned found =
        flags->of_stack.bits[node->parent] & ~(unsigned)(IDLE_WITHOUT_CALLEE | VERDICT_FLAGS | WAIT_BITS);
    if (found & DEPENDS_ON_CALLEE)
        found = (found ^ DEPENDS_ON_CALLEE) |
                flags_of_call(call_tree_function(tree, node->parent), call_tree_function(tree, stack));
    found |= of_name & ~(unsigned)(MAY_END_USER_RULE | IS_PLATFORM | WAIT_BITS);
    if (of_name & MAY_END_USER_RULE && matches_user_rule(flags, stack))
        found |= STACK_FLAG_ALWAYS_IDLE;
    found |= wait_flags(flags, node, of_name);
    if (found & (STACK_FLAG_IDLE | STACK_FLAG_ALWAYS_IDLE))
        found &= ~(unsigned)STACK_FLAG_UNDECIDED;
    return found;
}

static bool add_new_stacks(struct stack_flags *flags)
{
    const struct call_tree *tree = flags->tree;
    struct flag_cache *names = &flags->of_name;
    struct flag_cache *stacks = &flags->of_stack;
    if (!reserve(names, tree->names.index.count) || !reserve(stacks, tree->nodes.count))
        return false;
    for (; names->count < tree->names.index.count; names->count++)
        names->bits[names->count] = flags_of_name(flags, strings_text(&tree->names, (uint32_t)names->count));
    for (; stacks->count < tree->nodes.count; stacks->count++)
        stacks->bits[stacks->count] = flags_of_stack(flags, (uint32_t)stacks->count);
    return true;
}

unsigned stack_flags_of(struct stack_flags *flags, uint32_t stack)
{
    if (stack >= flags->of_stack.count && !add_new_stacks(flags)) {
        oom_note();
        return 0;
    }
    unsigned found = flags->of_stack.bits[stack];
    if (found & IDLE_WITHOUT_CALLEE)
        found |= STACK_FLAG_IDLE;
    return found & PUBLIC_FLAGS;
}

static void set_verdict(struct stack_flags *flags, uint32_t stack, unsigned verdict)
{
    uint32_t *bits = &flags->of_stack.bits[stack];
    *bits = (*bits & ~(unsigned)VERDICT_FLAGS) | (verdict & VERDICT_FLAGS);
}

/* The stack whose leaf is the outermost frame of this stack's wait. */
static uint32_t start_of_wait(const struct stack_flags *flags, uint32_t stack)
{
    const struct call_tree *tree = flags->tree;
    for (;;) {
        const struct node *node = call_tree_node(tree, stack);
        unsigned of_name = flags->of_name.bits[call_tree_frame(tree, node->frame)->function];
        if (!(flags->of_stack.bits[node->parent] & WAIT_BITS) || !(of_name & IS_PLATFORM))
            return stack;
        stack = node->parent;
    }
}

static unsigned verdict_of_wait(const struct stack_flags *flags, uint32_t wait,
                                const struct context_source *source)
{
    enum wait_kind kind = wait_kind_in(flags->of_stack.bits[wait]);
    struct callers callers;
    if (!callers_find(flags->tree, wait, &callers) || !idle_is_possible(&callers, kind))
        return 0;
    struct call_context contexts[MAX_CALLERS] = {0};
    if (source && !source->fill(source->context, contexts, callers.at[callers.count - 1].depth))
        return STACK_FLAG_UNDECIDED;
    for (size_t i = 0; i < callers.count; i++)
        callers.at[i].context = contexts[callers.at[i].depth - 1];
    enum idle_verdict verdict = idle_infer(&callers, kind);
    if (verdict == VERDICT_IDLE)
        return STACK_FLAG_INFERRED_IDLE;
    unsigned found = waits_in_endless_task(&callers, kind) ? STACK_FLAG_ENDLESS_TASK : 0;
    if (verdict == VERDICT_IDLE_IF_INBOUND)
        found |= STACK_FLAG_IDLE_IF_INBOUND;
    if (verdict == VERDICT_IDLE_IN_FIRST_TASK)
        found |= STACK_FLAG_IDLE_IN_FIRST_TASK;
    return found;
}

void stack_flags_decide(struct stack_flags *flags, uint32_t stack, const struct context_source *source)
{
    if (!(stack_flags_of(flags, stack) & STACK_FLAG_UNDECIDED))
        return;
    uint32_t wait = start_of_wait(flags, stack);
    if (flags->of_stack.bits[wait] & STACK_FLAG_UNDECIDED)
        set_verdict(flags, wait, verdict_of_wait(flags, wait, source));
    set_verdict(flags, stack, flags->of_stack.bits[wait]);
}

void stack_flags_follow_remap(struct stack_flags *flags, const struct stack_remap *remap)
{
    struct flag_cache old = flags->of_stack;
    flags->of_stack = (struct flag_cache){0};
    flags->of_name.count = 0;
    if (!add_new_stacks(flags))
        oom_note();
    for (size_t stack = 0; stack < old.count && stack < remap->stacks.capacity; stack++) {
        uint32_t copy = remap->stacks.ids[stack];
        if (copy > STACK_OVERFLOW && copy < flags->of_stack.count)
            set_verdict(flags, copy, old.bits[stack]);
    }
    free(old.bits);
}

uint64_t stack_flags_matched_rules(const struct stack_flags *flags)
{
    return flags->matched_rules;
}
