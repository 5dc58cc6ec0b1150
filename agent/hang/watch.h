/* Watches the busy threads in the filters for hangs: deadlocks and stuck threads. A few times a second it
 * looks at those that have stayed in one wait, and follows their locks to threads in or outside the filters.
 * It only reads, and signals no thread. The sampler lock protects it. */
#pragma once

#include "agent/hang/report.h"
#include "agent/platform/sampler.h"
#include "agent/vthread/watched.h"

struct hang_watch;

struct hang_watch_config {
    struct tick_schedule schedule;
    bool follows_owners; /* without that, there are no deadlocks, and no waiter for an owner is stuck */
    struct stack_table *stacks;
    struct label_texts *texts;
    struct thread_set *threads;
    struct sampler *sampler;
};

/* All that the config points to must outlive it. NULL if memory is short. */
struct hang_watch *hang_watch_new(const struct hang_watch_config *config);
void hang_watch_free(struct hang_watch *watch); /* accepts NULL */

/* Makes it check these virtual threads too. They must outlive its last look and report. */
void hang_watch_set_virtual(struct hang_watch *watch, struct watched_threads *threads);

/* Tells of a lock that a virtual thread in these filters waits for. The next look follows it. */
void hang_watch_add_lock(struct hang_watch *watch, const struct jvm_lock *lock, filter_bits matches);

/* Call it after each pass. Returns whether it has looked, and has something to report. */
bool hang_watch_look(struct hang_watch *watch);

/* Reports the hangs that are there now. A profile extends those that it has already. */
void hang_watch_report(const struct hang_watch *watch, const struct hang_report *report);

void hang_watch_remap(struct hang_watch *watch, struct compaction *compaction);
