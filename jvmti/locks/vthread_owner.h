/* Searches the virtual threads for the owner of a monitor, and caches the owners that were found. */
#pragma once

#include <jni.h>

#include "jvmti/jvm.h"

/* The cached owner of a monitor that no platform thread holds. If there is none, asks for a search. */
enum jvm_lookup_result virtual_owner_of(uintptr_t monitor, struct jvm_thread *owner);

/* The rest call into the JVM, and are for the thread that calls jvm_virtual_select. */

/* Searches now, unless the owner is known or the budget is spent. */
void virtual_seek_owner(JNIEnv *jni, uintptr_t monitor);

/* Does the search that virtual_owner_of has asked for, if any. */
void virtual_serve_search(JNIEnv *jni);

/* Empties the cache. */
void virtual_forget_owners(JNIEnv *jni);
