/* Decides whether a system call that has failed with EINTR may be made again. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

struct system_call {
    int32_t number;
    uintptr_t arguments[6];
};

/* Whether a call fails with EINTR in spite of SA_RESTART (signal(7)), and may then be made again. */
bool is_restartable(int32_t number);

/* Whether the EINTR in a signal's context may be that of another signal. Call this from the handler of
 * own_signal. */
bool other_signal_may_have_interrupted(const ucontext_t *context, const struct system_call *call,
                                       int own_signal);
