/* Keeps the claims of census.h, and asks threads for them. */
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/witness.h"
#include "jvmti/locks/census_internal.h"

/* The claims of the thread that is being asked are the last. */
bool census_has(const struct census *census, const struct claim *claim)
{
    for (size_t i = census->claim_count; i-- > 0;) {
        const struct claim *other = &census->claims[i];
        if (other->ownership.thread != owner_key(census->asked))
            return false;
        if (other->lock == claim->lock && other->object == claim->object)
            return true;
    }
    return false;
}

void census_add(struct census *census, const struct claim *claim)
{
    if (claim->lock <= OOP_NEEDS_BARRIER || census->claim_count == MAX_CLAIMS || census_has(census, claim))
        return;
    struct claim *added = &census->claims[census->claim_count++];
    *added = *claim;
    added->ownership.thread = owner_key(census->asked);
    added->made_ns = monotonic_ns();
    added->virtual_object = census->asked->virtual.object;
}

/* Keeps the order of the others. */
static void drop_claims_of(struct census *census, uintptr_t key)
{
    size_t kept = 0;
    for (size_t i = 0; i < census->claim_count; i++) {
        if (census->claims[i].ownership.thread == key)
            continue;
        if (kept != i)
            census->claims[kept] = census->claims[i];
        kept++;
    }
    census->claim_count = kept;
}

/* The Thread object, or 0 if the thread has ended or is a carrier. A carrier's stack has the frames of a
 * virtual thread, or what is left of them. */
static uintptr_t object_of_platform_thread(uintptr_t id)
{
    uintptr_t object = heap_thread_object(id);
    if (object <= OOP_NEEDS_BARRIER || safe_read_word(object + heap.thread_in_object) != id)
        return 0;
    struct jvm_virtual mounted;
    if (vthreads_enabled && vthread_mounted_on(id, &mounted) == JVM_FOUND)
        return 0;
    return object_is_a(object, "jdk/internal/misc/CarrierThread") ? 0 : object;
}

static bool has_left_carrier(const struct jvm_thread *thread)
{
    if (!thread->virtual.serial || !thread->id)
        return false;
    struct jvm_virtual mounted;
    return vthread_mounted_on(thread->id, &mounted) != JVM_FOUND || mounted.serial != thread->virtual.serial;
}

/* Returns the number of the thread's claims. */
static size_t ask_thread(const struct census_kind *kind, const struct jvm_thread *thread)
{
    struct census *census = kind->census;
    drop_claims_of(census, owner_key(thread));
    uintptr_t object = thread->virtual.serial ? thread->virtual.object
                                              : object_of_platform_thread(thread->id);
    if (!object || has_left_carrier(thread))
        return 0;
    size_t count = census->claim_count;
    census->asked = thread;
    kind->ask(census, thread, object);
    census->asked = NULL;
    if (has_left_carrier(thread))
        census->claim_count = count;
    if (census->claim_count > count)
        census->claimed_ns = monotonic_ns();
    return census->claim_count - count;
}

struct slot_question {
    const struct census_kind *kind;
    const struct slot_round *round;
    size_t claims;
};

static void ask_if_worth_it(void *context, const struct jvm_thread *thread)
{
    struct slot_question *question = context;
    struct census *census = question->kind->census;
    struct thread_place place = question->kind->ignores_places ? (struct thread_place){0} : place_of(thread);
    if (!is_worth_asking(&census->places, thread, place, question->round))
        return;
    census->asked_threads++;
    size_t claims = ask_thread(question->kind, thread);
    if (claims > 0 && place.is_known)
        owner_places_add(&census->places, thread, place, census->claimed_ns);
    question->claims += claims;
}

size_t census_ask_slot(const struct census_kind *kind, const struct slot_round *round, uint32_t slot)
{
    struct slot_question question = {.kind = kind, .round = round};
    kind->census->asked_threads = 0;
    slot_visit(round, slot, ask_if_worth_it, &question);
    /* A thread that was met twice has replaced its claims. */
    return question.claims < kind->census->claim_count ? question.claims : kind->census->claim_count;
}

bool census_is_late(const struct census *census, const struct slot_round *round, int64_t deadline_ns)
{
    enum { QUICK_SLOTS = 64 };
    return (census->asked_threads > 0 || round->left % QUICK_SLOTS == 0) && monotonic_ns() > deadline_ns;
}

void census_renew(struct census *census, uint32_t gcs)
{
    if (census->gc_count == gcs)
        return;
    census->gc_count = gcs;
    census->claim_count = 0;
    census->round.left = 0;
    census->whole_began_ns = 0;
    census->slice_pass = 0;
}

struct slot_round census_begin_round(const struct census_kind *kind)
{
    struct census *census = kind->census;
    for (size_t i = census->claim_count; i-- > 0;)
        if (!witnesses_hold(&census->claims[i].ownership))
            census->claims[i] = census->claims[--census->claim_count];
    owner_places_forget_before(&census->places, monotonic_ns() - CLAIM_MEMORY_NS);
    census->serial++;
    return slot_round_begin(kind->asks_virtual);
}

void census_ask_slice(const struct census_kind *kind, struct slot_round *round, int64_t slice_ns)
{
    int64_t deadline_ns = monotonic_ns() + slice_ns;
    while (round->left > 0) {
        census_ask_slot(kind, round, slot_round_next(round));
        if (census_is_late(kind->census, round, deadline_ns))
            return;
    }
}

bool census_ask_all(const struct census_kind *kind)
{
    census_renew(kind->census, gc_count());
    struct slot_round round = census_begin_round(kind);
    census_ask_slice(kind, &round, CENSUS_SLICE_NS);
    return round.left == 0;
}

struct tally census_tally(struct census *census, const struct jvm_lock *lock)
{
    census_renew(census, lock->gc_count);
    struct tally tally = {0};
    for (size_t i = census->claim_count; i-- > 0;) {
        const struct claim *claim = &census->claims[i];
        if (claim->lock != lock->address)
            continue;
        if (!witnesses_hold(&claim->ownership)) {
            census->claims[i] = census->claims[--census->claim_count];
            continue;
        }
        tally.held += claim->weight;
        tally.made_ns = claim->made_ns;
        if (claim->ownership.total > tally.total)
            tally.total = claim->ownership.total;
    }
    return tally;
}

bool census_knows(const struct census_kind *kind, const struct jvm_lock *lock)
{
    return census_tally(kind->census, lock).held > 0;
}

bool census_is_disputed(const struct census *census, const struct claim *claim)
{
    for (size_t i = 0; i < census->claim_count; i++) {
        const struct claim *other = &census->claims[i];
        if (other->lock == claim->lock && other->object == claim->object &&
            other->ownership.thread != claim->ownership.thread && witnesses_hold(&other->ownership))
            return true;
    }
    return false;
}

static enum jvm_lookup_result identify(const struct claim *claim, uint32_t gcs, struct jvm_thread *thread)
{
    if (claim->virtual_object)
        return vthreads_enabled ? vthread_identify(claim->virtual_object, gcs, thread) : JVM_NONE;
    *thread =
        (struct jvm_thread){.id = claim->ownership.thread, .tid = java_thread_tid(claim->ownership.thread)};
    return thread->tid > 0 ? JVM_FOUND : JVM_NONE;
}

/* The current claim of the same thread to the same object, or NULL if there is none or another thread has
 * one. */
static const struct claim *confirm(const struct census_kind *kind, struct claim earlier)
{
    struct census *census = kind->census;
    struct jvm_thread thread;
    if (identify(&earlier, census->gc_count, &thread) != JVM_FOUND) {
        drop_claims_of(census, earlier.ownership.thread);
        return NULL;
    }
    size_t count = ask_thread(kind, &thread);
    for (size_t i = census->claim_count - count; i < census->claim_count; i++) {
        const struct claim *claim = &census->claims[i];
        if (claim->lock == earlier.lock && claim->object == earlier.object)
            return census_is_disputed(census, claim) ? NULL : claim;
    }
    return NULL;
}

const struct claim *census_draw(const struct census_kind *kind, const struct jvm_lock *lock, uint32_t held)
{
    uint32_t position = random_below(held);
    for (size_t i = 0; i < kind->census->claim_count; i++) {
        const struct claim *claim = &kind->census->claims[i];
        if (claim->lock != lock->address)
            continue;
        /* If Shenandoah has moved an object, the witnesses in its old copy hold for ever. */
        if (position < claim->weight)
            return kind->trusts_witnesses && !heap.forwards ? claim : confirm(kind, *claim);
        position -= claim->weight;
    }
    return NULL;
}

enum jvm_lookup_result census_result(const struct claim *claim, struct jvm_lock *lock,
                                     struct jvm_thread *owner)
{
    if (!no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    if (!claim)
        return JVM_NONE;
    lock->ownership = claim->ownership;
    return identify(claim, lock->gc_count, owner);
}
