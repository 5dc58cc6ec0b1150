/* Threads that run Java code, and so are signalled. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/sample/signal_slot.h"
#include "tests/unit/agent/fakes/fixture.h"

static void open_with_running_thread(void)
{
    rig_open();
    fake_move(0, 1);
    fake_threads[0].in_java = true;
    rig_name(0, "a", 0);
}

/* A blocked signal is as late as one for a thread that has no CPU. */
static void hold_signals(bool hold)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal_slots_check_signal());
    pthread_sigmask(hold ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
    (void)monotonic_ns(); /* for TSan, as in rig_pass */
}

START_TEST(a_preempted_thread_gets_one_signal_and_all_its_ticks)
{
    hold_signals(true);
    rig_passes(20);
    ck_assert_uint_eq(rig_gap_ticks('a', GAP_NO_ANSWER), 20);
    hold_signals(false);
    ck_assert_uint_eq(rig_ticks('a', 1), 20);
    ck_assert_uint_eq(sampler_stats(rig.sampler).signals, 1);
}
END_TEST

START_TEST(a_thread_that_blocks_the_signal_keeps_its_waits)
{
    hold_signals(true);
    for (int i = 0; i < 10; i++) {
        fake_threads[0].in_java = i % 2 == 0;
        rig_passes(3);
    }
    ck_assert_uint_eq(rig_gap_ticks('a', GAP_NO_ANSWER), 15);
    ck_assert_uint_eq(rig_ticks('a', 1), 15);
    ck_assert_uint_eq(sampler_stats(rig.sampler).signals, 1);
}
END_TEST

START_TEST(a_stall_before_the_answer_goes_to_where_the_thread_is_found)
{
    hold_signals(true);
    rig_passes(1);
    fake_threads[0].in_java = false;
    rig_pass(rig.schedule.start_ns + 100 * RIG_INTERVAL_NS - 1);
    ck_assert_uint_eq(rig_gap_ticks('a', GAP_NO_ANSWER), 1);
    ck_assert_uint_eq(rig_ticks('a', 1), 99);
}
END_TEST

static pid_t deaf_tid;

static void *stay_deaf(void *barrier)
{
    deaf_tid = (pid_t)syscall(SYS_gettid);
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    return NULL;
}

START_TEST(a_signal_for_an_earlier_use_of_a_mailbox_is_ignored)
{
    hold_signals(true);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t deaf;
    pthread_create(&deaf, NULL, stay_deaf, &barrier);
    pthread_barrier_wait(&barrier);
    struct signal_slot *first =
        signal_request(&(struct jvm_thread){.id = 0, .tid = (pid_t)syscall(SYS_gettid)},
                       &(struct jvm_stack){.capacity = 9}, NULL);
    signal_slot_release(first);
    struct signal_slot *second = signal_request(&(struct jvm_thread){.id = 1, .tid = deaf_tid},
                                                &(struct jvm_stack){.capacity = 9}, NULL);
    ck_assert_ptr_eq(first, second);
    hold_signals(false);
    ck_assert_ptr_null(signal_slot_result(second));
    signal_slot_release(second);
    pthread_barrier_wait(&barrier);
    pthread_join(deaf, NULL);
    rig_passes(1);
}
END_TEST

START_TEST(the_tick_decides_between_java_and_native_code)
{
    struct fake_thread *thread = &fake_threads[0];
    for (int i = 0; i < 400; i++) {
        bool in_java = i % 2 == 0;
        bool slips = in_java ? i % 8 > 0 : i % 8 == 7;
        thread->in_java = in_java;
        thread->outruns = in_java ? 0 : 100;
        thread->slips_to = in_java != slips ? 1 : -2;
        rig_passes(1);
    }
    ck_assert_uint_eq(rig_ticks('a', 1), 200);
    ck_assert_uint_eq(rig_ticks('a', 2), 200);
}
END_TEST

/* Java code is at place 1, and native code at 2. In round 0 the thread leaves the former, in 1 the latter. */
START_TEST(only_the_first_read_of_a_tick_decides_the_side)
{
    struct fake_thread *thread = &fake_threads[0];
    rig_passes(1);
    thread->slips_to = -2;
    rig_passes(1); /* now each side has an answer */
    thread->slips_to = 1;
    fake_move(0, 2);
    for (int i = 0; i < 20; i++) {
        thread->crosses = i % 2 == 1;
        thread->in_java = thread->crosses && _i == 0;
        rig_passes(1);
    }
    ck_assert_uint_eq(rig_ticks('a', 1), _i == 0 ? 12 : 2);
    ck_assert_uint_eq(rig_ticks('a', 2), _i == 0 ? 10 : 20);
    ck_assert_uint_eq(sampler_stats(rig.sampler).signals, _i == 0 ? 2 : 12);
}
END_TEST

START_TEST(an_old_answer_does_not_stand_in_for_ever)
{
    rig_passes(1);
    fake_threads[0].slips_to = -2;
    rig_passes(100);
    ck_assert_uint_eq(rig_ticks('a', 1), 41);
}
END_TEST

static volatile sig_atomic_t heard;

static void their_handler(int number)
{
    (void)number;
    heard++;
}

START_TEST(a_signal_that_the_application_takes_is_left_to_it)
{
    rig_passes(5);
    int taken = signal_slots_check_signal();
    sigaction(taken, &(struct sigaction){.sa_handler = their_handler}, NULL);
    rig_passes(5);
    ck_assert_int_eq(heard, 0);
    ck_assert_uint_eq(rig_ticks('a', 1), 10);
    struct error err;
    ck_assert(!signal_slots_open(taken, &err));
}
END_TEST

START_TEST(a_signal_that_was_under_way_at_a_take_over_is_given_up)
{
    int taken = signal_slots_check_signal();
    hold_signals(true);
    rig_passes(2);
    sigaction(taken, &(struct sigaction){.sa_handler = their_handler}, NULL);
    rig_passes(5);
    ck_assert_uint_eq(rig_gap_ticks('a', GAP_NO_ANSWER), 2);
    ck_assert_uint_eq(rig_ticks('a', 1), 5);
}
END_TEST

START_TEST(a_long_silence_is_not_filled_with_an_old_answer)
{
    rig_passes(1);
    hold_signals(true);
    rig_passes(100);
    ck_assert_uint_eq(rig_gap_ticks('a', GAP_NO_ANSWER), 100);
}
END_TEST

static void *pass_during_the_handler(void *unused)
{
    while (!fake_threads[0].stalled)
        sched_yield();
    for (int i = 0; i < 60; i++) {
        fake_threads[0].in_java = i % 2 == 0; /* a handler can interrupt it on the way out of Java code */
        rig_passes(1);
    }
    fake_threads[0].stalls = false;
    return unused;
}

/* In round 1, the signal has been given up for late by the time that it arrives. */
START_TEST(a_slow_answer_gets_the_ticks_that_it_took)
{
    hold_signals(true);
    rig_passes(1);
    fake_move(0, 2);
    fake_threads[0].in_java = false;
    rig_passes(_i);
    fake_threads[0].slips_to = 1;
    fake_threads[0].stalls = true;
    fake_move(0, 3);
    pthread_t ticker;
    pthread_create(&ticker, NULL, pass_during_the_handler, NULL);
    hold_signals(false);
    pthread_join(ticker, NULL);
    ck_assert_uint_eq(rig_ticks('a', 1), _i == 0 ? 61 : 60);
    ck_assert_uint_eq(rig_gap_ticks('a', GAP_NO_ANSWER), (uint64_t)_i);
}
END_TEST

START_TEST(an_answer_waits_until_the_renames_before_it_are_known)
{
    rig_passes(1);
    rig_close();
    rig_open_at(monotonic_ns() - NS_PER_S); /* so every answer comes after the passes and the rename */
    rig_name(0, "b", 0);
    rig_passes(2);
    rig_name(0, "c", rig_due_ns() - 1);
    rig_passes(1);
    ck_assert_uint_eq(rig_gap_ticks('b', GAP_CHANGED), 2);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-signals");
    TCase *tests = tcase_create("signals");
    tcase_add_checked_fixture(tests, open_with_running_thread, rig_close);
    tcase_add_test(tests, a_preempted_thread_gets_one_signal_and_all_its_ticks);
    tcase_add_test(tests, a_thread_that_blocks_the_signal_keeps_its_waits);
    tcase_add_test(tests, a_stall_before_the_answer_goes_to_where_the_thread_is_found);
    tcase_add_test(tests, a_signal_for_an_earlier_use_of_a_mailbox_is_ignored);
    tcase_add_test(tests, the_tick_decides_between_java_and_native_code);
    tcase_add_loop_test(tests, only_the_first_read_of_a_tick_decides_the_side, 0, 2);
    tcase_add_test(tests, an_old_answer_does_not_stand_in_for_ever);
    tcase_add_test(tests, a_signal_that_the_application_takes_is_left_to_it);
    tcase_add_test(tests, a_signal_that_was_under_way_at_a_take_over_is_given_up);
    tcase_add_test(tests, a_long_silence_is_not_filled_with_an_old_answer);
    tcase_add_loop_test(tests, a_slow_answer_gets_the_ticks_that_it_took, 0, 2);
    tcase_add_test(tests, an_answer_waits_until_the_renames_before_it_are_known);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
