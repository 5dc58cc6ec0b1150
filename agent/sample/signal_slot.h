/* Asks a running thread for its stack, by a signal. The handler and the mailboxes are process-wide and live
 * for ever, because a signal can arrive at any time after it was sent. One thread at a time may call these.
 */
#pragma once

#include "jvmti/jvm.h"

struct mailbox;

struct answer {
    enum jvm_outcome outcome;
    struct jvm_stack stack;
    int64_t time_ns; /* monotonic */
    int64_t walk_ns; /* that the thread was kept from its work */
    bool held_lock;  /* the one that it was asked about */
};

/* Installs the handler for a signal, or for a free one if signal is 0. Signals that are not ours go on to
 * the handler that was there before. */
bool mailboxes_open(int signal, struct error *err);

/* Frees what it can. Cancel all mailboxes first. */
void mailboxes_close(void);

/* Moves to a free signal if the application has taken ours. Returns the signal in use; 0 if none is free. */
int mailboxes_check_signal(void);

/* Logs the latest such move, once. Any thread may call it, but not under the sampler lock: a write can block.
 */
void mailboxes_log_change(void);

/* For a stack with the capacity and the switches of `like`. lock may be NULL. NULL if no mailbox or no
 * memory is free, or the signal cannot be sent or would disturb a wait. */
struct mailbox *mailbox_ask(const struct jvm_thread *thread, const struct jvm_stack *like,
                            const struct jvm_lock *lock);

/* Whether the thread has begun to answer, or has answered. */
bool mailbox_has_arrived(struct mailbox *box);

/* NULL until the thread has answered. Valid until mailbox_release. */
const struct answer *mailbox_answer(struct mailbox *box);

/* Whether its signal may never arrive, as when the application has taken that number over. */
bool mailbox_is_lost(const struct mailbox *box);

/* Answered or not. A late handler then does nothing. Accepts NULL. */
void mailbox_release(struct mailbox *box);
