/* A witness is a field and the value that it had when an owner or a request was found. Signal-safe. */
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

static inline bool all_witnesses_hold(const struct jvm_witness *witnesses, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (witness_of(witnesses[i].address, witnesses[i].mask).value != witnesses[i].value)
            return false;
    }
    return true;
}

static inline bool witnesses_hold(const struct jvm_ownership *ownership)
{
    return all_witnesses_hold(ownership->witnesses,
                              sizeof ownership->witnesses / sizeof *ownership->witnesses);
}

/* What ownership.thread holds. A virtual thread keeps its key when it changes its carrier. */
static inline uintptr_t owner_key(const struct jvm_thread *thread)
{
    return thread->virtual.serial ? (uintptr_t)thread->virtual.serial << 1 | 1 : thread->id;
}
