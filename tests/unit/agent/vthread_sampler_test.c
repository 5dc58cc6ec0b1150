/* Looks at virtual threads, on the fake JVM, while memory is short. */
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
static uint64_t ticks;

static void count_ticks(void *context, const struct sample_batch *span)
{
    (void)context;
    ticks += span->ticks;
}

static bool take(void *sightings, const struct look *look)
{
    return vthread_samples_add(sightings, look);
}

static void make_passes(struct vthread_sampler *survey)
{
    vthread_sampler_count(survey, 0);
    for (uint64_t tick = 0; tick < PASSES; tick++) {
        fake_move(2, (int)tick);
        vthread_samples_begin_pass(survey->context, tick, 1);
        vthread_sampler_pass(survey, tick);
    }
    vthread_samples_emit(survey->context);
}

/* Returns whether an allocation failed. */
static bool vthread_sampler_while_short(long successes, long failures)
{
    struct thread_set *threads = thread_set_new(NULL, &err);
    thread_set_add_filter(threads, JVM_UNNAMED, NULL, &err);
    thread_set_name(threads, THREADS + 1, 0, "owner");
    uint64_t earlier_ooms = oom_count();
    struct profile *tree = new_profile(1 << 20);
    struct stack_table *stacks = stack_table_new(tree, 8, &(struct idle_test){0}, &err);
    struct vthread_sampler survey = {threads, 10 * NS_PER_MS, .seeks_owners = true, .take = take};
    ck_assert(stack_table_new_buffers(stacks, &survey.stack, &survey.fingerprint));
    ticks = 0;
    fail_allocations_after(successes, failures);
    survey.context = vthread_samples_new(stacks, threads, &(struct batch_sink){.take = count_ticks});
    if (survey.context)
        make_passes(&survey);
    bool starved = allocation_failed();
    bool told = !survey.context || oom_count() != earlier_ooms;
    ck_assert_msg(told ? starved && ticks <= (uint64_t)THREADS * PASSES : ticks == (uint64_t)THREADS * PASSES,
                  "after %ld allocations: %lu ticks", successes, ticks);
    vthread_samples_free(survey.context);
    free(survey.stack.frames);
    free(survey.fingerprint.words);
    stack_table_free(stacks);
    profile_free(tree);
    thread_set_free(threads);
    return starved;
}

START_TEST(no_look_is_lost_in_silence)
{
    ck_assert(log_open("log", &err));
    still_time_begin();
    fake_virtual_threads = THREADS;
    fake_threads[1].activity = JVM_MONITOR_ENTER;
    fake_threads[1].lock = 1;
    fake_locks[1].owner = THREADS + 1;
    long successes = 0;
    while (vthread_sampler_while_short(successes, _i ? 10 : 1))
        successes++;
    still_time_end();
    ck_assert_int_gt(successes, (long)THREADS * PASSES);
    log_open(NULL, &err);
}
END_TEST

static Suite *vthread_sampler_suite(void)
{
    TCase *tests = tcase_create("survey");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, no_look_is_lost_in_silence, 0, 2);
    Suite *suite = suite_create("survey");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(vthread_sampler_suite);
}
