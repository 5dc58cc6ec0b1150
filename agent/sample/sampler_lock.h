/* The right to use the samplers, the mailboxes and all that spans are written to. It goes round in the order
 * of asking. Its holder never calls into the JVM. */
#pragma once

void sampler_lock_acquire(void);
void sampler_lock_release(void);

/* A survey takes a short turn for each thread that it looks at. Behind tickers that are always late, each of
 * those would wait for a whole pass. So after a long turn, a series of short ones that is under way gets as
 * much time before the next long one begins. */
void turn_take_long(void);
void turn_give_long(void);
void turn_begin_series(void);
void turn_end_series(void);
