/* The default rule for the name of a thread's pool. Both functions change name in place, and never lengthen
 * it. */
#pragma once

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
