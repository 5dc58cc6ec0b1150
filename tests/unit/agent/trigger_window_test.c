/* The windows that triggers judge: each tick is in exactly one, however late they are taken and whichever
 * allocation fails. ASan finds what a failure leaks. */
#include "agent/recording/trigger_window.h"

#include "agent/engine/registry.h"
#include "agent/recording/recording.h"
#include "analysis/trigger/detector.h"
#include "tests/unit/agent/fakes/fake_clock.h"
#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

#define OPTIONS "interval=250ms,trigger=spike,trigger=saturated,trigger=slower-than:1s,virtual=off"

enum { THREADS = 6 };

static struct recording *recording;
static struct detector *detector;
static int64_t next_window_ns, judged_ns;

static void ignore_symptom(void *context, const struct profile *window, const struct symptom *symptom)
{
    (void)context;
    (void)window;
    (void)symptom;
}

static void begin(void)
{
    fake_clock_begin();
    for (int thread = 2; thread <= 2 * THREADS; thread += 2) { /* Java's threads have even ids */
        fake_threads[thread].activity = JVM_IN_NATIVE;
        fake_move(thread, 1);
        fake_name(thread, "web-1");
    }
    struct options options;
    ck_assert(options_parse(&options, OPTIONS, &(struct error){0}));
    struct detector_config config = {
        .triggers = options.triggers, .trigger_count = options.trigger_count, .report = ignore_symptom};
    detector = detector_new(&config, &(struct error){0});
    recording = recording_start(&options, &(struct error){0});
    ck_assert(detector && recording);
    next_window_ns = 0;
    judged_ns = 0;
}

static void end(void)
{
    recording_free(recording);
    engine_registry_sweep();
    detector_free(detector);
    fake_clock_end();
}

static void pass_seconds(int seconds)
{
    for (int i = 0; i < 4 * seconds; i++)
        fake_clock_advance(250 * NS_PER_MS);
}

static void judge_windows(void)
{
    for (struct profile *window; (window = recording_take_window(recording)); profile_free(window)) {
        struct profile_times times = profile_times(window);
        /* ck_assert allocates even if it holds. */
        if (next_window_ns != 0 && times.start_unix_ns != next_window_ns)
            ck_abort_msg("a window does not follow the one before");
        if (profile_totals(window).ticks != THREADS * duration_in_ticks(&times))
            ck_abort_msg("a window has %lu ticks", profile_totals(window).ticks);
        next_window_ns = times.start_unix_ns + times.duration_ns;
        judged_ns += times.duration_ns;
        detector_check(detector, window);
    }
}

START_TEST(windows_leave_no_gap_when_they_are_taken_late)
{
    const int gaps_s[] = {1, 2, 2, 301, 1, 9, 1, 2};
    for (int i = 0; i < COUNT_OF(gaps_s); i++) {
        pass_seconds(gaps_s[i]);
        judge_windows();
    }
    ck_assert_int_eq(judged_ns, 318 * NS_PER_S);
}
END_TEST

START_TEST(a_failed_allocation_loses_no_window)
{
    pass_seconds(1);
    long successes = 0;
    for (bool has_failed = true; has_failed; successes++) {
        pass_seconds(2);
        fail_allocation_after(successes);
        judge_windows();
        has_failed = allocation_failed();
        judge_windows();
    }
    ck_assert_int_gt(successes, 20);
    ck_assert_int_eq(judged_ns, successes * 2 * NS_PER_S);
}
END_TEST

static Suite *trigger_window_suite(void)
{
    TCase *tests = tcase_create("windows");
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, windows_leave_no_gap_when_they_are_taken_late);
    tcase_add_test(tests, a_failed_allocation_loses_no_window);
    Suite *suite = suite_create("trigger_window");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(trigger_window_suite);
}
