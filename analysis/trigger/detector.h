/* Judges a recording's triggers, one window of a few seconds at a time. */
#pragma once

#include "analysis/trigger/symptom.h"

struct detector;

struct detector_config {
    const struct trigger *triggers;
    size_t trigger_count;
    const char *app;    /* as for profile_set_application; may be NULL */
    size_t limit_bytes; /* for what it remembers of earlier windows */
    void *context;
    void (*report)(void *context, const struct profile *window, const struct symptom *symptom);
};

/* Keeps no pointer but the last two. NULL, with err set, on failure. */
struct detector *detector_new(const struct detector_config *config, struct error *err);
void detector_free(struct detector *detector); /* accepts NULL */

/* Reports the symptoms of a window, which follows the one before it and is whole buckets of
 * trigger_bucket_ticks. False if memory was short, so that some may be missed. */
bool detector_check(struct detector *detector, const struct profile *window);
