/* What mailbox.c shares with the signal handler. */
#pragma once

#include <signal.h>
#include <stdatomic.h>

#include "agent/sample/signal_slot.h"

/* Only a thread that is running Java code holds a mailbox, and only until it next gets a CPU. */
enum { SIGNAL_SLOT_COUNT = 2048 };

/* IDLE -> ASKED -> WRITING -> ANSWERED -> IDLE. The handler makes the two moves in the middle. A box that is
 * released while WRITING becomes ABANDONED, and the handler makes it IDLE. */
enum signal_slot_phase { IDLE, ASKED, WRITING, ANSWERED, ABANDONED, PHASE_MASK = 7 };

/* A signal's value is a mark, a generation and a box's index. A box's state is that same value with the
 * phase in its lowest bits, so a signal that was meant for an earlier use of the box cannot claim it. */
#define TICKET_MARK (UINT64_C(0x3a11) << 48)
#define TICKET_MARK_MASK (UINT64_C(0xffff) << 48)
enum { TICKET_INDEX_SHIFT = 3, TICKET_GENERATION_SHIFT = 16 };

struct signal_slot {
    _Atomic uint64_t state;
    struct jvm_thread thread;
    struct jvm_lock lock; /* its address is 0 if there is none */
    struct signal_result answer;
    int64_t asked_ns;
    int signal;
    bool held; /* between signal_request and signal_slot_release; the handler does not look */
};

extern struct signal_slot signal_slots[SIGNAL_SLOT_COUNT];
extern struct sigaction earlier_actions[_NSIG]; /* each is set before our handler is installed */

/* Marks the threads that have waited in the kernel while the JVM counted them as running Java code, as in a
 * critical downcall. The index is the tid modulo the size; a shared mark only costs a needless check. */
enum { WAIT_MARK_COUNT = 4096 };
extern atomic_bool waits_in_java[WAIT_MARK_COUNT];

void signal_slot_on_signal(int number, siginfo_t *info, void *ucontext);
