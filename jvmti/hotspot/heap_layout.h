/* Finds out how this JVM, with this collector, lays out its objects. */
#pragma once

#include <jni.h>

#include "base/error.h"
#include "jvmti/env/jni_util.h"

/* Fills the global `heap`. False if this JVM's objects cannot be read; err then names what is missing. */
bool heap_layout_init(JNIEnv *jni, struct error *err);

/* Whether heap_array_length and heap_array_items agree with JNI on a byte array, which must not be empty. */
bool heap_layout_check_array(JNIEnv *jni, jbyteArray array);

/* Looks up a list of Java fields, as jni_field_ids does. err names the first field that cannot be found. */
bool heap_need_fields(JNIEnv *jni, const struct jni_field *fields, struct error *err);
