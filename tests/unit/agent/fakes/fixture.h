/* A sampler on the fake JVM, in simulated time, with a tally of its spans. Threads are named by one letter.
 * All of them are the test's own thread, as far as signals go. */
#pragma once

#include "agent/platform/sampler.h"
#include "base/clock.h"
#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/support/suites.h"

#define RIG_INTERVAL_NS (10 * NS_PER_MS)

enum { RIG_IDLE_PLACE = 99 };

struct rig {
    struct tick_schedule schedule;
    struct profile *profile;
    struct stack_table *stacks;
    struct thread_set *owners; /* the names of locks' owners; those that begin with "in" match */
    struct sampler *sampler;
    int64_t last_pass_ns;
    struct thread_change *changes;
    struct thread_change **changes_end;
};

extern struct rig rig;

/* Stops the test's clocks, or a slow machine would use up the sampler's budgets of time. Simulated time lies
 * ahead of them, so that no look seems to have come after a change. */
void rig_open(void);
void rig_open_at(int64_t start_ns); /* leaves the clocks as they are */
void rig_close(void);

/* For the next pass. NULL: the thread leaves. */
void rig_name(int thread, const char *name, int64_t time_ns);
void rig_away(int thread, int64_t time_ns); /* by a rename */

void rig_pass(int64_t now_ns);
void rig_passes(int count); /* each on time */
int64_t rig_due_ns(void);

/* Ticks so far, open spans included. */
uint64_t rig_ticks(char name, int place);
uint64_t rig_gap_ticks(char name, enum gap gap);
uint64_t rig_total(char name);

/* The ticks of each kind of span, in the order of their first: "a blocked on L1 held by out-1 io in m2: 5".
 */
const char *rig_story(void);
