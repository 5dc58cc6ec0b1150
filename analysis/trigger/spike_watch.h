/* Adds each window's series to a history, and reports their spikes. */
#pragma once

#include "analysis/pool/pool_usage.h"
#include "analysis/trigger/level_history.h"
#include "analysis/trigger/symptom.h"

/* Give it every window in turn. usages are the window's. False if memory is short; the history then lacks the
 * window. */
bool spike_watch_check(struct level_history *history, const struct window_check *check,
                       const struct pool_usages *usages);
