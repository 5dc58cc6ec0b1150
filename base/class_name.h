/* Removes the parts of a generated class's name that differ from run to run, so that profiles of different
 * runs can be merged and compared. For example, "App$$Lambda$12/0x00007f01" becomes "App$$Lambda". Those
 * parts are a lambda's serial number, a hidden class's address and, up to JDK 14, an anonymous class's hash.
 *
 * The agent uses the first function and the reader of other profilers' files uses the second. They must agree
 * on every name that a JVM generates, or `wallprof diff` would not match the frames. */
#pragma once

#include <stddef.h>

/* The length of name without those parts. name is a class as the JVM spells it, with slashes. */
size_t class_name_stable_length(const char *name);

/* Removes those parts, in place, from a frame in dotted form: "App$$Lambda$12.0x00007f01.run" becomes
 * "App$$Lambda.run". Other tools spell addresses in several ways, so any component before the method that
 * starts with a digit is taken for an address. */
void class_name_stabilize_frame(char *frame);
