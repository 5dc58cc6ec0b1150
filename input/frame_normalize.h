/* How other profilers spell frames in collapsed stacks. Both functions change their text in place. */
#pragma once

/* Turns "java/lang/Thread.run_[j]" into our "java.lang.Thread.run". Names that are not Java's only lose such
 * an ending. */
void respell_frame(char *name);

/* The name in "[name tid=12]", or "tid=12" if it has none. NULL, with frame unchanged, for any other frame.
 */
char *thread_of_frame(char *frame);
