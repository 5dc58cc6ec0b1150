/* Implements jvm_witness_holds and jvm_request_witnesses_hold. */
#include "jvmti/hotspot/witness.h"

bool jvm_witness_holds(const struct jvm_witness *witness)
{
    return all_witnesses_hold(witness, 1);
}

bool jvm_request_witnesses_hold(const struct jvm_request_witnesses *witnesses)
{
    return witnesses->count == 0 ||
           (all_witnesses_hold(witnesses->fields, witnesses->count) && no_gc_since(witnesses->gc_count));
}
