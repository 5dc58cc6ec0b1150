#include "jvmti/locks/thread_slots.h"

#include "base/clock.h"
#include "base/hash.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/thread_list.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/locks/scopes.h"
#include "jvmti/vthread/containers.h"

enum {
    MAX_PLATFORM_THREADS = 1 << 15,
    MAX_SETS = 1024,
    MAX_BINS = 1 << 22, /* of one set */
    MAX_BIN_NODES = 16,
    MAX_SCOPE_BINS = 1024,
    MAX_SUBTASKS = 1024, /* in one slot */
    MAX_NESTING = 4,
};

static uintptr_t platform_ids[MAX_PLATFORM_THREADS];
static uint32_t platform_count;

static struct thread_bins {
    struct references bins;
    uint32_t first_slot; /* counted from the first set's */
} sets[MAX_SETS];
static uint32_t set_count, bin_count;
static uint32_t sets_gc_count;

uint32_t random_below(uint32_t limit)
{
    static uint64_t draws;
    return limit ? (uint32_t)(random_at((uint64_t)monotonic_ns(), draws++) % limit) : 0;
}

static bool list_platform_thread(uintptr_t id, const void *unused)
{
    (void)unused;
    platform_ids[platform_count++] = id;
    return platform_count == MAX_PLATFORM_THREADS;
}

/* The table of a ConcurrentHashMap's key set. */
static struct references bins_of(uintptr_t set, uint32_t max_count)
{
    return references_of(object_follow(object_follow(set, "map"), "table"), max_count);
}

static void add_set(uintptr_t set)
{
    struct references bins = bins_of(set, MAX_BINS);
    if (bins.count == 0 || set_count == MAX_SETS || bin_count > INT32_MAX / 2)
        return;
    sets[set_count++] = (struct thread_bins){.bins = bins, .first_slot = bin_count};
    bin_count += bins.count;
}

/* containers.c describes the containers. */
static void list_sets(void)
{
    set_count = bin_count = 0;
    sets_gc_count = gc_count();
    if (!vthreads_enabled)
        return;
    add_set(containers_root_set());
    struct references bins = bins_of(containers_registry(), 8 * MAX_SETS);
    for (uint32_t i = 0; i < bins.count; i++) {
        uintptr_t node = reference_at(references_address(bins, i));
        for (int j = 0; node > OOP_NEEDS_BARRIER && j < MAX_BIN_NODES; j++) {
            uintptr_t container = object_follow(object_follow(node, "key"), "referent");
            uintptr_t set = object_follow(container, "virtualThreads");
            add_set(set ? set : object_follow(container, "threads"));
            node = object_follow(node, "next");
        }
    }
}

static bool are_coprime(uint32_t a, uint32_t b)
{
    while (b != 0) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a == 1;
}

struct slot_round slot_round_begin(bool has_virtual)
{
    static uint64_t rounds;
    struct slot_round round = {.serial = ++rounds, .has_virtual = has_virtual};
    platform_count = 0;
    thread_list_find(list_platform_thread, NULL);
    slot_round_resume(&round);
    round.count = round.left = platform_count + (has_virtual ? bin_count : 0);
    if (round.count == 0)
        return round;
    round.slot = random_below(round.count);
    do {
        round.stride = 1 + random_below(round.count);
    } while (!are_coprime(round.stride, round.count));
    return round;
}

void slot_round_resume(const struct slot_round *round)
{
    if (round->has_virtual)
        list_sets();
}

struct slot_round slot_round_probes(const struct slot_round *round, uint32_t visits)
{
    struct slot_round probes = *round;
    probes.left = round->count > 0 ? visits : 0;
    probes.seed = UINT64_C(1) + random_below(UINT32_MAX);
    return probes;
}

static uint32_t slot_after(const struct slot_round *round, uint32_t steps)
{
    if (round->seed)
        return (uint32_t)((random_at(round->seed, round->left - steps) >> 32) * round->count >> 32);
    return (uint32_t)((round->slot + (uint64_t)steps * round->stride) % round->count);
}

uint32_t slot_round_next(struct slot_round *round)
{
    enum { AHEAD = 8 }; /* to read a blocked thread's place is mostly to wait for memory */
    uint32_t later = slot_after(round, AHEAD);
    if (later < platform_count) {
        __builtin_prefetch((const void *)(platform_ids[later] + layout.thread.anchor));
        __builtin_prefetch((const void *)(platform_ids[later] + layout.thread.stack_base));
    }
    round->slot = slot_after(round, 1);
    round->left--;
    return round->slot;
}

struct slot_visit {
    slot_visitor *visit;
    void *context;
    int nesting;
    int threads;
};

static void visit_bin(struct slot_visit *visit, uintptr_t address);

// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING deep at most
static void visit_subtasks(struct slot_visit *visit, uintptr_t thread)
{
    if (visit->nesting == MAX_NESTING)
        return;
    visit->nesting++;
    uintptr_t scope = innermost_scope(thread);
    for (int i = 0; scope > OOP_NEEDS_BARRIER && i < MAX_NESTING; i++) {
        struct references bins = bins_of(scope_subtasks(scope), MAX_SCOPE_BINS);
        for (uint32_t bin = 0; bin < bins.count && visit->threads < MAX_SUBTASKS; bin++)
            visit_bin(visit, references_address(bins, bin));
        scope = object_follow(scope, "previous");
    }
    visit->nesting--;
}

/* Leaves out platform threads, which a set may hold too. */
// NOLINTNEXTLINE(misc-no-recursion)
static void visit_bin(struct slot_visit *visit, uintptr_t address)
{
    uintptr_t node = reference_at(address);
    for (int i = 0; node > OOP_NEEDS_BARRIER && i < MAX_BIN_NODES; i++, node = object_follow(node, "next")) {
        struct jvm_thread thread;
        if (vthread_identify(object_follow(node, "key"), sets_gc_count, &thread) != JVM_FOUND)
            continue;
        visit->threads++;
        visit->visit(visit->context, &thread);
        visit_subtasks(visit, thread.virtual.object);
    }
}

/* The address of a bin, or 0 if the sets have shrunk. */
static uintptr_t find_bin(uint32_t index)
{
    if (index >= bin_count)
        return 0;
    uint32_t low = 0;
    for (uint32_t high = set_count; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        if (sets[middle].first_slot <= index)
            low = middle;
        else
            high = middle;
    }
    return references_address(sets[low].bins, index - sets[low].first_slot);
}

void slot_visit(const struct slot_round *round, uint32_t slot, slot_visitor *visit, void *context)
{
    struct slot_visit state = {.visit = visit, .context = context};
    bool has_virtual = round->has_virtual && vthreads_enabled;
    if (slot >= platform_count) {
        if (has_virtual)
            visit_bin(&state, find_bin(slot - platform_count));
        return;
    }
    visit(context, &(struct jvm_thread){.id = platform_ids[slot]});
    if (has_virtual)
        visit_subtasks(&state, heap_thread_object(platform_ids[slot]));
}
