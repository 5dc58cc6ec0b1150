#include "agent/sample/stack_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

static const char changed_frame[] = "[unknown: thread ended or renamed]";

static const char *const outcome_frames[] = {
    [JVM_STACK] = "[truncated]", /* the root of a stack that is not whole */
    [JVM_NO_FRAMES] = "[no Java frames]",
    [JVM_UNSTARTED] = "[not started]",
    [JVM_SWITCHING] = "[switching]",
    [JVM_UNWALKABLE] = "[unknown: stack not walkable]",
    [JVM_DEOPTIMIZING] = "[unknown: deoptimizing]",
    [JVM_IN_GC] = "[unknown: during GC]",
    [JVM_UNLOADED] = "[unknown: method unloaded]",
    [JVM_ENDED] = changed_frame,
    [JVM_NO_MEMORY] = "[unknown: out of memory]",
};

static const char *const gap_frames[] = {
    [GAP_NO_ANSWER] = "[unknown: no answer to the signal]",
    [GAP_NO_SNAPSHOT] = "[unknown: fallback too slow]",
    [GAP_CHANGED] = changed_frame,
};

enum {
    GAP_COUNT = sizeof gap_frames / sizeof *gap_frames,
    OUTCOME_COUNT = sizeof outcome_frames / sizeof *outcome_frames,
    MIN_CACHE_SLOTS = 1 << 13, /* 128 KB */
    MAX_CACHE_SLOTS = 1 << 15,
    TREE_BYTES_PER_SLOT = 512,
};

struct stack_table {
    struct profile *profile;
    struct stack_flags *traits;
    uint32_t depth;
    uint32_t moves;
    uint32_t cache_slots; /* those in use, a power of two; the others stay untouched */
    uint32_t outcome_ids[OUTCOME_COUNT];
    uint32_t gap_ids[GAP_COUNT];
    struct jvm_frame_infos calls;
    /* From the hash of a stack's lower part to its id, so that only frames that are new get named. */
    struct cached {
        uint64_t hash;
        uint32_t id;
    } cache[MAX_CACHE_SLOTS];
    uint64_t hashes[]; /* for the stack in hand: of each frame with all below it */
};

static uint32_t root_frame(struct profile *profile, const char *name)
{
    return profile_push(profile, STACK_ROOT, &(struct profile_frame){name, "", 0});
}

struct stack_table *stack_table_new(struct profile *profile, uint32_t depth, const struct idle_test *idle,
                                    struct error *err)
{
    struct stack_table *table = calloc(1, sizeof *table + (depth + (size_t)1) * sizeof *table->hashes);
    if (!table || !(table->traits = stack_flags_new(profile, idle))) {
        free(table);
        fail(err, "out of memory");
        return NULL;
    }
    table->profile = profile;
    table->depth = depth;
    table->cache_slots = MIN_CACHE_SLOTS;
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        table->outcome_ids[i] = root_frame(profile, outcome_frames[i]);
    for (size_t i = 0; i < GAP_COUNT; i++)
        table->gap_ids[i] = root_frame(profile, gap_frames[i]);
    return table;
}

void stack_table_free(struct stack_table *table)
{
    if (table)
        stack_flags_free(table->traits);
    free(table);
}

bool stack_table_new_buffers(const struct stack_table *table, struct jvm_stack *stack,
                             struct jvm_fingerprint *fingerprint)
{
    stack->capacity = table->depth + 1;
    stack->frames = malloc(stack->capacity * sizeof *stack->frames);
    fingerprint->words =
        malloc((size_t)stack->capacity * JVM_FINGERPRINT_WORDS_PER_FRAME * sizeof *fingerprint->words);
    return stack->frames && fingerprint->words;
}

unsigned stack_table_traits(const struct stack_table *table, uint32_t id)
{
    return stack_flags_of(table->traits, id);
}

/* The cache grows with the limit of the tree, so that it takes little of a small memlimit. */
static uint32_t wanted_cache_slots(const struct stack_table *table)
{
    uint32_t slots = table->cache_slots;
    while (slots < MAX_CACHE_SLOTS && slots < profile_limit(table->profile) / TREE_BYTES_PER_SLOT)
        slots *= 2;
    return slots;
}

size_t stack_table_growth_bytes(const struct stack_table *table)
{
    /* A move writes all slots that are in use. */
    return table->moves == 0 ? wanted_cache_slots(table) * sizeof *table->cache : 0;
}

static struct cached *slot_for(struct stack_table *table, uint64_t hash)
{
    return &table->cache[hash & (table->cache_slots - 1)];
}

static enum jvm_walk_result push_frame(struct stack_table *table, const struct jvm_frame *frame, uint32_t *id)
{
    enum jvm_walk_result outcome = jvm_describe_frame(frame, &table->calls);
    for (uint32_t i = table->calls.count; outcome == JVM_STACK && i-- > 0;) {
        const struct jvm_frame_info *call = &table->calls.call[i];
        *id =
            profile_push(table->profile, *id, &(struct profile_frame){call->method, call->file, call->line});
    }
    jvm_frame_infos_clear(&table->calls);
    return outcome;
}

/* Puts frames on the stack *id. */
static enum jvm_walk_result push_frames(struct stack_table *table, const struct jvm_frame *frames,
                                        uint32_t count, uint32_t *id)
{
    uint64_t hash = hash_word(UINT64_MAX, *id); /* far from 0, the hash of an empty slot */
    for (uint32_t i = count; i-- > 0;) {
        hash = hash_word(hash_word(hash, frames[i].code), frames[i].generation);
        table->hashes[i] = hash = hash_word(hash, (uint64_t)frames[i].kind << 32 | frames[i].position);
    }
    uint32_t next = 0;
    while (next < count && slot_for(table, table->hashes[next])->hash != table->hashes[next])
        next++;
    if (next < count)
        *id = slot_for(table, table->hashes[next])->id;
    while (*id != STACK_OVERFLOW && next-- > 0) {
        enum jvm_walk_result outcome = push_frame(table, &frames[next], id);
        if (outcome != JVM_STACK)
            return outcome;
        *slot_for(table, table->hashes[next]) = (struct cached){table->hashes[next], *id};
    }
    return JVM_STACK;
}

static uint32_t cut_to_depth(struct stack_table *table, uint32_t id)
{
    uint64_t hash = hash_word(hash_word(UINT64_MAX, id), 0);
    struct cached *slot = slot_for(table, hash);
    if (slot->hash != hash)
        *slot = (struct cached){hash, profile_cut(table->profile, id, table->depth)};
    return slot->id;
}

enum jvm_walk_result stack_table_id(struct stack_table *table, enum jvm_walk_result outcome,
                                    const struct jvm_stack *stack, struct stack_ids *ids)
{
    table->cache_slots = wanted_cache_slots(table);
    uint32_t top_count = stack->count - stack->prefix_count;
    if (outcome == JVM_STACK && !stack->on_prefix) {
        ids->base = stack->truncated ? table->outcome_ids[JVM_STACK] : STACK_ROOT;
        outcome = push_frames(table, stack->frames + top_count, stack->prefix_count, &ids->base);
    }
    ids->whole = ids->base;
    if (outcome == JVM_STACK)
        outcome = push_frames(table, stack->frames, top_count, &ids->whole);
    ids->whole = outcome == JVM_STACK ? cut_to_depth(table, ids->whole) : table->outcome_ids[outcome];
    return outcome;
}

uint32_t stack_table_gap(const struct stack_table *table, enum gap gap)
{
    return table->gap_ids[gap];
}

void stack_table_forget(struct stack_table *table)
{
    memset(table->cache, 0, table->cache_slots * sizeof *table->cache);
}

bool stack_table_begin_move(struct stack_table *table, struct stack_compaction *move)
{
    struct profile *fresh = profile_new(profile_limit(table->profile), &(struct error){0});
    if (!fresh)
        return false;
    *move = (struct stack_compaction){{table->profile, fresh, NULL, 0}, ++table->moves};
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        stack_move_id(move, &table->outcome_ids[i]);
    for (size_t i = 0; i < GAP_COUNT; i++)
        stack_move_id(move, &table->gap_ids[i]);
    return true;
}

void stack_table_end_move(struct stack_table *table, struct stack_compaction *move)
{
    profile_replace(table->profile, move->remap.to);
    stack_remap_clear(&move->remap);
    stack_flags_forget_stacks(table->traits);
    stack_table_forget(table);
}
