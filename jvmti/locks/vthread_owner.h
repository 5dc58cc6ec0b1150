/* Searches the virtual threads for the owner of a monitor, and caches the owners that were found. */
#pragma once

#include <jni.h>

#include "jvmti/jvm.h"

/* The cached owner of a monitor that no platform thread holds. If there is none, asks for a search. */
enum jvm_lookup_result vthread_owner_lookup(uintptr_t monitor, struct jvm_thread *owner);

/* The rest call into the JVM, and are for the thread that calls jvm_virtual_select. */

/* Searches now, unless the owner is known or the budget is spent. */
void vthread_owner_search(JNIEnv *jni, uintptr_t monitor);

/* Does the search that vthread_owner_lookup has asked for, if any. */
void vthread_owner_search_requested(JNIEnv *jni);

/* Empties the cache. */
void vthread_owner_clear_cache(JNIEnv *jni);
