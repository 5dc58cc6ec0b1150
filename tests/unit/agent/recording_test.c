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
} plays[] = {
    {{"filter=^in,interval=50ms,threads", "filter=^out,interval=50ms,duration=200ms"}, {3, 1}, 8},
    {{"filter=^in,interval=50ms,loop=200ms,file=%n.pprof", "interval=25ms,depth=8"}, {3, 4}, 6},
    {{"filter=^in,interval=50ms,keep=400ms", "interval=50ms,loop=100ms,keep=500ms,file=%n.pprof"},
     {3, 4},
     16},
};

struct actor {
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

static void judge(struct actor *actor, const struct profile *profile)
{
    struct profile_times times = profile_times(profile);
    uint64_t due = actor->threads * (uint64_t)(times.duration_ns / times.interval_ns);
    uint64_t ticks = profile_totals(profile).ticks;
    if (ticks > due || (ticks < due && !has_comment(profile, PROFILE_NOTE "memory ")))
        ck_abort_msg("after %ld allocations: %lu ticks of %lu, and no note", successes, ticks, due);
    actor->profiles++;
}

static void take_period(void *context, struct profile *period, uint64_t number)
{
    struct actor *actor = context;
    struct profile_times times = profile_times(period);
    if (number > 0 && times.start_unix_ns != actor->next_period_ns)
        ck_abort_msg("after %ld allocations: period %lu does not follow the one before", successes, number);
    actor->next_period_ns = times.start_unix_ns + times.duration_ns;
    judge(actor, period);
}

static void expect_out_of_memory(void)
{
    if (!strstr(err.message, "memory"))
        ck_abort_msg("after %ld allocations: %s", successes, err.message);
}

static void start(struct actor *actor, const char *text)
{
    struct options options;
    if (!options_parse(&options, text, &err) || !(actor->recording = recording_start(&options, &err)))
        expect_out_of_memory();
    options_clear(&options);
}

static void dump(struct actor *actor, int64_t last_ns)
{
    struct recording_stats stats;
    if (!actor->recording)
        return;
    struct profile *profile = recording_snapshot(actor->recording, last_ns, &stats, &err);
    if (profile)
        judge(actor, profile);
    else
        expect_out_of_memory();
    profile_free(profile);
}

static void keep_up(struct actor *actor)
{
    if (actor->recording)
        recording_poll(actor->recording, &(struct period_sink){actor, take_period});
}

static void stop(struct actor *actor)
{
    if (actor->recording)
        recording_finish(actor->recording);
    keep_up(actor);
    dump(actor, WHOLE_RECORDING);
    recording_free(actor->recording);
    actor->recording = NULL;
    engine_registry_sweep();
}

static void set_stage(void)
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

/* One thread can take over from another without a gap only while time stands still. */
static void act(int step, bool is_still)
{
    fake_move(RUNNER, step % 3);
    fake_move(OWNER, 10 + step / 4);
    if (is_still)
        fake_cpu_times.ran_ns += STEP_NS;
    if (step == 2 || step == 5)
        fake_name(WAITER, step == 2 ? "in-task" : "in-waiter-1");
    if (is_still && (step == 4 || step == 10)) {
        fake_name(step == 4 ? RELAY : OTHER_RELAY, NULL);
        fake_name(step == 4 ? OTHER_RELAY : RELAY, "in-relay-2");
    }
}

/* Returns how many profiles were judged. */
static int play(int number, bool is_still)
{
    struct actor actors[] = {{.threads = plays[number].threads[0]}, {.threads = plays[number].threads[1]}};
    start(&actors[0], plays[number].options[0]);
    int steps = plays[number].steps;
    for (int step = 0; step < steps; step++) {
        act(step, is_still);
        if (step == 1)
            start(&actors[1], plays[number].options[1]);
        if (is_still)
            still_time_pass(STEP_NS);
        else
            fake_take_time(STEP_NS);
        keep_up(&actors[0]);
        keep_up(&actors[1]);
        if (step == steps / 2)
            dump(&actors[0], 4 * STEP_NS);
        if (step == steps - 2)
            stop(&actors[1]);
    }
    stop(&actors[0]);
    return actors[0].profiles + actors[1].profiles;
}

/* A shortage of one allocation at each N, and one of 25 at every eighth. */
START_TEST(no_tick_is_lost_in_silence)
{
    ck_assert(log_open("log", &err));
    bool starved = true;
    for (successes = 0; starved; successes += _i % 2 ? 8 * SWEEP_STRIDE : SWEEP_STRIDE) {
        still_time_begin();
        set_stage();
        fail_allocations_after(successes, _i % 2 ? 25 : 1);
        int profiles = play(_i / 2, true);
        starved = allocation_failed();
        still_time_end();
        if (engine_registry_sweep() || (!starved && profiles < 3))
            ck_abort_msg("after %ld allocations: a feed is left, or profiles are missing", successes);
    }
    ck_assert_int_gt(successes, 100);
    log_open(NULL, &err);
}
END_TEST

/* With tickers on threads of their own: work for TSan. */
START_TEST(every_tick_is_there_in_real_time)
{
    set_stage();
    fake_threads[RUNNER].in_java = false; /* or a signal would cut each step short */
    ck_assert_int_ge(play(_i, false), 3);
}
END_TEST

START_TEST(a_sampler_that_is_mostly_late_says_so)
{
    struct actor actor = {0};
    struct recording_stats stats;
    still_time_begin();
    set_stage();
    start(&actor, "interval=1ms");
    for (int i = 0; i < 1000; i++)
        still_time_pass((_i ? 4 : 1) * NS_PER_MS);
    struct profile *profile = recording_snapshot(actor.recording, WHOLE_RECORDING, &stats, &err);
    ck_assert_int_eq(has_comment(profile, "the sampler was late for 7"), _i);
    profile_free(profile);
    recording_free(actor.recording);
    engine_registry_sweep();
    still_time_end();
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
        fake_take_time(NS_PER_MS);
    }
}

START_TEST(a_failed_survey_is_neither_forgotten_nor_inherited)
{
    struct actor first = {0};
    struct actor second = {0};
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
static void expect_surveyed(struct recording *recording, uint64_t slack_ticks)
{
    struct recording_stats stats;
    struct profile *profile = recording_snapshot(recording, WHOLE_RECORDING, &stats, &err);
    ck_assert_ptr_nonnull(profile);
    uint64_t due = (uint64_t)(profile_times(profile).duration_ns / NS_PER_MS);
    bool has_note = has_comment(profile, "virtual threads are missing from up to the last");
    ck_assert(profile_totals(profile).ticks + slack_ticks >= due || (slack_ticks > 0 && has_note));
    profile_free(profile);
}

START_TEST(a_survey_that_stands_still_at_the_end_is_waited_for)
{
    struct actor actor = {0};
    for (int thread = 0; thread <= OTHER_RELAY; thread++)
        fake_name(thread, NULL);
    fake_virtual_threads = 1;
    start(&actor, "interval=1ms");
    ck_assert(follows_virtual_threads(actor.recording));
    for (fake_pause_ns = 500 * NS_PER_MS; fake_pause_ns;)
        fake_take_time(NS_PER_MS);
    fake_take_time(200 * NS_PER_MS);
    expect_surveyed(actor.recording, 100);
    recording_finish(actor.recording);
    expect_surveyed(actor.recording, 0);
    recording_free(actor.recording);
    engine_registry_sweep();
    fake_virtual_threads = 0;
}
END_TEST

/* Two tickers, so that one of them always wants the turn. */
START_TEST(a_survey_does_not_wait_for_a_late_pass_at_each_look)
{
    enum { LOOKS = 300 };
    struct actor actors[2] = {{0}};
    for (int thread = 0; thread <= OTHER_RELAY; thread++)
        fake_name(thread, NULL);
    fake_name(2 * LOOKS, "still");
    fake_virtual_threads = LOOKS;
    start(&actors[0], "interval=1ms");
    start(&actors[1], "interval=2ms,virtual=off");
    fake_proof_ns = 20 * NS_PER_MS;
    uint64_t passes_before = fake_proofs;
    for (uint64_t goal = fake_draws + 3; fake_draws < goal;)
        fake_take_time(NS_PER_MS);
    fake_proof_ns = 0;
    ck_assert_uint_lt(fake_proofs - passes_before, LOOKS);
    recording_free(actors[0].recording);
    recording_free(actors[1].recording);
    engine_registry_sweep();
    fake_name(2 * LOOKS, NULL);
    fake_virtual_threads = 0;
}
END_TEST

static Suite *life_suite(void)
{
    TCase *tests = tcase_create("life");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, no_tick_is_lost_in_silence, 0, 2 * COUNT_OF(plays));
    tcase_add_loop_test(tests, every_tick_is_there_in_real_time, 2, COUNT_OF(plays));
    tcase_add_loop_test(tests, a_sampler_that_is_mostly_late_says_so, 0, 2);
    tcase_add_loop_test(tests, a_failed_survey_is_neither_forgotten_nor_inherited, 0, 2);
    tcase_add_test(tests, a_survey_that_stands_still_at_the_end_is_waited_for);
    tcase_add_test(tests, a_survey_does_not_wait_for_a_late_pass_at_each_look);
    Suite *suite = suite_create("life");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(life_suite);
}
