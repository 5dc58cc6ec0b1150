/* Finds the virtual thread that is joined. Thread.join waits for a CountDownLatch, which the thread refers to
 * but which does not lead back to it. */
#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/witness.h"
#include "jvmti/locks/owners.h"

static void ask_for_termination(struct census *census, const struct jvm_thread *thread, uintptr_t object)
{
    if (!thread->virtual.serial)
        return;
    uintptr_t latch = object_follow(object_follow(object, "termination"), "sync");
    struct jvm_witness count = witness_of_int(object_field_address(latch, "state", 'I'));
    if (count.value > 0)
        census_add(census, &(struct claim){
                               .lock = latch, .object = latch, .weight = 1, .ownership.witnesses = {count}});
}

static struct census census_of_joined_threads;
const struct census_kind joined_virtual_threads = {.census = &census_of_joined_threads,
                                                   .ask = ask_for_termination,
                                                   .trusts_witnesses = true,
                                                   .asks_virtual = true,
                                                   .ignores_places = true};
