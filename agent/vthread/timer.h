/* The thread that surveys virtual threads on time. Unlike the ticker it calls into the JVM, and so stands
 * still in a collector's pause, as virtual threads do. It exists only once the application uses them. All but
 * the first accept NULL. */
#pragma once

#include "agent/platform/sampler.h"
#include "agent/vthread/sampler.h"

struct surveyor;

/* Uses the setup's stacks and sink only in its turn (turn.h). NULL, with err set, if memory is short. */
struct surveyor *surveyor_new(const struct sampler_setup *setup, struct thread_set *threads,
                              struct error *err);

/* Ends the thread, and waits for that only briefly. */
void surveyor_stop(struct surveyor *surveyor);

/* Calls into the JVM. */
void surveyor_free(struct surveyor *surveyor);

/* Counts the virtual threads, if there are any, for the filters as they are now. Calls into the JVM. */
void surveyor_count(struct surveyor *surveyor);

/* The rest are for whoever has the turn. */

/* The ticker's hook: starts the thread once there is work for it. */
void surveyor_after_pass(void *context);

/* Whether it could not begin. That is final, since a later pass would answer for all the ticks until then. */
bool surveyor_has_failed(const struct surveyor *surveyor);

/* Emits what it can. Returns the ticks before the first for which more may come. */
uint64_t surveyor_settle(struct surveyor *surveyor);

void surveyor_report(const struct surveyor *surveyor, const struct span_sink *sink);
void surveyor_move(struct surveyor *surveyor, struct stack_move *move);

struct survey_facts {
    bool began;
    bool sees_all;
    struct error failure; /* why it could not begin; empty if it has not tried */
    double heaviest;      /* as in struct survey */
    uint64_t done_ticks;  /* UINT64_MAX if no pass is to come */
    int64_t cpu_ns;
    struct holds_counts owners;
};

struct survey_facts surveyor_facts(const struct surveyor *surveyor);
