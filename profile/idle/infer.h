/* Infers whether a wait that no rule knows is a wait for work. docs/idle.md explains the evidence. In doubt,
 * a wait is busy: a cause that is hidden does more harm than one row too many. */
#pragma once

#include "profile/idle/callers.h"
#include "profile/idle/waits.h"

enum idle_verdict {
    VERDICT_BUSY,
    VERDICT_IDLE_IN_FIRST_TASK, /* a task that may end, unless its executor's tasks never do */
    VERDICT_IDLE,
    VERDICT_IDLE_IF_INBOUND, /* a read, which is idle if a client is at the other end */
};

/* False if the verdict is VERDICT_BUSY whatever the bytecode says, so that it need not be read. */
bool idle_is_possible(const struct callers *callers, enum wait_kind kind);

enum idle_verdict idle_infer(const struct callers *callers, enum wait_kind kind);

/* Whether the wait is the first in a round of a task's own permanent loop. Such a task may be a service,
 * whose wait is not meant to end soon even if it cannot be shown to be idle. */
bool waits_in_endless_task(const struct callers *callers, enum wait_kind kind);
