/* Fails the Nth allocation, for every N, through the whole life of recordings that overlap, loop and keep.
 * Each profile must have every tick or say that it has not. ASan finds what a failure leaks. */
#include <stdlib.h>

#include "agent/engine/registry.h"
#include "agent/recording/recording.h"
#include "agent/recording/rotation.h"
#include "agent/recording/snapshot.h"
#include "base/clock.h"
#include "base/log.h"
#include "profile/model.h"
#include "tests/unit/agent/fakes/fake_clock.h"
#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

/* Java's threads have even ids. At each moment, three are "in" and one is "out". */
enum { RUNNER = 2, WAITER = 4, OWNER = 6, RELAY = 8, OTHER_RELAY = 10 };

#define STEP_NS (50 * NS_PER_MS)

static const struct {
    const char *options[2];
    uint64_t threads[2]; /* that match */
    int steps;
} scenarios[] = {
    {{"filter=^in,interval=50ms,threads", "filter=^out,interval=50ms,duration=200ms"}, {3, 1}, 8},
    {{"filter=^in,interval=50ms,loop=200ms,file=%n.pprof", "interval=25ms,depth=8"}, {3, 4}, 6},
    {{"filter=^in,interval=50ms,keep=400ms", "interval=50ms,loop=100ms,keep=500ms,file=%n.pprof"},
     {3, 4},
     16},
};

struct recorder {
    struct recording *recording;
    uint64_t threads;
    int64_t next_period_ns; /* where it must begin; 0 before the first */
    int profiles;
};

static long successes; /* before the failure */
static struct error err;

static bool has_comment(const struct profile *profile, const char *part)
{
    for (size_t i = 0; i < profile->comment_count; i++)
        if (strstr(profile->comments[i].text, part))
            return true;
    return false;
}

static void check_ticks(struct recorder *recorder, const struct profile *profile)
{
    struct profile_times times = profile_times(profile);
    uint64_t due = recorder->threads * (uint64_t)(times.duration_ns / times.interval_ns);
    uint64_t ticks = profile_totals(profile).ticks;
    if (ticks > due || (ticks < due && !has_comment(profile, PROFILE_NOTE "memory ")))
        ck_abort_msg("after %ld allocations: %lu ticks of %lu, and no note", successes, ticks, due);
    recorder->profiles++;
}

static void take_period(void *context, struct profile *period, uint64_t number)
{
    struct recorder *recorder = context;
    struct profile_times times = profile_times(period);
    if (number > 0 && times.start_unix_ns != recorder->next_period_ns)
        ck_abort_msg("after %ld allocations: period %lu does not follow the one before", successes, number);
    recorder->next_period_ns = times.start_unix_ns + times.duration_ns;
    check_ticks(recorder, period);
}

static void expect_out_of_memory(void)
{
    if (!strstr(err.message, "memory"))
        ck_abort_msg("after %ld allocations: %s", successes, err.message);
}

static void start(struct recorder *recorder, const char *text)
{
    struct options options;
    if (!options_parse(&options, text, &err) || !(recorder->recording = recording_start(&options, &err)))
        expect_out_of_memory();
    options_clear(&options);
}

static void dump(struct recorder *recorder, int64_t last_ns)
{
    struct recording_stats stats;
    if (!recorder->recording)
        return;
    struct profile *profile = recording_snapshot(recorder->recording, last_ns, &stats, &err);
    if (profile)
        check_ticks(recorder, profile);
    else
        expect_out_of_memory();
    profile_free(profile);
}

static void poll_recording(struct recorder *recorder)
{
    if (recorder->recording)
        recording_poll(recorder->recording, &(struct period_sink){recorder, take_period});
}

static void stop(struct recorder *recorder)
{
    if (recorder->recording)
        recording_finish(recorder->recording);
    poll_recording(recorder);
    dump(recorder, WHOLE_RECORDING);
    recording_free(recorder->recording);
    recorder->recording = NULL;
    engine_registry_sweep();
}

static void set_up_threads(void)
{
    memset(fake_threads, 0, (OTHER_RELAY + 1) * sizeof *fake_threads);
    fake_threads[RUNNER].in_java = true;
    fake_threads[WAITER].activity = JVM_MONITOR_ENTER;
    fake_threads[WAITER].lock = 1;
    fake_threads[OWNER].activity = JVM_IN_NATIVE;
    fake_locks[1].owner = OWNER;
    fake_cpu_times = (struct jvm_cpu_times){0};
    fake_name(RUNNER, "in-runner-1");
    fake_name(WAITER, "in-waiter-1");
    fake_name(OWNER, "out-owner-1");
    fake_name(RELAY, "in-relay-1");
    fake_name(OTHER_RELAY, NULL);
}

/* One thread can take over from another without a reason only with the fake clock. */
static void move_threads(int step, bool has_fake_clock)
{
    fake_move(RUNNER, step % 3);
    fake_move(OWNER, 10 + step / 4);
    if (has_fake_clock)
        fake_cpu_times.ran_ns += STEP_NS;
    if (step == 2 || step == 5)
        fake_name(WAITER, step == 2 ? "in-task" : "in-waiter-1");
    if (has_fake_clock && (step == 4 || step == 10)) {
        fake_name(step == 4 ? RELAY : OTHER_RELAY, NULL);
        fake_name(step == 4 ? OTHER_RELAY : RELAY, "in-relay-2");
    }
}

/* Returns how many profiles were checked. */
static int run_scenario(int number, bool has_fake_clock)
{
    struct recorder recorders[] = {{.threads = scenarios[number].threads[0]},
                                   {.threads = scenarios[number].threads[1]}};
    start(&recorders[0], scenarios[number].options[0]);
    int steps = scenarios[number].steps;
    for (int step = 0; step < steps; step++) {
        move_threads(step, has_fake_clock);
        if (step == 1)
            start(&recorders[1], scenarios[number].options[1]);
        if (has_fake_clock)
            fake_clock_advance(STEP_NS);
        else
            sleep_ns(STEP_NS);
        poll_recording(&recorders[0]);
        poll_recording(&recorders[1]);
        if (step == steps / 2)
            dump(&recorders[0], 4 * STEP_NS);
        if (step == steps - 2)
            stop(&recorders[1]);
    }
    stop(&recorders[0]);
    return recorders[0].profiles + recorders[1].profiles;
}

/* Fails one allocation at each N, and 25 in a row at every eighth N. */
START_TEST(no_tick_is_lost_without_a_note)
{
    ck_assert(log_open("log", &err));
    bool ran_out = true;
    for (successes = 0; ran_out; successes += _i % 2 ? 8 * SWEEP_STRIDE : SWEEP_STRIDE) {
        fake_clock_begin();
        set_up_threads();
        fail_allocations_after(successes, _i % 2 ? 25 : 1);
        int profiles = run_scenario(_i / 2, true);
        ran_out = allocation_failed();
        fake_clock_end();
        if (engine_registry_sweep() || (!ran_out && profiles < 3))
            ck_abort_msg("after %ld allocations: an engine is left, or profiles are missing", successes);
    }
    ck_assert_int_gt(successes, 100);
    log_open(NULL, &err);
}
END_TEST

/* With real timer threads, for TSan to check. */
START_TEST(every_tick_is_there_in_real_time)
{
    set_up_threads();
    fake_threads[RUNNER].in_java = false; /* or a signal would cut each step short */
    ck_assert_int_ge(run_scenario(_i, false), 3);
}
END_TEST

START_TEST(a_sampler_that_is_mostly_late_says_so)
{
    struct recorder recorder = {0};
    struct recording_stats stats;
    fake_clock_begin();
    set_up_threads();
    start(&recorder, "interval=1ms");
    for (int i = 0; i < 1000; i++)
        fake_clock_advance((_i ? 4 : 1) * NS_PER_MS);
    struct profile *profile = recording_snapshot(recorder.recording, WHOLE_RECORDING, &stats, &err);
    ck_assert_int_eq(has_comment(profile, "the sampler was late for 7"), _i);
    profile_free(profile);
    recording_free(recorder.recording);
    engine_registry_sweep();
    fake_clock_end();
}
END_TEST

/* Waits until the recording has ticks, or says that it does not follow virtual threads. Returns which. */
static bool follows_virtual_threads(struct recording *recording)
{
    for (;;) {
        struct recording_stats stats;
        struct profile *profile = recording_snapshot(recording, WHOLE_RECORDING, &stats, &err);
        ck_assert_ptr_nonnull(profile);
        bool has_ticks = profile_totals(profile).ticks > 0;
        bool has_note = has_comment(profile, "virtual threads are not followed");
        profile_free(profile);
        if (has_ticks || has_note)
            return has_ticks;
        sleep_ns(NS_PER_MS);
    }
}

START_TEST(a_failure_to_sample_virtual_threads_affects_only_its_engine)
{
    struct recorder first = {0};
    struct recorder second = {0};
    for (int thread = 0; thread <= OTHER_RELAY; thread++)
        fake_name(thread, NULL);
    fake_virtual_threads = 1;
    *(_i ? &fake_refuses_attach : &fake_refuses_begin) = true;
    start(&first, "interval=1ms");
    ck_assert(!follows_virtual_threads(first.recording));
    start(&second, "interval=1ms");
    ck_assert(follows_virtual_threads(second.recording));
    ck_assert(!follows_virtual_threads(first.recording));
    recording_free(first.recording);
    recording_free(second.recording);
    engine_registry_sweep();
    fake_virtual_threads = 0;
}
END_TEST

/* All ticks, or a note that some are missing. A dump may also lack its last 100 ms without one. */
static void expect_all_virtual_ticks(struct recording *recording, uint64_t slack_ticks)
{
    struct recording_stats stats;
    struct profile *profile = recording_snapshot(recording, WHOLE_RECORDING, &stats, &err);
    ck_assert_ptr_nonnull(profile);
    uint64_t due = (uint64_t)(profile_times(profile).duration_ns / NS_PER_MS);
    bool has_note = has_comment(profile, "virtual threads are missing from up to the last");
    ck_assert(profile_totals(profile).ticks + slack_ticks >= due || (slack_ticks > 0 && has_note));
    profile_free(profile);
}

START_TEST(the_end_waits_for_a_virtual_pass_that_a_gc_holds_up)
{
    struct recorder recorder = {0};
    for (int thread = 0; thread <= OTHER_RELAY; thread++)
        fake_name(thread, NULL);
    fake_virtual_threads = 1;
    start(&recorder, "interval=1ms");
    ck_assert(follows_virtual_threads(recorder.recording));
    for (fake_pause_ns = 500 * NS_PER_MS; fake_pause_ns;)
        sleep_ns(NS_PER_MS);
    sleep_ns(200 * NS_PER_MS);
    expect_all_virtual_ticks(recorder.recording, 100);
    recording_finish(recorder.recording);
    expect_all_virtual_ticks(recorder.recording, 0);
    recording_free(recorder.recording);
    engine_registry_sweep();
    fake_virtual_threads = 0;
}
END_TEST

/* Two engines, so that one of their timer threads always wants the sampler lock. */
START_TEST(virtual_samples_do_not_each_wait_for_a_late_platform_pass)
{
    enum { SAMPLES = 300 };
    struct recorder recorders[2] = {{0}};
    for (int thread = 0; thread <= OTHER_RELAY; thread++)
        fake_name(thread, NULL);
    fake_name(2 * SAMPLES, "still");
    fake_virtual_threads = SAMPLES;
    start(&recorders[0], "interval=1ms");
    start(&recorders[1], "interval=2ms,virtual=off");
    fake_fingerprint_check_ns = 20 * NS_PER_MS;
    uint64_t passes_before = fake_fingerprint_checks;
    for (uint64_t goal = fake_selections + 3; fake_selections < goal;)
        sleep_ns(NS_PER_MS);
    fake_fingerprint_check_ns = 0;
    ck_assert_uint_lt(fake_fingerprint_checks - passes_before, SAMPLES);
    recording_free(recorders[0].recording);
    recording_free(recorders[1].recording);
    engine_registry_sweep();
    fake_name(2 * SAMPLES, NULL);
    fake_virtual_threads = 0;
}
END_TEST

static Suite *recording_suite(void)
{
    TCase *tests = tcase_create("recording");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, no_tick_is_lost_without_a_note, 0, 2 * COUNT_OF(scenarios));
    tcase_add_loop_test(tests, every_tick_is_there_in_real_time, 2, COUNT_OF(scenarios));
    tcase_add_loop_test(tests, a_sampler_that_is_mostly_late_says_so, 0, 2);
    tcase_add_loop_test(tests, a_failure_to_sample_virtual_threads_affects_only_its_engine, 0, 2);
    tcase_add_test(tests, the_end_waits_for_a_virtual_pass_that_a_gc_holds_up);
    tcase_add_test(tests, virtual_samples_do_not_each_wait_for_a_late_platform_pass);
    Suite *suite = suite_create("recording");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(recording_suite);
}
