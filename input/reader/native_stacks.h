/* Tells what a thread of a JVM is doing from the native frames that other profilers record. Their files have
 * no states, and include the JVM's own threads, such as those of the collector and the compilers. */
#pragma once

#include "profile/labels.h"
#include "profile/stack/call_tree.h"

/* Remembers what it found for each function and each stack of one tree, which may grow. */
struct native_stacks;

/* Whether a file's bytes name a function that only a JVM has. */
bool is_profile_of_jvm(const char *bytes, size_t length);

struct native_stacks *native_stacks_new(const struct call_tree *tree); /* NULL if memory is short */
void native_stacks_free(struct native_stacks *stacks);                 /* accepts NULL */

/* Sets idle if the thread runs no Java code and waits, as an idle GC worker does. Otherwise sets a state that
 * is still unknown to STATE_IO or STATE_BLOCKED, if the native frames above the last Java method show that.
 * Calls oom_note if memory is short. */
void native_stacks_infer(struct native_stacks *stacks, uint32_t stack, struct profile_labels *labels);
