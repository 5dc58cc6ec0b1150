/* Reports the requests that have taken longer than some time, whether or not they have ended. Periodic jobs
 * and endless tasks are no requests. */
#pragma once

#include "analysis/trigger/symptom.h"

struct slow_watch {
    int64_t min_ns;
    struct intern_table pools; /* those that have finished requests lately */
    bool has_server;           /* one of them has HTTP requests or traces, or many tasks */
};

struct slow_watch slow_watch_empty(int64_t min_ns);
void slow_watch_clear(struct slow_watch *watch);

/* Give it every window in turn. False if memory is short. */
bool slow_watch_check(struct slow_watch *watch, const struct window_check *check);
