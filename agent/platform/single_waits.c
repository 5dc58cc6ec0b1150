#include "agent/platform/single_waits.h"

enum {
    FIRST_CHECK_AGE = 3,
    MAX_WAIT_CHECKS = 64,     /* in a pass; each is a system call */
    MAX_LONG_WAIT_CHECKS = 8, /* besides those, for the waits of cold threads that are proved already */
};

static bool is_due(const struct sample_context *context, const struct sampled_thread *sampled)
{
    const struct single_wait *wait = &sampled->wait;
    enum thread_state state = sampled->snapshot.state;
    if (sampled->is_pending || state == STATE_RUNNING || state == STATE_PAUSED)
        return false;
    if (wait->clock_ns == 0)
        return context->tick >= sampled->unchanged_since + FIRST_CHECK_AGE;
    return context->tick >= wait->first_tick + single_wait_next_age(wait);
}

void single_wait_check(struct sample_context *context, struct sampled_thread *sampled)
{
    bool is_known_long = sampled->is_cold && sampled->wait.is_proved;
    unsigned *checks = is_known_long ? &context->long_wait_checks : &context->wait_checks;
    if (*checks == (is_known_long ? MAX_LONG_WAIT_CHECKS : MAX_WAIT_CHECKS) || !is_due(context, sampled))
        return;
    (*checks)++;
    struct single_wait *wait = &sampled->wait;
    int64_t clock_ns = jvm_thread_clock_ns(&sampled->thread);
    if (wait->clock_ns == 0) {
        /* The ticks before a first check that comes late may have been other waits. */
        uint64_t first_tick = context->tick - FIRST_CHECK_AGE;
        bool is_first_sight = sampled->previous.stack == STACK_ROOT && !sampled->name.is_birth_name;
        *wait = (struct single_wait){.first_tick = first_tick,
                                     .clock_ns = clock_ns,
                                     .checked_age = FIRST_CHECK_AGE,
                                     .may_be_older = is_first_sight || first_tick > sampled->unchanged_since};
    } else if (clock_ns == wait->clock_ns) {
        wait->checked_age = (uint32_t)min_u64(context->tick - wait->first_tick, INT32_MAX);
        wait->is_proved = true;
    } else {
        if (single_wait_is_overdue(wait, context->tick))
            wait->may_be_older = true;
        sampled_thread_end_wait(context, sampled,
                                wait->first_tick + (wait->checked_age + single_wait_next_age(wait)) / 2);
        *wait = (struct single_wait){.first_tick = context->tick, .clock_ns = clock_ns};
    }
}

bool single_wait_goes_on(const struct sample_context *context, const struct sampled_thread *sampled)
{
    const struct single_wait *wait = &sampled->wait;
    if (!wait->is_proved)
        return false;
    return !single_wait_is_overdue(wait, context->tick) ||
           jvm_thread_clock_ns(&sampled->thread) == wait->clock_ns;
}
