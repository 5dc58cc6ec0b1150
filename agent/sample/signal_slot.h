/* Gets the stack of a running thread by sending it a signal. The handler walks the stack into a slot, from
 * which the sampler later collects it.
 *
 * The handler and the slots are process-wide and are never removed, because a signal can arrive at any time
 * after it was sent. Call these functions under the sampler lock, unless a comment says otherwise. */
#pragma once

#include "jvmti/jvm.h"

struct signal_slot;

struct signal_result {
    enum jvm_walk_result outcome;
    struct jvm_stack stack;
    int64_t time_ns;       /* monotonic, at the end of the walk */
    int64_t walk_ns;       /* how long the walk kept the thread from its work */
    bool held_lock;        /* the thread held the lock that was given to signal_request */
    bool has_left_request; /* the witnesses that were given to signal_request had changed */
};

/* Installs the handler for `signal`, or for a free real-time signal if that is 0. The handler passes signals
 * that we did not send on to the handler that was there before. */
bool signal_slots_open(int signal, struct error *err);

/* Frees the buffers of the slots that are not in use. */
void signal_slots_close(void);

/* Switches to a free signal if the application has replaced our handler. Returns the signal in use, or 0 if
 * none is free. */
int signal_slots_check_signal(void);

/* Logs the latest such switch, once. Any thread may call it, but not under the sampler lock, because a write
 * can block. */
void signal_slots_log_change(void);

/* Signals the thread. The stack gets the capacity and the settings of `like`. lock and witnesses may be NULL.
 * Returns NULL if no slot or no memory is free, or if the signal cannot be sent or would disturb a wait. */
struct signal_slot *signal_request(const struct jvm_thread *thread, const struct jvm_stack *like,
                                   const struct jvm_lock *lock,
                                   const struct jvm_request_witnesses *witnesses);

/* Whether the handler has begun, or finished. */
bool signal_slot_has_arrived(struct signal_slot *slot);

/* NULL until the handler has finished. Valid until signal_slot_release. */
const struct signal_result *signal_slot_result(struct signal_slot *slot);

/* Whether the signal may never reach our handler, as when the application has taken over its number. */
bool signal_slot_is_lost(const struct signal_slot *slot);

/* Gives the slot back, with or without a result. A late handler then does nothing. Accepts NULL. */
void signal_slot_release(struct signal_slot *slot);
