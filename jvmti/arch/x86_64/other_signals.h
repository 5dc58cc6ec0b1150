/* Tells whether the EINTR in a signal's context may be that of another signal. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* call is the number of the system call that failed. Call this from the handler of own_signal. */
bool other_signal_may_have_interrupted(const ucontext_t *context, int32_t call, int own_signal);
