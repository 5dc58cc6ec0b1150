#include "output/stack_numbering.h"

#include "profile/wait/chain.h"

#include <stdlib.h>

#define MARKED NO_ID /* used, but not numbered yet */

bool stack_numbering_init(struct stack_numbering *numbering, const struct profile *profile)
{
    *numbering = (struct stack_numbering){
        .profile = profile,
        .numbers = calloc(profile->tree.nodes.count, sizeof(uint32_t)),
    };
    return numbering->numbers != NULL;
}

void stack_numbering_clear(struct stack_numbering *numbering)
{
    free(numbering->numbers);
    numbering->numbers = NULL;
}

void stack_numbering_mark(struct stack_numbering *numbering, uint32_t stack)
{
    while (stack != STACK_ROOT && numbering->numbers[stack] == 0) {
        numbering->numbers[stack] = MARKED;
        stack = node_at(numbering->profile, stack)->parent;
    }
}

void stack_numbering_mark_owners(struct stack_numbering *numbering, const struct profile_labels *labels)
{
    stack_numbering_mark(numbering, labels->lock.owner_stack);
    for (uint32_t at = labels->chain; at != NO_CHAIN; at = chain_last_hop(numbering->profile, at)->previous)
        stack_numbering_mark(numbering, chain_last_hop(numbering->profile, at)->stack);
}

bool stack_numbering_next(struct stack_numbering *numbering, struct numbered_stack *stack)
{
    while (numbering->next_stack < numbering->profile->tree.nodes.count) {
        uint32_t id = numbering->next_stack++;
        if (numbering->numbers[id] != MARKED)
            continue;
        const struct node *node = node_at(numbering->profile, id);
        numbering->numbers[id] = ++numbering->last_number;
        stack->caller_distance = numbering->last_number - numbering->numbers[node->parent];
        stack->frame = node->frame;
        return true;
    }
    return false;
}
