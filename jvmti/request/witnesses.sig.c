/* Implements jvm_request_witnesses_hold. */
#include <stdatomic.h>

#include "jvmti/hotspot/witness.h"

bool jvm_request_witnesses_hold(const struct jvm_request_witnesses *witnesses)
{
    atomic_thread_fence(memory_order_acquire); /* the labels are read before the witnesses */
    return witnesses->count == 0 ||
           (all_witnesses_hold(witnesses->fields, witnesses->count) && no_gc_since(witnesses->gc_count));
}
