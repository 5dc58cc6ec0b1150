/* What a test shares with libwallprof-oom.so, through a file of this name that both map. */
#pragma once

#define ALLOCATOR_FILE "allocator"

struct allocator {
    _Atomic long countdown; /* each allocation, on any thread, takes one off; the one that reaches 0 fails */
    _Atomic long live;      /* blocks */
};
