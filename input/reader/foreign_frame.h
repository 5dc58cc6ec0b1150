/* Reads the ways in which other profilers spell a frame or a thread. The functions change their text in
 * place.
 */
#pragma once

#include <stdbool.h>

#include "profile/stack/call_tree.h"

/* Whether a function's name, with dots or slashes, is that of a Java method. */
bool frame_is_java(const char *function);

/* Turns "java/lang/Thread.run()V:840_[j]" into our "java.lang.Thread.run" at line 840, without the ids of
 * generated names. Any other frame loses an ending such as "_[k]". In a JVM's profile it also loses its C++
 * parameters, and "libc.so.6`read" is the function "read" in that file. The result points into text. */
struct profile_frame foreign_frame_parse(char *text, bool is_of_jvm);

/* Returns "name" for "[name tid=12]", and "tid=12" for "[tid=12]". NULL, with frame unchanged, for any other
 * frame. */
char *foreign_thread_name(char *frame);
