/* Finds the descriptor that a parked virtual thread waits for. It is the first argument of
 * sun.nio.ch.Poller's poll methods, which keep it to deregister it afterwards. */
#pragma once

#include "jvmti/unwind/frames.h"

/* Sets stack->is_polling and stack->polled_fd, if the walk that has just filled stack and places passed such
 * a method. The thread may have moved since, so a second walk must confirm the number. */
void poller_find_descriptor(struct jvm_stack *stack, const struct frame_place places[MAX_PLACES]);
