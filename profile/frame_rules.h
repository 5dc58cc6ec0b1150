/* The one table of frames that mean something. */
#pragma once

#include "profile/stack_flags.h"

/* In a name, a star stands for any text. An empty callee means that the function runs its own code. */
struct frame_rule {
    enum stack_flag trait;
    const char *function;
    const char *callee; /* if not NULL, the rule holds only while function is in a direct call of this */
};

extern const struct frame_rule frame_rules[]; /* ended by one without a function */
