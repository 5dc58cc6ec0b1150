/* Collects a struct jvm_request_witnesses while a request is read. Each function accepts NULL for it. */
#pragma once

#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/witness.h"

/* The request's identity and its trace come first, so only MDC values can find the list full. */
static inline void witnesses_add(struct jvm_request_witnesses *witnesses, struct jvm_witness witness)
{
    if (!witnesses || !witness.address || witnesses->count == JVM_MAX_REQUEST_WITNESSES)
        return;
    for (uint32_t i = 0; i < witnesses->count; i++)
        if (witnesses->fields[i].address == witness.address)
            return;
    witnesses->fields[witnesses->count++] = witness;
}

/* As reference_at, and makes the reference a witness. */
static inline uintptr_t witnessed_reference(struct jvm_request_witnesses *witnesses, uintptr_t address)
{
    if (witnesses)
        witnesses_add(witnesses, witness_of_reference(address));
    return reference_at(address);
}

/* As object_follow, and makes the field a witness. */
static inline uintptr_t witnessed_follow(struct jvm_request_witnesses *witnesses, uintptr_t object,
                                         const char *name)
{
    uintptr_t address = witnesses ? object_field_address(object, name, 'L') : 0;
    return address ? witnessed_reference(witnesses, address) : object_follow(object, name);
}
