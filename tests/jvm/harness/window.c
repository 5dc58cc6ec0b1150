#include "tests/jvm/harness/window.h"

#include "tests/jvm/harness/attach.h"
#include "tests/jvm/harness/stalls.h"

struct tick_counts {
    int64_t all;
    int64_t late;
};

/* Each test has a process of its own, and one window at a time. */
static struct stall_probe *probe;
static struct tick_counts ticks_before;

static struct tick_counts count_ticks(struct jvm *jvm)
{
    const char *status = attach(jvm, "status");
    return (struct tick_counts){.all = number_after(status, "\nticks: "),
                                .late = number_after(status, "\nlate ticks: ")};
}

void window_begin(struct jvm *jvm)
{
    ticks_before = count_ticks(jvm);
    probe = stall_probe_start();
    jvm_call(jvm, "Window.begin");
}

struct folded *window_end(struct jvm *jvm)
{
    ck_assert_msg(probe, "window_end needs window_begin");
    jvm_call(jvm, "Window.end");
    double stalled_percent = stall_probe_stop(probe);
    probe = NULL;
    struct tick_counts ticks = count_ticks(jvm);
    attach(jvm, "stop");

    struct folded *profile = folded_read("window.collapsed", 2);
    profile->stalled_percent = stalled_percent;
    profile->late_percent =
        100 * (double)(ticks.late - ticks_before.late) / (double)(ticks.all - ticks_before.all);
    if (profile->stalled_percent > 0 || profile->late_percent >= 5)
        printf("  the machine stalled for %.1f%% of a window, and %.1f%% of the ticks were late\n",
               profile->stalled_percent, profile->late_percent);
    return profile;
}

struct folded *window_run(struct jvm *jvm, int length_ms)
{
    window_begin(jvm);
    let_time_pass(length_ms * NS_PER_MS * test_env.scale);
    return window_end(jvm);
}
