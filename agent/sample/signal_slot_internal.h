/* What signal_slot.c shares with the signal handler. */
#pragma once

#include <signal.h>
#include <stdatomic.h>

#include "agent/sample/signal_slot.h"

/* Only a running thread needs a slot, and only until it next gets a CPU and a pass collects the result. */
enum { SIGNAL_SLOT_COUNT = 2048 };

/* A slot goes through IDLE -> SENT -> WRITING -> DONE -> IDLE. The handler makes the two middle steps. A slot
 * that is released while WRITING becomes ABANDONED, and the handler then makes it IDLE. */
enum signal_slot_phase { SLOT_IDLE, SLOT_SENT, SLOT_WRITING, SLOT_DONE, SLOT_ABANDONED, SLOT_PHASE_MASK = 7 };

/* A signal carries a cookie as its value: a fixed mark, a generation and the slot's index. The slot's state
 * is the same cookie with the phase in its lowest bits. So a signal that was meant for an earlier use of the
 * slot cannot claim the slot. */
#define COOKIE_MARK (UINT64_C(0x3a11) << 48)
#define COOKIE_MARK_MASK (UINT64_C(0xffff) << 48)
enum { COOKIE_INDEX_SHIFT = 3, COOKIE_GENERATION_SHIFT = 16 };

struct signal_slot {
    _Atomic uint64_t state;
    struct jvm_thread thread;
    struct jvm_lock lock;                    /* its address is 0 if there is none */
    struct jvm_request_witnesses *witnesses; /* NULL until a signal has needed it */
    struct signal_result result;
    int64_t sent_ns;
    int signal;
    bool in_use; /* between signal_request and signal_slot_release; the handler ignores it */
};

extern struct signal_slot signal_slots[SIGNAL_SLOT_COUNT];
extern struct sigaction earlier_actions[_NSIG]; /* each is set before our handler is installed */

/* Marks the threads that have waited in the kernel while the JVM counted them as running Java code, as in a
 * critical downcall. The index is the tid modulo the size; a shared mark only costs a needless check. */
enum { WAIT_MARK_COUNT = 4096 };
extern atomic_bool waits_in_java[WAIT_MARK_COUNT];

void signal_slot_on_signal(int number, siginfo_t *info, void *ucontext);
