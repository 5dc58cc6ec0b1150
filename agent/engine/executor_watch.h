/* Reads the executors of an engine's threads, since stacks do not show the tasks that wait in a queue.
 *
 * A round reads the length of each queue. Rounds come about once an interval, at random moments. About ten
 * times a second a round is whole: it also finds the executors of new threads, counts the tasks, and adds
 * what was read to the engine's aggregators. Both kinds come less often if they would take over 1% of a core,
 * or exceed wait_budget.h.
 *
 * Call these with the control lock, and without the sampler lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct engine;
struct executor_watch;

/* Runs read(context), which calls into the JVM. */
typedef void jvm_caller(void (*read)(void *context), void *context);

/* Keeps the pointer to engine. NULL if memory is short. */
struct executor_watch *executor_watch_new(struct engine *engine);
void executor_watch_free(struct executor_watch *watch); /* calls into the JVM; accepts NULL */

/* Makes a round if one is due. With must_report it makes a whole round anyway, as for a profile that is about
 * to be written. Returns when the next round is due, or INT64_MAX while there is no executor. */
int64_t executor_watch_poll(struct executor_watch *watch, bool must_report, jvm_caller *call_jvm);

/* As jvm_executors_unreadable. The sampler lock may be held. */
const char *executor_watch_unreadable(const struct executor_watch *watch);
