/* Converts frames of other profilers' collapsed stacks to our form. Both functions change their text in
 * place. */
#pragma once

/* Turns "java/lang/Thread.run_[j]" into our "java.lang.Thread.run". A name that is not Java's only loses an
 * ending such as "_[k]". */
void frame_normalize(char *name);

/* Returns "name" for "[name tid=12]", and "tid=12" for "[tid=12]". NULL, with frame unchanged, for any other
 * frame.
 */
char *frame_thread_name(char *frame);
