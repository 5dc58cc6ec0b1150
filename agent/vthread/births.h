/* Tells at which tick a virtual thread was made, from the id that the JVM would have given next at each pass.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BIRTH_PASSES = 2048 };

/* Starts zeroed. */
struct births {
    struct {
        uint64_t tick;
        int64_t next_serial;
    } passes[BIRTH_PASSES]; /* a ring */
    size_t count;           /* of all passes so far */
};

/* next_serial is 0 if it is not known. */
void births_add_pass(struct births *births, uint64_t tick, int64_t next_serial);

/* Sets *tick to that of the first pass at which the thread existed. False if it is older than the ring. */
bool births_find(const struct births *births, int64_t serial, uint64_t *tick);
