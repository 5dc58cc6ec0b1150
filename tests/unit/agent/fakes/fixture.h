/* A platform sampler on the fake JVM, in simulated time, with a tally of its batches. The tally tells threads
 * apart by the first letter of their names. Signals for all of them go to the test's own thread. */
#pragma once

#include "agent/platform/sampler.h"
#include "base/clock.h"
#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/support/suites.h"

#define FIXTURE_INTERVAL_NS (10 * NS_PER_MS)

enum { FIXTURE_IDLE_PLACE = 99 };

struct sampler_fixture {
    struct tick_schedule schedule;
    struct profile *profile; /* gets only the homes and the CPU times */
    struct stack_table *stacks;
    struct label_texts texts;
    struct peers peers;
    struct lock_owners *lock_owners;
    struct thread_set *owners; /* the names of locks' owners; those that begin with "in" match */
    struct request_tracker *requests;
    struct sampler *sampler;
    int64_t last_pass_ns;
    struct thread_change *changes;
    struct thread_change **changes_end;
};

extern struct sampler_fixture fixture;

/* Stops the test's clocks, or a slow machine would use up the sampler's budgets of time. Simulated time lies
 * ahead of them, so that no sample seems to have come after a change. */
void fixture_open(void);
void fixture_open_at(int64_t start_ns); /* leaves the clocks as they are */

/* As fixture_open, with these values of context=. Batches and requests go to sink, and not to the tally. */
void fixture_open_with(char *const *contexts, size_t context_count, const struct batch_sink *sink);
void fixture_close(void);

/* These two queue a change for the next pass. With a NULL name, the thread ends. */
void fixture_name(int thread, const char *name, int64_t time_ns);
void fixture_filter_out(int thread, int64_t time_ns); /* by a rename */

void fixture_pass(int64_t now_ns);
void fixture_passes(int count); /* each on time */
int64_t fixture_due_ns(void);

/* A thread's ticks so far, open batches included: at one place, without a stack, and in all. */
uint64_t fixture_ticks(char name, int place);
uint64_t fixture_no_stack_ticks(char name, enum no_stack_reason reason);
uint64_t fixture_total(char name);

/* The ticks for each set of labels, in the order of first appearance, as in
 * "a blocked on L1 held by out-1 io in m2: 5". */
const char *fixture_summary(void);
