/* Threads that run Java code, and so are signalled. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/sample/signal_slot.h"
#include "base/hash.h"
#include "tests/unit/agent/fakes/fixture.h"

static void open_with_running_thread(void)
{
    fixture_open();
    fake_move(0, 1);
    fake_threads[0].in_java = true;
    fixture_name(0, "a", 0);
}

/* A blocked signal is as late as one for a thread that has no CPU. */
static void block_signal(bool block)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal_slots_check_signal());
    pthread_sigmask(block ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
    (void)monotonic_ns(); /* for TSan, as in fixture_pass */
}

START_TEST(a_preempted_thread_gets_one_signal_and_all_its_ticks)
{
    block_signal(true);
    fixture_passes(20);
    ck_assert_uint_eq(fixture_no_stack_ticks('a', NO_STACK_SIGNAL_UNANSWERED), 20);
    block_signal(false);
    ck_assert_uint_eq(fixture_ticks('a', 1), 20);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).signals, 1);
}
END_TEST

START_TEST(a_thread_that_blocks_the_signal_keeps_its_waits)
{
    block_signal(true);
    for (int i = 0; i < 10; i++) {
        fake_threads[0].in_java = i % 2 == 0;
        fixture_passes(3);
    }
    ck_assert_uint_eq(fixture_no_stack_ticks('a', NO_STACK_SIGNAL_UNANSWERED), 15);
    ck_assert_uint_eq(fixture_ticks('a', 1), 15);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).signals, 1);
}
END_TEST

START_TEST(a_stall_before_the_answer_goes_to_where_the_thread_is_found)
{
    block_signal(true);
    fixture_passes(1);
    fake_threads[0].in_java = false;
    fixture_pass(fixture.schedule.start_ns + 100 * FIXTURE_INTERVAL_NS - 1);
    ck_assert_uint_eq(fixture_no_stack_ticks('a', NO_STACK_SIGNAL_UNANSWERED), 1);
    ck_assert_uint_eq(fixture_ticks('a', 1), 99);
}
END_TEST

static pid_t other_tid;

static void *wait_with_signal_blocked(void *barrier)
{
    other_tid = (pid_t)syscall(SYS_gettid);
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    return NULL;
}

START_TEST(a_signal_for_an_earlier_use_of_a_slot_is_ignored)
{
    block_signal(true);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t other;
    pthread_create(&other, NULL, wait_with_signal_blocked, &barrier);
    pthread_barrier_wait(&barrier);
    struct signal_slot *first =
        signal_request(&(struct jvm_thread){.id = 0, .tid = (pid_t)syscall(SYS_gettid)},
                       &(struct jvm_stack){.capacity = 9}, NULL, NULL);
    signal_slot_release(first);
    struct signal_slot *second = signal_request(&(struct jvm_thread){.id = 1, .tid = other_tid},
                                                &(struct jvm_stack){.capacity = 9}, NULL, NULL);
    ck_assert_ptr_eq(first, second);
    block_signal(false);
    ck_assert_ptr_null(signal_slot_result(second));
    signal_slot_release(second);
    pthread_barrier_wait(&barrier);
    pthread_join(other, NULL);
    fixture_passes(1);
}
END_TEST

START_TEST(the_tick_decides_between_java_and_native_code)
{
    struct fake_thread *thread = &fake_threads[0];
    for (int i = 0; i < 400; i++) {
        bool in_java = i % 2 == 0;
        bool changes_side = in_java ? i % 8 > 0 : i % 8 == 7;
        thread->in_java = in_java;
        thread->failing_walks = in_java ? 0 : 100;
        thread->signal_finds = in_java != changes_side ? 1 : -2;
        fixture_passes(1);
    }
    ck_assert_uint_eq(fixture_ticks('a', 1), 200);
    ck_assert_uint_eq(fixture_ticks('a', 2), 200);
}
END_TEST

/* Java code is at place 1, and native code at 2. In round 0 the thread leaves the former, in 1 the latter. */
START_TEST(only_the_first_read_decides_between_java_and_native_code)
{
    struct fake_thread *thread = &fake_threads[0];
    fixture_passes(1);
    thread->signal_finds = -2;
    fixture_passes(1); /* now there is a last stack for both Java and native code */
    thread->signal_finds = 1;
    fake_move(0, 2);
    for (int i = 0; i < 20; i++) {
        thread->crosses = i % 2 == 1;
        thread->in_java = thread->crosses && _i == 0;
        fixture_passes(1);
    }
    ck_assert_uint_eq(fixture_ticks('a', 1), _i == 0 ? 12 : 2);
    ck_assert_uint_eq(fixture_ticks('a', 2), _i == 0 ? 10 : 20);
    ck_assert_uint_eq(sampler_stats(fixture.sampler).signals, _i == 0 ? 2 : 12);
}
END_TEST

START_TEST(the_last_stack_is_reused_for_40_ticks_at_most)
{
    fixture_passes(1);
    fake_threads[0].signal_finds = -2;
    fixture_passes(100);
    ck_assert_uint_eq(fixture_ticks('a', 1), 41);
}
END_TEST

/* How long the pass waited before it sent its signal. */
static int64_t delay_of_next_pass_ns(void)
{
    int64_t before_ns = monotonic_ns();
    fixture_passes(1);
    return monotonic_ns() - before_ns;
}

/* The loop spends 4 us in Java code, at place 1, and 4 us in a native call, at place 2. A signal takes 4 us
 * to arrive, so one that is sent at once never finds the Java code. */
START_TEST(a_loop_in_step_with_the_signal_keeps_its_java_time)
{
    const int64_t half_ns = 4 * NS_PER_US;
    struct fake_thread *thread = &fake_threads[0];
    fixture_passes(1);
    uint64_t java_ticks = 1;
    for (uint64_t tick = 0; tick < 1000; tick++) {
        int64_t phase_ns = (int64_t)(random_at(1, tick) % (uint64_t)(2 * half_ns));
        thread->in_java = phase_ns < half_ns;
        java_ticks += thread->in_java;
        fake_move(0, thread->in_java ? 1 : 2);
        block_signal(true);
        int64_t arrival_ns = phase_ns + delay_of_next_pass_ns() + half_ns;
        thread->signal_finds = arrival_ns % (2 * half_ns) < half_ns ? 1 : -2;
        block_signal(false);
    }
    ck_assert_uint_eq(fixture_ticks('a', 1), java_ticks);
}
END_TEST

START_TEST(only_a_running_thread_that_a_signal_missed_gets_a_delay)
{
    struct fake_thread *thread = &fake_threads[0];
    for (int i = 0; i < 10; i++)
        ck_assert_int_eq(delay_of_next_pass_ns(), 0);
    thread->signal_finds = -2;
    ck_assert_int_eq(delay_of_next_pass_ns(), 0);
    ck_assert_int_gt(delay_of_next_pass_ns() + delay_of_next_pass_ns(), 0);

    thread->in_java = false;
    thread->activity = JVM_IN_NATIVE;
    fixture_passes(1);
    thread->in_java = true;
    ck_assert_int_eq(delay_of_next_pass_ns(), 0);
}
END_TEST

static volatile sig_atomic_t their_signal_count;

static void their_handler(int number)
{
    (void)number;
    their_signal_count++;
}

START_TEST(a_signal_that_the_application_takes_is_left_to_it)
{
    fixture_passes(5);
    int taken = signal_slots_check_signal();
    sigaction(taken, &(struct sigaction){.sa_handler = their_handler}, NULL);
    fixture_passes(5);
    ck_assert_int_eq(their_signal_count, 0);
    ck_assert_uint_eq(fixture_ticks('a', 1), 10);
    struct error err;
    ck_assert(!signal_slots_open(taken, &err));
}
END_TEST

/* A write to a full pipe would stop every recording, since a pass holds the sampler lock. */
START_TEST(a_pass_leaves_it_to_the_service_thread_to_log_a_take_over)
{
    int ends[2];
    ck_assert_int_eq(pipe2(ends, O_NONBLOCK), 0);
    int real_stderr = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);
    sigaction(signal_slots_check_signal(), &(struct sigaction){.sa_handler = their_handler}, NULL);
    fixture_passes(5);
    char text[200] = "";
    ssize_t bytes_in_pass = read(ends[0], text, sizeof text - 1);
    signal_slots_log_change();
    ssize_t bytes_afterwards = read(ends[0], text, sizeof text - 1);
    dup2(real_stderr, STDERR_FILENO);
    ck_assert_int_eq(bytes_in_pass, -1);
    ck_assert_int_gt(bytes_afterwards, 0);
    ck_assert_ptr_nonnull(strstr(text, "the application has taken over signal"));
}
END_TEST

START_TEST(a_signal_that_was_under_way_at_a_take_over_is_given_up)
{
    int taken = signal_slots_check_signal();
    block_signal(true);
    fixture_passes(2);
    sigaction(taken, &(struct sigaction){.sa_handler = their_handler}, NULL);
    fixture_passes(5);
    ck_assert_uint_eq(fixture_no_stack_ticks('a', NO_STACK_SIGNAL_UNANSWERED), 2);
    ck_assert_uint_eq(fixture_ticks('a', 1), 5);
}
END_TEST

START_TEST(a_long_unanswered_signal_does_not_get_the_last_stack)
{
    fixture_passes(1);
    block_signal(true);
    fixture_passes(100);
    ck_assert_uint_eq(fixture_no_stack_ticks('a', NO_STACK_SIGNAL_UNANSWERED), 100);
}
END_TEST

static void *pass_during_the_handler(void *unused)
{
    while (!fake_threads[0].stalled)
        sched_yield();
    for (int i = 0; i < 60; i++) {
        fake_threads[0].in_java = i % 2 == 0; /* a handler can interrupt it on the way out of Java code */
        fixture_passes(1);
    }
    fake_threads[0].stalls = false;
    return unused;
}

/* In round 1, the sampler has given up on the signal by the time that it arrives. */
START_TEST(a_slow_answer_gets_the_ticks_that_it_took)
{
    block_signal(true);
    fixture_passes(1);
    fake_move(0, 2);
    fake_threads[0].in_java = false;
    fixture_passes(_i);
    fake_threads[0].signal_finds = 1;
    fake_threads[0].stalls = true;
    fake_move(0, 3);
    pthread_t timer;
    pthread_create(&timer, NULL, pass_during_the_handler, NULL);
    block_signal(false);
    pthread_join(timer, NULL);
    ck_assert_uint_eq(fixture_ticks('a', 1), _i == 0 ? 61 : 60);
    ck_assert_uint_eq(fixture_no_stack_ticks('a', NO_STACK_SIGNAL_UNANSWERED), (uint64_t)_i);
}
END_TEST

START_TEST(an_answer_waits_until_the_renames_before_it_are_known)
{
    fixture_passes(1);
    fixture_close();
    fixture_open_at(monotonic_ns() - NS_PER_S); /* so every answer comes after the passes and the rename */
    fixture_name(0, "b", 0);
    fixture_passes(2);
    fixture_name(0, "c", fixture_due_ns() - 1);
    fixture_passes(1);
    ck_assert_uint_eq(fixture_no_stack_ticks('b', NO_STACK_THREAD_CHANGED), 2);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-signals");
    TCase *tests = tcase_create("signals");
    tcase_add_checked_fixture(tests, open_with_running_thread, fixture_close);
    tcase_add_test(tests, a_preempted_thread_gets_one_signal_and_all_its_ticks);
    tcase_add_test(tests, a_thread_that_blocks_the_signal_keeps_its_waits);
    tcase_add_test(tests, a_stall_before_the_answer_goes_to_where_the_thread_is_found);
    tcase_add_test(tests, a_signal_for_an_earlier_use_of_a_slot_is_ignored);
    tcase_add_test(tests, the_tick_decides_between_java_and_native_code);
    tcase_add_loop_test(tests, only_the_first_read_decides_between_java_and_native_code, 0, 2);
    tcase_add_test(tests, the_last_stack_is_reused_for_40_ticks_at_most);
    tcase_add_test(tests, a_loop_in_step_with_the_signal_keeps_its_java_time);
    tcase_add_test(tests, only_a_running_thread_that_a_signal_missed_gets_a_delay);
    tcase_add_test(tests, a_signal_that_the_application_takes_is_left_to_it);
    tcase_add_test(tests, a_pass_leaves_it_to_the_service_thread_to_log_a_take_over);
    tcase_add_test(tests, a_signal_that_was_under_way_at_a_take_over_is_given_up);
    tcase_add_test(tests, a_long_unanswered_signal_does_not_get_the_last_stack);
    tcase_add_loop_test(tests, a_slow_answer_gets_the_ticks_that_it_took, 0, 2);
    tcase_add_test(tests, an_answer_waits_until_the_renames_before_it_are_known);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
