/* A witness is a field and the value that it had when an owner was found. Signal-safe. */
#pragma once

#include "jvmti/hotspot/heap.h"
#include "jvmti/jvm.h"

/* Take a witness before reading the field, so that a change in between is noticed. An address of 0 gives a
 * witness that always holds. */
static inline struct jvm_witness witness_of(uintptr_t address, uint64_t mask)
{
    return (struct jvm_witness){
        .address = address, .mask = mask, .value = address ? safe_read_word(address) & mask : 0};
}

/* Both processors keep a word's low half first. */
static inline struct jvm_witness witness_of_int(uintptr_t address)
{
    return witness_of(address, UINT32_MAX);
}

static inline struct jvm_witness witness_of_reference(uintptr_t address)
{
    return witness_of(address, heap.references.on ? UINT32_MAX : UINT64_MAX);
}

static inline bool witnesses_hold(const struct jvm_ownership *ownership)
{
    for (size_t i = 0; i < sizeof ownership->witnesses / sizeof *ownership->witnesses; i++) {
        const struct jvm_witness *witness = &ownership->witnesses[i];
        if (witness_of(witness->address, witness->mask).value != witness->value)
            return false;
    }
    return true;
}

/* What ownership.thread holds. A virtual thread keeps its key when it changes its carrier. */
static inline uintptr_t owner_key(const struct jvm_thread *thread)
{
    return thread->virtual.serial ? (uintptr_t)thread->virtual.serial << 1 | 1 : thread->id;
}
