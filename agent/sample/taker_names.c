#include "agent/sample/taker_names.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/oom.h"
#include "base/text.h"

#define UNCERTAIN NO_ID /* several methods have a lock, or a frame cannot be read */

struct frame_row {
    uint32_t hash[2];
    uint32_t name; /* of the method with a lock, among those that the frame stands for */
};

struct taker_names taker_names_empty(struct stack_table *stacks, struct label_texts *texts)
{
    return (struct taker_names){.stacks = stacks, .texts = texts, .frames = EMPTY_TABLE(struct frame_row, 2)};
}

void taker_names_clear(struct taker_names *takers)
{
    table_clear(&takers->frames);
}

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

/* Adds a method with a lock to what was found so far. Each may also be NO_TEXT or UNCERTAIN. */
static uint32_t combine(uint32_t found, uint32_t name)
{
    if (found == NO_TEXT)
        return name;
    return name == NO_TEXT || name == found ? found : UNCERTAIN;
}

static uint32_t read_frame(struct taker_names *takers, const struct jvm_frame *frame)
{
    struct jvm_frame_infos *infos = oom_check(calloc(1, sizeof *infos));
    if (!infos)
        return UNCERTAIN;
    uint32_t found = jvm_describe_frame(frame, infos) == JVM_STACK ? NO_TEXT : UNCERTAIN;
    for (uint32_t i = 0; found != UNCERTAIN && i < infos->count; i++) {
        const struct jvm_frame_info *call = &infos->call[i];
        if (!is_in_jdk(call->method) && jvm_call_context(&call->site).has_called_lock)
            found = combine(found, label_texts_intern(takers->texts, call->method));
    }
    jvm_frame_infos_clear(infos);
    free(infos);
    return found;
}

static uint32_t method_with_lock(struct taker_names *takers, const struct jvm_frame *frame)
{
    uint64_t hash = hash_word(hash_word(0, frame->code), frame->generation);
    hash = hash_word(hash, (uint64_t)frame->kind << 32 | frame->position);
    struct frame_row row = {.hash = {(uint32_t)hash, (uint32_t)(hash >> 32)}};
    uint32_t id = table_find(&takers->frames, &row);
    if (id != NO_ID)
        return ((const struct frame_row *)table_row(&takers->frames, id))->name;
    row.name = read_frame(takers, frame);
    if (takers->frames.count == MAX_TAKER_FRAMES)
        taker_names_clear(takers);
    if (table_intern(&takers->frames, &row, NO_BUDGET) == NO_ID)
        oom_note();
    return row.name;
}

uint32_t taker_names_find(struct taker_names *takers, const struct jvm_stack *stack)
{
    if (stack->monitor)
        return stack->monitor_taker.code ? name_of_frame(takers, stack->monitor_taker) : NO_TEXT;
    uint32_t found = stack->truncated ? UNCERTAIN : NO_TEXT;
    for (uint32_t i = 0; found != UNCERTAIN && i < stack->count; i++)
        found = combine(found, method_with_lock(takers, &stack->frames[i]));
    return found == UNCERTAIN ? NO_TEXT : found;
}
