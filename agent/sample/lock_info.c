#include "agent/sample/lock_info.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"

struct lock_info *hold_retain(struct lock_info *hold)
{
    if (hold)
        hold->users++;
    return hold;
}

void hold_release(struct lock_info *hold)
{
    if (hold && --hold->users == 0)
        free(hold);
}

void hold_label(const struct lock_info *hold, struct sample_batch *span)
{
    span->labels.lock = hold ? hold->labels : (struct profile_lock){0};
    span->owner_matches = hold ? hold->owner_matches : 0;
}

void hold_move(struct lock_info *hold, struct stack_compaction *move)
{
    if (!hold || hold->move == move->serial)
        return;
    hold->move = move->serial;
    stack_move_id(move, &hold->labels.owner_stack);
}

static size_t size_of(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static const char *append(char **end, const char *text)
{
    const char *copy = text ? memcpy(*end, text, size_of(text)) : NULL;
    *end += size_of(text);
    return copy;
}

struct lock_info *hold_new(const struct profile_lock *labels)
{
    struct lock_info *hold = oom_check(malloc(sizeof *hold + size_of(labels->type) +
                                              size_of(labels->owner_pool) + size_of(labels->owner_thread)));
    if (!hold)
        return NULL;
    char *end = hold->texts;
    *hold = (struct lock_info){.users = 1, .labels = *labels};
    hold->labels.type = append(&end, labels->type);
    hold->labels.owner_pool = append(&end, labels->owner_pool);
    hold->labels.owner_thread = append(&end, labels->owner_thread);
    return hold;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool hold_says(const struct lock_info *hold, const struct profile_lock *labels)
{
    return hold && hold->labels.owner_stack == labels->owner_stack &&
           hold->labels.owner_state == labels->owner_state && same_text(hold->labels.type, labels->type) &&
           same_text(hold->labels.owner_pool, labels->owner_pool) &&
           same_text(hold->labels.owner_thread, labels->owner_thread);
}
