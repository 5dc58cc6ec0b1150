#include "agent/stack_table.h"

#include <stdlib.h>

#include "base/hash.h"

static const char *const outcome_frames[] = {
    [JVM_STACK] = "[truncated]", /* the root of a stack that is not whole */
    [JVM_NO_FRAMES] = "[no Java frames]",
    [JVM_NOT_YET] = "[unknown: method not named in time]",
    [JVM_UNWALKABLE] = "[unknown: stack not walkable]",
    [JVM_DEOPTIMIZING] = "[unknown: deoptimizing]",
    [JVM_IN_GC] = "[unknown: during GC]",
    [JVM_UNLOADED] = "[unknown: method unloaded]",
    [JVM_NO_MEMORY] = "[unknown: out of memory]",
};

static const char *const gap_frames[] = {
    [GAP_NO_ANSWER] = "[unknown: no answer to the signal]",
    [GAP_CHANGED] = "[unknown: thread ended or renamed]",
};

enum {
    GAP_COUNT = sizeof gap_frames / sizeof *gap_frames,
    OUTCOME_COUNT = sizeof outcome_frames / sizeof *outcome_frames,
    CACHE_SIZE = 1 << 15, /* 512 KB */
};

struct stack_table {
    struct profile *profile;
    uint32_t depth;
    uint32_t outcome_ids[OUTCOME_COUNT];
    uint32_t gap_ids[GAP_COUNT];
    struct jvm_calls calls;
    /* From the hash of a stack's lower part to its id, so that only frames that are new get named. */
    struct cached {
        uint64_t hash;
        uint32_t id;
    } cache[CACHE_SIZE];
    uint64_t hashes[]; /* for the stack in hand: of each frame with all below it */
};

static uint32_t root_frame(struct profile *profile, const char *name)
{
    return profile_push(profile, STACK_ROOT, &(struct profile_frame){name, "", 0});
}

struct stack_table *stack_table_new(struct profile *profile, uint32_t depth, struct error *err)
{
    struct stack_table *table = calloc(1, sizeof *table + (depth + (size_t)1) * sizeof *table->hashes);
    if (!table) {
        fail(err, "out of memory");
        return NULL;
    }
    table->profile = profile;
    table->depth = depth;
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        table->outcome_ids[i] = root_frame(profile, outcome_frames[i]);
    for (size_t i = 0; i < GAP_COUNT; i++)
        table->gap_ids[i] = root_frame(profile, gap_frames[i]);
    return table;
}

void stack_table_free(struct stack_table *table)
{
    free(table);
}

uint32_t stack_table_max_frames(const struct stack_table *table)
{
    return table->depth + 1; /* AsyncGetCallTrace does not say whether a full buffer was enough */
}

static struct cached *slot_for(struct stack_table *table, uint64_t hash)
{
    return &table->cache[hash % CACHE_SIZE];
}

static enum jvm_outcome push_frame(struct stack_table *table, const struct jvm_frame *frame, uint32_t *id)
{
    enum jvm_outcome outcome = jvm_frame_calls(frame, &table->calls);
    for (uint32_t i = table->calls.count; outcome == JVM_STACK && i-- > 0;) {
        const struct jvm_call *call = &table->calls.call[i];
        *id =
            profile_push(table->profile, *id, &(struct profile_frame){call->method, call->file, call->line});
    }
    jvm_calls_clear(&table->calls);
    return outcome;
}

/* Asks for the other names now, so that one poll finds them all. */
static void ask_for_names(struct stack_table *table, const struct jvm_frame *frames, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        jvm_frame_calls(&frames[i], &table->calls);
        jvm_calls_clear(&table->calls);
    }
}

static enum jvm_outcome intern(struct stack_table *table, const struct jvm_stack *stack, uint32_t *id)
{
    uint64_t hash = hash_word(UINT64_MAX, stack->truncated); /* far from 0, the hash of an empty slot */
    for (uint32_t i = stack->count; i-- > 0;) {
        const struct jvm_frame *frame = &stack->frames[i];
        hash = hash_word(hash_word(hash, frame->code), frame->stamp);
        table->hashes[i] = hash = hash_word(hash, (uint64_t)frame->kind << 32 | frame->position);
    }
    uint64_t whole = hash_word(hash, 0); /* a key of its own, since a whole stack may be cut */
    if (slot_for(table, whole)->hash == whole) {
        *id = slot_for(table, whole)->id;
        return JVM_STACK;
    }

    uint32_t next = 0;
    while (next < stack->count && slot_for(table, table->hashes[next])->hash != table->hashes[next])
        next++;
    if (next < stack->count)
        *id = slot_for(table, table->hashes[next])->id;
    else
        *id = stack->truncated ? table->outcome_ids[JVM_STACK] : STACK_ROOT;
    while (*id != STACK_OVERFLOW && next-- > 0) {
        enum jvm_outcome outcome = push_frame(table, &stack->frames[next], id);
        if (outcome == JVM_NOT_YET)
            ask_for_names(table, stack->frames, next);
        if (outcome != JVM_STACK)
            return outcome;
        *slot_for(table, table->hashes[next]) = (struct cached){table->hashes[next], *id};
    }
    *id = profile_cut(table->profile, *id, table->depth);
    *slot_for(table, whole) = (struct cached){whole, *id};
    return JVM_STACK;
}

enum jvm_outcome stack_table_id(struct stack_table *table, enum jvm_outcome outcome,
                                const struct jvm_stack *stack, uint32_t *id)
{
    if (outcome == JVM_STACK)
        outcome = intern(table, stack, id);
    if (outcome != JVM_STACK)
        *id = table->outcome_ids[outcome];
    return outcome;
}

uint32_t stack_table_gap(const struct stack_table *table, enum gap gap)
{
    return table->gap_ids[gap];
}

bool stack_table_is_missing(const struct stack_table *table, uint32_t id)
{
    for (size_t i = JVM_NO_FRAMES + 1; i < OUTCOME_COUNT; i++)
        if (id == table->outcome_ids[i])
            return true;
    return id == table->gap_ids[GAP_NO_ANSWER] || id == table->gap_ids[GAP_CHANGED] || id == STACK_OVERFLOW;
}
