/* Reads the bytecode of a walk's frames, so that stack_flags_decide can tell a loop from a task. */
#pragma once

#include "jvmti/jvm.h"
#include "profile/stack/stack_flags.h"

/* Decides the stack `id`, which is the result of this walk. It stays undecided if the walk stopped at a
 * prefix. infos is a buffer. */
void decide_walked_stack(struct stack_flags *flags, uint32_t id, const struct jvm_stack *stack,
                         struct jvm_frame_infos *infos);
