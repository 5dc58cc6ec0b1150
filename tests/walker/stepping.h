/* Makes a thread handle a signal after each instruction. Each processor has its own implementation. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* The calling thread gets the first signal at once. */
void stepping_begin(void (*handler)(int number, siginfo_t *info, void *ucontext));

/* For the handler: whether only one instruction has run since the last signal. */
bool stepping_was_exact(void);

/* The handler must call this last, to say whether it wants a further signal. */
void stepping_continue(void *ucontext, bool again);
