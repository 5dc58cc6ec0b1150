/* Formats the names of classes and methods as users know them. */
#pragma once

#include "jvmti/jvm.h"

/* The text of a HotSpot Symbol, for the caller to free: "" if it cannot be read, NULL if memory is short. */
char *symbol_text(uintptr_t symbol);

/* Turns "java/lang/Thread" into "java.lang.Thread", and appends "." and member unless member is NULL. Leaves
 * out the parts of a generated name that differ from run to run. The caller frees the result. NULL if memory
 * is short. */
char *format_class_name(const char *class_name, const char *member);

/* Fills call's method and file from modified UTF-8; class_name is in the JVM's form, "java/lang/Thread".
 * False if memory is short. */
bool frame_info_set_names(struct jvm_frame_info *call, const char *class_name, const char *method,
                          const char *file);

/* Adds a call whose name is formatted already. infos must not be full. */
enum jvm_walk_result frame_infos_add(struct jvm_frame_infos *infos, const char *method, const char *file,
                                     int32_t line);
