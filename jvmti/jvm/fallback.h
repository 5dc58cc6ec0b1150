/* Gets stacks from a JVM whose frames we cannot read. Part of jvmti/jvm.h.
 *
 * The thread wallprof-stacks takes snapshots of stacks from the JVM, within a CPU budget. It goes over all
 * threads in rounds. The functions here only exchange data with that thread, and never call into the JVM. */
#pragma once

#include <stdint.h>

#include "jvmti/jvm/stacks.h"

/* Why jvm_can_walk_stacks is false, for example "the JVM does not export nmethod::_method". */
const char *jvm_fallback_cause(void);

/* The snapshots of one thread. The thread gets a snapshot in the next round, and after that in each round
 * before which it has run. */
struct jvm_snapshots;

/* NULL if memory is short. */
struct jvm_snapshots *jvm_snapshots_open(const struct jvm_thread *of, uint32_t max_frames);
void jvm_snapshots_close(struct jvm_snapshots *snapshots); /* accepts NULL */

/* Asks for a round, which starts as soon as the budget allows. */
void jvm_snapshots_request(void);

/* Counts a timer thread's CPU time against the budget, which leaves that much less for snapshots. */
void jvm_snapshots_charge(int64_t cpu_ns);

/* Copies a new snapshot to stack, which must hold max_frames, and its monotonic time to *time_ns. Each
 * snapshot is returned once. Returns JVM_RUNNING if no new one was taken by until_ns. Name the frames at
 * once, because their names are cached only for a few seconds. */
enum jvm_walk_result jvm_snapshots_take(struct jvm_snapshots *snapshots, int64_t until_ns,
                                        struct jvm_stack *stack, int64_t *time_ns);

/* The activity in the snapshot that was returned last, or JVM_VM_BLOCKED while a GC pause stops the thread.
 */
enum jvm_activity jvm_snapshots_activity(const struct jvm_snapshots *snapshots);

/* The work of wallprof-stacks since the agent was loaded. */
struct jvm_snapshot_totals {
    /* The sum of the squares of the times between rounds, in square nanoseconds. Divided by the time that has
     * passed, it is the length of the gap in which an average moment lies. */
    double squared_gaps;
    int64_t cpu_ns;
};

struct jvm_snapshot_totals jvm_snapshot_totals(void);
