/* The limits of the user's idle rules, which options/ reads, filter/ compiles and profile/ matches. */
#pragma once

enum {
    MAX_IDLE_RULES = 64, /* each has a bit in a uint64_t */
    MAX_IDLE_RULE_FRAMES = 8,
};
