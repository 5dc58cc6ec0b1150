/* Samples virtual threads, on the fake JVM, while memory is short or while they move. */
#include <stdlib.h>

#include "agent/vthread/sampler.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/oom.h"
#include "tests/unit/agent/fakes/fake_clock.h"
#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

enum { THREADS = 3, PASSES = 4 };

static struct error err;
static uint64_t ticks, ticks_with_lock;

static void count_ticks(void *context, const struct sample_batch *batch)
{
    (void)context;
    ticks += batch->ticks;
    ticks_with_lock += batch->labels.values[LABEL_LOCK] ? batch->ticks : 0;
}

static void make_passes(struct vthread_sampler *sampler)
{
    vthread_sampler_count(sampler, 0);
    for (uint64_t tick = 0; tick < PASSES; tick++) {
        fake_move(2, (int)tick);
        vthread_samples_begin_pass(sampler->samples, tick, 1);
        vthread_sampler_pass(sampler, tick);
    }
    vthread_samples_emit(sampler->samples);
}

/* Returns whether an allocation failed. */
static bool sample_with_failing_allocations(long successes, long failures)
{
    struct thread_set *threads = thread_set_new(NULL, &err);
    thread_set_add_filter(threads, JVM_UNNAMED, NULL, &err);
    thread_set_name(threads, THREADS + 1, 0, "owner");
    uint64_t earlier_ooms = oom_count();
    struct label_texts texts;
    ck_assert(label_texts_init(&texts));
    struct sampler_config config = {
        .schedule.interval_ns = 10 * NS_PER_MS,
        .stacks = stack_table_new(1 << 20, 8, &(struct idle_test){0}, &err),
        .texts = &texts,
        .peers = &(struct peers){.names = peer_names_empty()},
        .sink.add_batch = count_ticks,
    };
    struct vthread_sampler sampler = {0};
    ticks = 0;
    fail_allocations_after(successes, failures);
    config.owners = lock_owners_new(config.stacks, &texts, threads, config.peers);
    struct vthread_samples *samples = config.owners ? vthread_samples_new(&config) : NULL;
    bool started = samples && vthread_sampler_init(&sampler, &config, threads, samples);
    if (started)
        make_passes(&sampler);
    bool ran_out = allocation_failed();
    bool told = !started || oom_count() != earlier_ooms;
    ck_assert_msg(told ? ran_out && ticks <= (uint64_t)THREADS * PASSES : ticks == (uint64_t)THREADS * PASSES,
                  "after %ld allocations: %lu ticks", successes, ticks);
    if (samples) /* or it was never initialised */
        vthread_sampler_clear(&sampler);
    vthread_samples_free(samples);
    lock_owners_free(config.owners);
    stack_table_free(config.stacks);
    label_texts_clear(&texts);
    thread_set_free(threads);
    return ran_out;
}

static void set_up_waiter(void)
{
    ck_assert(log_open("log", &err));
    fake_clock_begin();
    fake_virtual_threads = THREADS;
    fake_threads[1].activity = JVM_MONITOR_ENTER;
    fake_threads[1].lock = 1;
    fake_locks[1].owner = THREADS + 1;
}

START_TEST(no_sample_is_lost_without_a_note)
{
    set_up_waiter();
    long successes = 0;
    while (sample_with_failing_allocations(successes, _i ? 10 : 1))
        successes++;
    fake_clock_end();
    ck_assert_int_gt(successes, (long)THREADS * PASSES);
    log_open(NULL, &err);
}
END_TEST

START_TEST(a_stack_never_gets_the_owner_of_the_next_wait)
{
    set_up_waiter();
    fake_threads[1].moves_on_lock_read = 7;
    sample_with_failing_allocations(0, 0);
    fake_clock_end();
    ck_assert_uint_eq(ticks_with_lock, PASSES - 1);
    log_open(NULL, &err);
}
END_TEST

static Suite *vthread_sampler_suite(void)
{
    TCase *tests = tcase_create("sampler-vthreads");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, no_sample_is_lost_without_a_note, 0, 2);
    tcase_add_test(tests, a_stack_never_gets_the_owner_of_the_next_wait);
    Suite *suite = suite_create("sampler-vthreads");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(vthread_sampler_suite);
}
