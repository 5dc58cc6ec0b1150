/* The fake JVM has the walker and every feature, so the sampler must ask it for no snapshot. */
#include <stdlib.h>

#include "jvmti/jvm.h"

unsigned jvm_missing_features(void)
{
    return 0;
}

const char *jvm_why_missing(enum jvm_feature feature)
{
    (void)feature;
    abort();
}

const char *jvm_fallback_cause(void)
{
    abort();
}

struct jvm_snapshots *jvm_snapshots_open(const struct jvm_thread *of, uint32_t max_frames)
{
    (void)of, (void)max_frames;
    abort();
}

void jvm_snapshots_close(struct jvm_snapshots *snapshots)
{
    if (snapshots)
        abort();
}

void jvm_snapshots_request(void)
{
    abort();
}

void jvm_snapshots_charge(int64_t cpu_ns)
{
    (void)cpu_ns;
    abort();
}

enum jvm_walk_result jvm_snapshots_take(struct jvm_snapshots *snapshots, int64_t until_ns,
                                        struct jvm_stack *stack,
                                        int64_t *time_ns) // NOLINT(readability-non-const-parameter)
{
    (void)snapshots, (void)until_ns, (void)stack, (void)time_ns;
    abort();
}

enum jvm_activity jvm_snapshots_activity(const struct jvm_snapshots *snapshots)
{
    (void)snapshots;
    abort();
}

struct jvm_snapshot_totals jvm_snapshot_totals(void)
{
    return (struct jvm_snapshot_totals){0};
}
