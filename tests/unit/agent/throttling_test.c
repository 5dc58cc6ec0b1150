/* A recording's periods share the container's throttling, on the fake JVM and in simulated time. */
#include "agent/engine/registry.h"
#include "agent/recording/recording.h"
#include "agent/recording/rotation.h"
#include "agent/recording/snapshot.h"
#include "agent/recording/throttling.h"
#include "analysis/time/pauses.h"
#include "base/clock.h"
#include "tests/unit/agent/fakes/fake_clock.h"
#include "tests/unit/agent/fakes/fake_pauses.h"
#include "tests/unit/support/fixtures.h"

static uint64_t throttled_in_last(struct recording *recording, int64_t last_ns)
{
    struct recording_stats stats;
    struct profile *profile = recording_snapshot(recording, last_ns, &stats, &(struct error){0});
    ck_assert_ptr_nonnull(profile);
    uint64_t periods = throttling_find(profile, WHOLE_PROFILE).throttled_periods;
    profile_free(profile);
    return periods;
}

/* For 3 s, of which the second is throttled. Polls do not fall on the ends of periods. */
static void run_throttled(struct recording *recording)
{
    for (int step = 1; step <= 30; step++) {
        fake_clock_advance(100 * NS_PER_MS);
        fake_pauses.throttling.periods++;
        fake_pauses.throttling.throttled_periods += step > 10 && step <= 20;
        if (step % 3 == 0)
            recording_poll(recording, &(struct period_sink){0});
    }
}

START_TEST(throttling_counts_once_and_at_its_own_time)
{
    struct error err;
    struct options options;
    fake_clock_begin();
    fake_pauses.throttling =
        (struct jvm_throttling){.periods = 900, .throttled_periods = 70, .limit_millicpus = 500};
    ck_assert(options_parse(&options, "interval=10ms,keep=4s", &err));
    struct recording *recording = recording_start(&options, &err);
    ck_assert_ptr_nonnull(recording);
    ck_assert_int_le(recording_throttling_due_ns(recording), monotonic_ns() + 200 * NS_PER_MS);
    run_throttled(recording);
    ck_assert_uint_eq(throttled_in_last(recording, WHOLE_RECORDING), 10);
    ck_assert_uint_eq(throttled_in_last(recording, 700 * NS_PER_MS), 0);
    recording_free(recording);
    engine_registry_sweep();
    options_clear(&options);
    fake_clock_end();
    fake_pauses = (struct fake_pauses){0};
}

static Suite *throttling_suite(void)
{
    TCase *tests = tcase_create("throttling");
    tcase_add_test(tests, throttling_counts_once_and_at_its_own_time);
    Suite *suite = suite_create("throttling");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(throttling_suite);
}
