/* Reports the pools that have been saturated in every window for some time. */
#pragma once

#include "analysis/pool/pool_usage.h"
#include "analysis/trigger/symptom.h"

struct saturation_watch {
    int64_t min_ns;
    struct intern_table pools; /* those that were at work in the latest window */
};

struct saturation_watch saturation_watch_empty(int64_t min_ns);
void saturation_watch_clear(struct saturation_watch *watch);

/* Give it every window in turn. usages are the window's. False if memory is short. */
bool saturation_watch_check(struct saturation_watch *watch, const struct window_check *check,
                            const struct pool_usages *usages);
