#include "profile/stack_flags.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"

/* The flags for each id below count. */
struct flag_cache {
    uint16_t *bits;
    size_t count;
    size_t capacity;
};

/* Two private flags of a function's name, for the rules that have a callee. Unlike the public flags, a stack
 * has them only from its leaf. */
enum { IDLE_WITHOUT_CALLEE = 256, DEPENDS_ON_CALLEE = 512 };

struct stack_flags {
    const struct call_tree *tree;
    struct idle_test test;
    struct flag_cache of_name;
    struct flag_cache of_stack;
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

void stack_flags_forget_stacks(struct stack_flags *flags)
{
    flags->of_name.count = flags->of_stack.count = 0;
}

static bool reserve(struct flag_cache *cache, size_t count)
{
    if (count <= cache->capacity)
        return true;
    uint16_t *bits = realloc(cache->bits, 2 * count * sizeof *bits);
    if (bits)
        *cache = (struct flag_cache){bits, cache->count, 2 * count};
    return bits != NULL;
}

/* Glob matching. After a mismatch it is enough to let the latest '*' take one more character. */
static bool matches(const char *pattern, const char *function)
{
    const char *after_star = NULL;
    const char *taken_to = NULL;
    while (*function) {
        if (*pattern == '*') {
            after_star = ++pattern;
            taken_to = function;
        } else if (*pattern == *function) {
            pattern++;
            function++;
        } else if (after_star) {
            pattern = after_star;
            function = ++taken_to;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

static unsigned flag_of_rule(const struct frame_rule *rule)
{
    if (!rule->callee)
        return rule->flag;
    return rule->callee[0] ? DEPENDS_ON_CALLEE : IDLE_WITHOUT_CALLEE;
}

static uint16_t flags_of_name(const struct stack_flags *flags, const char *function)
{
    unsigned found = 0;
    for (const struct frame_rule *rule = frame_rules; rule->function; rule++)
        if (matches(rule->function, function))
            found |= flag_of_rule(rule);
    if (flags->test.means_idle && flags->test.means_idle(flags->test.context, function))
        found |= STACK_FLAG_IDLE;
    return (uint16_t)found;
}

static unsigned flags_of_call(const char *function, const char *callee)
{
    unsigned found = 0;
    for (const struct frame_rule *rule = frame_rules; rule->function; rule++)
        if (rule->callee && matches(rule->function, function) && matches(rule->callee, callee))
            found |= rule->flag;
    return found;
}

static uint16_t flags_of_stack(const struct stack_flags *flags, uint32_t stack)
{
    const struct call_tree *tree = flags->tree;
    if (stack == STACK_ROOT)
        return 0;
    const struct node *node = call_tree_node(tree, stack);
    unsigned found = flags->of_stack.bits[node->parent] & ~(unsigned)IDLE_WITHOUT_CALLEE;
    if (found & DEPENDS_ON_CALLEE)
        found = (found ^ DEPENDS_ON_CALLEE) |
                flags_of_call(call_tree_function(tree, node->parent), call_tree_function(tree, stack));
    return (uint16_t)(found | flags->of_name.bits[call_tree_frame(tree, node->frame)->function]);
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
    return found & ~(unsigned)(IDLE_WITHOUT_CALLEE | DEPENDS_ON_CALLEE);
}
