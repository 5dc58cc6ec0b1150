/* Asks a running thread for its stack, by a signal. The handler and the mailboxes are process-wide and live
 * for ever, because a signal can arrive at any time after it was sent. One thread at a time may call these.
 */
#pragma once

#include "jvmti/jvm.h"

struct signal_slot;

struct signal_result {
    enum jvm_walk_result outcome;
    struct jvm_stack stack;
    int64_t time_ns; /* monotonic */
    int64_t walk_ns; /* that the thread was kept from its work */
    bool held_lock;  /* the one that it was asked about */
};

/* Installs the handler for a signal, or for a free one if signal is 0. Signals that are not ours go on to
 * the handler that was there before. */
bool signal_slots_open(int signal, struct error *err);

/* Frees what it can. Cancel all mailboxes first. */
void signal_slots_close(void);

/* Moves to a free signal if the application has taken ours. Returns the signal in use; 0 if none is free. */
int signal_slots_check_signal(void);

/* Logs the latest such move, once. Any thread may call it, but not under the sampler lock: a write can block.
 */
void signal_slots_log_change(void);

/* For a stack with the capacity and the switches of `like`. lock may be NULL. NULL if no mailbox or no
 * memory is free, or the signal cannot be sent or would disturb a wait. */
struct signal_slot *signal_request(const struct jvm_thread *thread, const struct jvm_stack *like,
                                   const struct jvm_lock *lock);

/* Whether the thread has begun to answer, or has answered. */
bool signal_slot_has_arrived(struct signal_slot *box);

/* NULL until the thread has answered. Valid until signal_slot_release. */
const struct signal_result *signal_slot_result(struct signal_slot *box);

/* Whether its signal may never arrive, as when the application has taken that number over. */
bool signal_slot_is_lost(const struct signal_slot *box);

/* Answered or not. A late handler then does nothing. Accepts NULL. */
void signal_slot_release(struct signal_slot *box);
