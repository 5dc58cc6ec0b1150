/* The registers of an interrupted thread, as a signal handler gets them. Signal-safe. */
#pragma once

#include <stdint.h>
#include <ucontext.h>

/* name is one of the REG_* constants of <ucontext.h>. */
static inline uintptr_t context_register(const void *ucontext, int name)
{
    return (uintptr_t)((const ucontext_t *)ucontext)->uc_mcontext.gregs[name];
}

static inline uintptr_t context_pc(const void *ucontext)
{
    return context_register(ucontext, REG_RIP);
}
