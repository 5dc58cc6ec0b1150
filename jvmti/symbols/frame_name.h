/* Spells methods as users know them. */
#pragma once

#include "jvmti/jvm.h"

/* The text of a HotSpot Symbol, for the caller to free: "" if it cannot be read, NULL if memory is short. */
char *symbol_text(uintptr_t symbol);

/* "java.lang.Thread", with "." and member after it unless that is NULL. The caller frees it. NULL if memory
 * is short. */
char *format_class_name(const char *class_name, const char *member);

/* Fills call's method and file from modified UTF-8; class_name is in the JVM's form, "java/lang/Thread".
 * False if memory is short. */
bool frame_info_set_names(struct jvm_frame_info *call, const char *class_name, const char *method,
                          const char *file);

/* Adds a call whose name is spelled already. calls must have room. */
enum jvm_walk_result frame_infos_add(struct jvm_frame_infos *calls, const char *method, const char *file,
                                     int32_t line);
