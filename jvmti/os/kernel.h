/* Tells Linux from a kernel that imitates it, such as gVisor. */
#pragma once

#include <stdbool.h>

/* An imitation's CPU clocks advance in steps of milliseconds, so a thread can run without moving its clock.
 * Any thread may ask. */
bool kernel_is_imitation(void);
