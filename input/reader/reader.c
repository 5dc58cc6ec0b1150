#include "input/reader/reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/generated_name.h"
#include "profile/idle_label.h"

bool reader_fail(struct reader *reader, const char *format, ...)
{
    char cause[512];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return fail(reader->err, "%.400s, %s %zu: %s", reader->name, reader->unit, reader->position, cause);
}

bool reader_fail_full(struct reader *reader)
{
    return reader_fail(reader, "out of memory; a profile may take %zu GiB at most", reader->max_bytes >> 30);
}

bool reader_note(struct reader *reader, const char *format, ...)
{
    char text[256] = PROFILE_NOTE;
    va_list values;
    va_start(values, format);
    vsnprintf(text + strlen(PROFILE_NOTE), sizeof text - strlen(PROFILE_NOTE), format, values);
    va_end(values);
    return profile_comment(reader->profile, text, reader->err) || reader_fail_full(reader);
}

bool reader_expect_foreign(struct reader *reader)
{
    if (!is_profile_of_jvm(reader->bytes, reader->length))
        return true;
    reader->native_stacks = native_stacks_new(&reader->profile->tree);
    return reader->native_stacks || reader_fail_full(reader);
}

bool reader_push(struct reader *reader, uint32_t *stack, const struct profile_frame *frame,
                 uint32_t *frame_id)
{
    if (node_at(reader->profile, *stack)->depth >= MAX_FRAMES)
        return reader_fail(reader, "a stack has more than %d frames", MAX_FRAMES);
    if (*stack == STACK_OVERFLOW)
        return reader_fail(reader, "a frame follows " OVERFLOW_NAME ", which stands for a whole stack");
    struct profile *profile = reader->profile;
    bool is_overflow_frame; /* the file itself has the stack "[overflow]", which is no failure */
    uint32_t caller = *stack;
    if (*frame_id == NO_ID) {
        is_overflow_frame = caller == STACK_ROOT && strcmp(frame->function, OVERFLOW_NAME) == 0;
        *stack = profile_push(profile, caller, frame);
        *frame_id = node_at(profile, *stack)->frame;
    } else {
        is_overflow_frame = caller == STACK_ROOT && *frame_id == node_at(profile, STACK_OVERFLOW)->frame;
        *stack = call_tree_push_id(&profile->tree, caller, *frame_id);
    }
    if ((*stack == STACK_OVERFLOW && !is_overflow_frame) || !profile_fits_read_limit(profile))
        return reader_fail_full(reader);
    return true;
}

void reader_infer_state(struct reader *reader, struct profile_labels *labels, uint32_t stack)
{
    if (labels->state != STATE_UNKNOWN)
        return;
    unsigned flags = stack_flags_of(reader->stack_flags, stack);
    if (flags & STACK_FLAG_SLEEP)
        labels->state = STATE_SLEEPING;
    else if (flags & STACK_FLAG_WAIT)
        labels->state = flags & STACK_FLAG_POLL ? STATE_IO : STATE_WAITING;
    if (reader->native_stacks)
        native_stacks_infer(reader->native_stacks, stack, labels);
}

/* Adds what today's rules and the frames' names say to what the file says. */
static void judge_idle(struct reader *reader, struct profile_labels *labels, uint32_t stack)
{
    stack_flags_decide(reader->stack_flags, stack, NULL);
    unsigned flags = stack_flags_of(reader->stack_flags, stack);
    enum idleness idleness = idleness_of(flags, labels->state);
    if (idleness == IDLE_BY_RULE || (idleness == IDLE_INFERRED && !labels->idle)) {
        labels->idle = true;
        labels->idle_inferred = idleness == IDLE_INFERRED;
        labels->lock = (struct profile_lock){0};
    } else if (flags & STACK_FLAG_IDLE) {
        labels->idle = false; /* it was running */
    }
}

bool reader_add(struct reader *reader, const struct profile_labels *labels, uint32_t stack, uint64_t ticks,
                uint32_t *sample)
{
    struct profile *profile = reader->profile;
    if (ticks > most_ticks(profile->times.interval_ns) - profile->totals.ticks)
        return reader_fail(reader, "the counts add up to more than 292 years or 2^48 ticks");
    uint64_t overflow_ticks = profile->totals.overflow_ticks + (stack == STACK_OVERFLOW ? ticks : 0);
    struct profile_labels stable = *labels;
    if (!reader->keeps_idle)
        judge_idle(reader, &stable, stack);
    char *lock_type = NULL;
    if (stable.lock.type) { /* earlier releases kept the numbers of proxies and the like */
        stable.lock.type = lock_type = strdup(labels->lock.type);
        if (!lock_type)
            return reader_fail_full(reader);
        generated_name_stabilize(lock_type);
    }
    *sample = samples_add(profile, &stable, stack, ticks);
    free(lock_type);
    if (profile->totals.overflow_ticks != overflow_ticks || !profile_fits_read_limit(profile))
        return reader_fail_full(reader);
    return true;
}
