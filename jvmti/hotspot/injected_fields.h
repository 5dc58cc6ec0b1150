/* The fields that HotSpot adds to some of the JDK's classes. Neither JNI nor gHotSpotVMStructs has them. */
#pragma once

#include <stdint.h>

#include "jvmti/hotspot/vm_structs.h"

/* The byte offset of an injected field in the objects of a Klass, on JDK 21 and later. If the field cannot be
 * found, returns VM_ABSENT and records that in needs. */
uintptr_t injected_field(struct vm_needs *needs, uintptr_t type, const char *name);
