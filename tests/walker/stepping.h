/* Makes a thread handle a signal after each few instructions. Each processor has its own implementation. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Whether the signal comes after every single instruction. */
extern const bool stepping_is_exact;

/* The calling thread gets the first signal at once. */
void stepping_begin(void (*handler)(int number, siginfo_t *info, void *ucontext));

/* The handler must call this last, to say whether it wants a further signal. */
void stepping_continue(void *ucontext, bool again);
