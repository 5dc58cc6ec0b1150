#include "profile/stack_flags.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "profile/frame_rules.h"
#include "profile/model.h"

/* Traits for each id from 0 to count. */
struct memo {
    uint16_t *bits;
    size_t count;
    size_t capacity;
};

/* Beside a name's traits. A stack has only those of its leaf. */
enum { IDLE_WITHOUT_CALLEE = 256, DEPENDS_ON_CALLEE = 512 };

struct stack_flags {
    const struct call_tree *tree;
    struct idle_test test;
    struct memo of_name;
    struct memo of_stack;
};

struct stack_flags *stack_flags_new(const struct profile *profile, const struct idle_test *test)
{
    return stack_flags_new_for_tree(&profile->tree, test);
}

struct stack_flags *stack_flags_new_for_tree(const struct call_tree *tree, const struct idle_test *test)
{
    struct stack_flags *traits = malloc(sizeof *traits);
    if (traits)
        *traits = (struct stack_flags){.tree = tree, .test = *test};
    return traits;
}

void stack_flags_free(struct stack_flags *traits)
{
    if (!traits)
        return;
    free(traits->of_name.bits);
    free(traits->of_stack.bits);
    free(traits);
}

void stack_flags_forget_stacks(struct stack_flags *traits)
{
    traits->of_name.count = traits->of_stack.count = 0;
}

static bool reserve(struct memo *memo, size_t count)
{
    if (count <= memo->capacity)
        return true;
    uint16_t *bits = realloc(memo->bits, 2 * count * sizeof *bits);
    if (bits)
        *memo = (struct memo){bits, memo->count, 2 * count};
    return bits != NULL;
}

/* After a mismatch, only the latest '*' needs to take more. */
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

static unsigned mark_of(const struct frame_rule *rule)
{
    if (!rule->callee)
        return rule->trait;
    return rule->callee[0] ? DEPENDS_ON_CALLEE : IDLE_WITHOUT_CALLEE;
}

static uint16_t judge_name(const struct stack_flags *traits, const char *function)
{
    unsigned found = 0;
    for (const struct frame_rule *rule = frame_rules; rule->function; rule++)
        if (matches(rule->function, function))
            found |= mark_of(rule);
    if (traits->test.means_idle && traits->test.means_idle(traits->test.context, function))
        found |= STACK_FLAG_IDLE;
    return (uint16_t)found;
}

static unsigned judge_call(const char *function, const char *callee)
{
    unsigned found = 0;
    for (const struct frame_rule *rule = frame_rules; rule->function; rule++)
        if (rule->callee && matches(rule->function, function) && matches(rule->callee, callee))
            found |= rule->trait;
    return found;
}

static uint16_t judge_stack(const struct stack_flags *traits, uint32_t stack)
{
    const struct call_tree *tree = traits->tree;
    if (stack == STACK_ROOT)
        return 0;
    const struct node *node = call_tree_node(tree, stack);
    unsigned found = traits->of_stack.bits[node->parent] & ~(unsigned)IDLE_WITHOUT_CALLEE;
    if (found & DEPENDS_ON_CALLEE)
        found = (found ^ DEPENDS_ON_CALLEE) |
                judge_call(call_tree_function(tree, node->parent), call_tree_function(tree, stack));
    return (uint16_t)(found | traits->of_name.bits[call_tree_frame(tree, node->frame)->function]);
}

static bool catch_up(struct stack_flags *traits)
{
    const struct call_tree *tree = traits->tree;
    struct memo *names = &traits->of_name;
    struct memo *stacks = &traits->of_stack;
    if (!reserve(names, tree->names.index.count) || !reserve(stacks, tree->nodes.count))
        return false;
    for (; names->count < tree->names.index.count; names->count++)
        names->bits[names->count] = judge_name(traits, strings_text(&tree->names, (uint32_t)names->count));
    for (; stacks->count < tree->nodes.count; stacks->count++)
        stacks->bits[stacks->count] = judge_stack(traits, (uint32_t)stacks->count);
    return true;
}

unsigned stack_flags_of(struct stack_flags *traits, uint32_t stack)
{
    if (stack >= traits->of_stack.count && !catch_up(traits)) {
        oom_note();
        return 0;
    }
    unsigned found = traits->of_stack.bits[stack];
    if (found & IDLE_WITHOUT_CALLEE)
        found |= STACK_FLAG_IDLE;
    return found & ~(unsigned)(IDLE_WITHOUT_CALLEE | DEPENDS_ON_CALLEE);
}
