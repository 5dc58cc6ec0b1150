/* The default rule for the name of a thread's pool. A name is changed in place, and never lengthened. */
#pragma once

#include <stdbool.h>

/* Replaces with '*' whatever tells a thread from the others of its pool, or one run from the next. Keeps the
 * numbers that tell pools apart:
 *
 *     pool-2-thread-17                     pool-2-thread-*
 *     qtp1450495309-17                     qtp*-*
 *     RMI TCP Connection(4)-10.0.0.7       RMI TCP Connection(*)-*
 *     IPC Server handler 3 on port 8020    IPC Server handler * on port 8020
 *
 * It may be applied to a pool's name too. */
void pool_name_from_thread(char *name);

/* Also replaces the numbers that tell pools apart, so that "pool-2-thread-*" gives "pool-*-thread-*". */
void pool_name_remove_numbers(char *name);

/* Whether a pool's name shows that the numbers in it tell pools apart, rather than threads. That is so for a
 * port, for "Container#0-C-*", and if a word marks the '*' as the thread's number, as in "pool-2-thread-*".
 * It is not so for "SplitRunner-2-*". */
bool pool_name_is_numbered(const char *name);
