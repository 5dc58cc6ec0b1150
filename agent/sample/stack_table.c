#include "agent/sample/stack_table.h"

#include <stdlib.h>
#include <string.h>

#include "agent/sample/walk_contexts.h"
#include "base/hash.h"
#include "base/minmax.h"
#include "base/special_frames.h"

static const char THREAD_CHANGED_FRAME[] = "[unknown: thread ended or renamed]";

static const char *const outcome_frames[] = {
    [JVM_STACK] = TRUNCATED_FRAME, /* the root of a stack that did not fit the walk's buffer */
    [JVM_NO_FRAMES] = NO_JAVA_FRAMES_FRAME,
    [JVM_UNSTARTED] = "[not started]",
    [JVM_SWITCHING] = "[switching]",
    [JVM_UNWALKABLE] = "[unknown: stack not walkable]",
    [JVM_DEOPTIMIZING] = "[unknown: deoptimizing]",
    [JVM_IN_GC] = "[unknown: during GC]",
    [JVM_UNLOADED] = "[unknown: method unloaded]",
    [JVM_ENDED] = THREAD_CHANGED_FRAME,
    [JVM_NO_MEMORY] = "[unknown: out of memory]",
};

static const char *const reason_frames[] = {
    [NO_STACK_SIGNAL_UNANSWERED] = "[unknown: no answer to the signal]",
    [NO_STACK_FALLBACK_SLOW] = "[unknown: fallback too slow]",
    [NO_STACK_THREAD_CHANGED] = THREAD_CHANGED_FRAME,
};

enum {
    REASON_COUNT = sizeof reason_frames / sizeof *reason_frames,
    OUTCOME_COUNT = sizeof outcome_frames / sizeof *outcome_frames,
    MIN_CACHE_SLOTS = 1 << 13, /* 128 KB */
    MAX_CACHE_SLOTS = 1 << 15,
    TREE_BYTES_PER_SLOT = 512,
};

struct stack_cache_slot {
    uint64_t hash; /* of some walked frames, from the root up; 0 in an empty slot */
    uint32_t id;
};

struct stack_table {
    struct call_tree tree;
    size_t tree_bytes;
    struct call_tree new_tree; /* only during a compaction */
    size_t new_tree_bytes;
    size_t limit_bytes;
    bool was_compacted;
    struct stack_flags *flags;
    uint32_t depth;
    uint32_t outcome_ids[OUTCOME_COUNT];
    uint32_t reason_ids[REASON_COUNT];
    struct jvm_frame_infos infos; /* a buffer for naming one frame */
    /* Naming a frame is expensive. With this cache, only the frames above a known part of a stack are named.
     */
    uint32_t cache_slots; /* those in use, a power of two; the others are never touched */
    struct stack_cache_slot cache[MAX_CACHE_SLOTS];
    uint64_t hashes[]; /* a buffer: the hash of each frame of one stack, together with all its callers */
};

/* As in a profile, stacks may take seven eighths of the limit. */
static struct mem_budget tree_budget(const struct stack_table *table, size_t *used_bytes)
{
    return (struct mem_budget){.used_bytes = used_bytes,
                               .ceiling_bytes = table->limit_bytes - table->limit_bytes / 8};
}

static uint32_t single_frame_stack(struct stack_table *table, const char *name)
{
    return call_tree_push(&table->tree, STACK_ROOT, &(struct profile_frame){.function = name, .file = ""});
}

static bool init(struct stack_table *table, size_t limit_bytes, uint32_t depth, const struct idle_test *idle)
{
    table->limit_bytes = limit_bytes;
    table->depth = depth;
    table->cache_slots = MIN_CACHE_SLOTS;
    if (!call_tree_init(&table->tree, tree_budget(table, &table->tree_bytes)))
        return false;
    table->flags = stack_flags_new(&table->tree, idle);
    if (!table->flags)
        return false;
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        table->outcome_ids[i] = single_frame_stack(table, outcome_frames[i]);
    for (size_t i = 0; i < REASON_COUNT; i++)
        table->reason_ids[i] = single_frame_stack(table, reason_frames[i]);
    return true;
}

struct stack_table *stack_table_new(size_t limit_bytes, uint32_t depth, const struct idle_test *idle,
                                    struct error *err)
{
    struct stack_table *table = calloc(1, sizeof *table + (depth + (size_t)1) * sizeof *table->hashes);
    if (!table || !init(table, limit_bytes, depth, idle)) {
        stack_table_free(table);
        fail(err, "out of memory");
        return NULL;
    }
    return table;
}

void stack_table_free(struct stack_table *table)
{
    if (!table)
        return;
    stack_flags_free(table->flags);
    call_tree_clear(&table->tree);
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

static struct stack_cache_slot *slot_for(struct stack_table *table, uint64_t hash)
{
    return &table->cache[hash & (table->cache_slots - 1)];
}

/* Names one walked frame, and pushes it and the methods inlined into it onto the stack *id.
 *
 * Two waits on one line may differ in whether they are idle, so a caller keeps its bytecode index. The leaf
 * does not, or running code would fill the tree. */
static enum jvm_walk_result push_frame(struct stack_table *table, const struct jvm_frame *frame, bool is_leaf,
                                       uint32_t *id)
{
    enum jvm_walk_result outcome = jvm_describe_frame(frame, &table->infos);
    for (uint32_t i = table->infos.count; outcome == JVM_STACK && i-- > 0;) {
        const struct jvm_frame_info *info = &table->infos.call[i];
        struct profile_frame named = {.function = info->method, .file = info->file, .line = info->line};
        uint32_t bci = is_leaf && i == 0 ? 0 : info->site.bci;
        if (*id != STACK_OVERFLOW)
            *id = call_tree_push_id(&table->tree, *id, call_tree_intern_call(&table->tree, &named, bci));
    }
    jvm_frame_infos_clear(&table->infos);
    return outcome;
}

/* Pushes frames, whose first is the innermost, onto the stack *id. */
static enum jvm_walk_result push_frames(struct stack_table *table, const struct jvm_frame *frames,
                                        uint32_t count, bool has_leaf, uint32_t *id)
{
    uint64_t hash = hash_word(UINT64_MAX, *id); /* far from 0, the hash of an empty slot */
    for (uint32_t i = count; i-- > 0;) {
        hash = hash_word(hash_word(hash, frames[i].code), frames[i].generation);
        hash = hash_word(hash, (uint64_t)frames[i].kind << 32 | frames[i].position);
        table->hashes[i] = has_leaf && i == 0 ? hash_word(hash, 1) : hash;
    }
    /* From the leaf down, find the first frame that is cached. Then name the new frames above it. */
    uint32_t next = 0;
    while (next < count && slot_for(table, table->hashes[next])->hash != table->hashes[next])
        next++;
    if (next < count)
        *id = slot_for(table, table->hashes[next])->id;
    while (*id != STACK_OVERFLOW && next-- > 0) {
        enum jvm_walk_result outcome = push_frame(table, &frames[next], has_leaf && next == 0, id);
        if (outcome != JVM_STACK)
            return outcome;
        *slot_for(table, table->hashes[next]) = (struct stack_cache_slot){table->hashes[next], *id};
    }
    return JVM_STACK;
}

static uint32_t cut_to_depth(struct stack_table *table, uint32_t id)
{
    uint64_t hash = hash_word(hash_word(UINT64_MAX, id), 0);
    struct stack_cache_slot *slot = slot_for(table, hash);
    if (slot->hash != hash)
        *slot = (struct stack_cache_slot){hash, call_tree_cut(&table->tree, id, table->depth)};
    return slot->id;
}

enum jvm_walk_result stack_table_intern(struct stack_table *table, enum jvm_walk_result outcome,
                                        const struct jvm_stack *stack, struct stack_ids *ids)
{
    uint32_t top_count = stack->count - stack->prefix_count;
    if (outcome == JVM_STACK && !stack->on_prefix) {
        ids->prefix = stack->truncated ? table->outcome_ids[JVM_STACK] : STACK_ROOT;
        outcome = push_frames(table, stack->frames + top_count, stack->prefix_count, false, &ids->prefix);
    }
    ids->whole = ids->prefix;
    if (outcome == JVM_STACK)
        outcome = push_frames(table, stack->frames, top_count, true, &ids->whole);
    ids->whole = outcome == JVM_STACK ? cut_to_depth(table, ids->whole) : table->outcome_ids[outcome];
    decide_walked_stack(table->flags, ids->whole, stack, &table->infos);
    return outcome;
}

uint32_t stack_table_placeholder(const struct stack_table *table, enum no_stack_reason reason)
{
    return table->reason_ids[reason];
}

unsigned stack_table_flags(const struct stack_table *table, uint32_t id)
{
    return stack_flags_of(table->flags, id);
}

uint64_t stack_table_matched_rules(const struct stack_table *table)
{
    return stack_flags_matched_rules(table->flags);
}

struct call_tree *stack_table_tree(struct stack_table *table)
{
    return &table->tree;
}

size_t stack_table_bytes(const struct stack_table *table)
{
    return table->tree_bytes;
}

size_t stack_table_limit(const struct stack_table *table)
{
    return table->limit_bytes;
}

void stack_table_raise_limit(struct stack_table *table, size_t limit_bytes)
{
    table->limit_bytes = max_u64(table->limit_bytes, limit_bytes);
    table->tree.budget = tree_budget(table, &table->tree_bytes);
    /* The cache grows with the limit of the tree, so that it takes little of a small memlimit. Its entries
     * need not move, since a lookup compares the whole hash. */
    size_t wanted_slots = min_u64(table->limit_bytes / TREE_BYTES_PER_SLOT, MAX_CACHE_SLOTS);
    while (table->cache_slots < wanted_slots)
        table->cache_slots *= 2;
}

void stack_table_clear_cache(struct stack_table *table)
{
    memset(table->cache, 0, table->cache_slots * sizeof *table->cache);
}

size_t stack_table_growth_bytes(const struct stack_table *table)
{
    /* The first compaction writes to all slots that are in use. */
    return table->was_compacted ? 0 : table->cache_slots * sizeof *table->cache;
}

bool stack_table_begin_compaction(struct stack_table *table, struct compaction *compaction)
{
    table->new_tree_bytes = 0;
    if (!call_tree_init(&table->new_tree, tree_budget(table, &table->new_tree_bytes))) {
        call_tree_clear(&table->new_tree);
        return false;
    }
    compaction->stacks =
        (struct stack_remap){.from = &table->tree, .to = &table->new_tree, .keeps_bci = true};
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        compaction_remap_stack(compaction, &table->outcome_ids[i]);
    for (size_t i = 0; i < REASON_COUNT; i++)
        compaction_remap_stack(compaction, &table->reason_ids[i]);
    return true;
}

void stack_table_end_compaction(struct stack_table *table, struct compaction *compaction)
{
    call_tree_clear(&table->tree);
    table->tree = table->new_tree;
    table->tree_bytes = table->new_tree_bytes;
    table->tree.budget = tree_budget(table, &table->tree_bytes);
    table->was_compacted = true;
    stack_flags_follow_remap(table->flags, &compaction->stacks);
    stack_remap_clear(&compaction->stacks);
    stack_table_clear_cache(table);
}
