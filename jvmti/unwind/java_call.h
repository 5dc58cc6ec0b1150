/* Checks a guessed caller against its call instruction. Signal-safe. */
#pragma once

#include "jvmti/unwind/frames.h"

enum call_match { MATCH_IMPOSSIBLE, MATCH_POSSIBLE, MATCH_CERTAIN };

/* Walks from a guessed caller, if its call matches callee at least as well as needed. NULL stands for the
 * interpreter. The result is as for walk_to_root. */
bool try_caller(struct walk *walk, struct unwind_regs caller, const struct blob *callee,
                enum call_match needed);
