#include "tests/jvm/harness/window.h"

#include "tests/jvm/harness/attach.h"
#include "tests/jvm/harness/stalls.h"

struct folded *window_run(struct jvm *jvm, int length_ms)
{
    jvm_call(jvm, "Window.begin");
    int64_t start_ns = monotonic_ns();
    int64_t stalled_ns = stalled_ns_during(length_ms * NS_PER_MS * test_env.scale);
    double stalled_percent = 100 * (double)stalled_ns / (double)(monotonic_ns() - start_ns);
    if (stalled_ns > 0)
        printf("  the machine stalled for %.1f%% of a window\n", stalled_percent);
    struct folded *profile = window_end(jvm);
    profile->stalled_percent = stalled_percent;
    return profile;
}

struct folded *window_end(struct jvm *jvm)
{
    jvm_call(jvm, "Window.end");
    attach(jvm, "stop");
    return folded_read("window.collapsed", 2);
}
