/* The tables in which HotSpot describes its own C++ types for debuggers (vmStructs.hpp). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define VM_ABSENT UINTPTR_MAX

/* libjvm is a handle from dlopen. False if the library has no such tables. Until this call has succeeded,
 * every lookup gives VM_ABSENT. */
bool vm_structs_open(void *libjvm);

/* A field's offset, or a static field's address. names is one type or several between '|', since fields
 * move between classes from one JDK to the next. All three give VM_ABSENT if there is no such entry. */
uintptr_t vm_field(const char *names, const char *field);
uintptr_t vm_type_size(const char *names);
uintptr_t vm_constant(const char *name);

/* Collects the outcome of several lookups that must all succeed. err names the first entry that is absent,
 * as in "the JVM does not export nmethod::_method". */
struct vm_needs {
    struct error *err;
    bool missing;
};

/* As the three above, for an entry that the caller cannot do without. */
uintptr_t vm_need_field(struct vm_needs *needs, const char *names, const char *field);
uintptr_t vm_need_type_size(struct vm_needs *needs, const char *names);
uintptr_t vm_need_constant(struct vm_needs *needs, const char *name);

/* The address of a boolean -XX flag, or NULL. is_default tells that nobody has set the flag. */
bool *vm_flag(const char *name, bool *is_default);

/* A flag is absent before its feature exists, but also after the feature has become the only choice. Each
 * caller must decide what that means for its flag. */
enum vm_flag_state { FLAG_ABSENT, FLAG_OFF, FLAG_ON };
enum vm_flag_state vm_flag_state(const char *name);
