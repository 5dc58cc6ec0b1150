/* Which symptoms make one incident, and the limit on the rate of files. */
#include "analysis/trigger/incidents.h"
#include "tests/unit/support/fixtures.h"

static struct incidents incidents = {.keep_ns = 120 * NS_PER_S};
static int64_t now_s = 1;
static int64_t latest_file_s;

static struct symptom symptom_of(enum trigger_kind kind, const char *pool, double size)
{
    return (struct symptom){.kind = kind, .key = key_with_text(kind, pool), .pool = pool, .size = size};
}

/* Each window has these symptoms. */
static void pass_with(int64_t seconds, const struct symptom *symptoms, size_t count)
{
    for (int64_t end_s = now_s + seconds; now_s < end_s; now_s += 2) {
        for (size_t i = 0; i < count; i++)
            incidents_add(&incidents, &symptoms[i], now_s * NS_PER_S);
        if (incidents.due_ns && incidents.due_ns <= now_s * NS_PER_S) {
            incidents_end_file(&incidents, now_s * NS_PER_S);
            latest_file_s = now_s;
        }
    }
}

static void pass(int64_t seconds)
{
    pass_with(seconds, NULL, 0);
}

START_TEST(later_symptoms_of_a_pool_and_of_those_that_wait_for_it_are_one_incident)
{
    struct symptom symptoms[] = {symptom_of(TRIGGER_SPIKE, "db", 9), symptom_of(TRIGGER_STUCK, "db", 9),
                                 symptom_of(TRIGGER_SATURATED, "web", 200)};
    symptoms[2].blocker = "db";
    for (size_t count = 1; count <= 3; count++)
        pass_with(60, symptoms, count);
    pass_with(7200, symptoms, 3);
    ck_assert_uint_eq(incidents.files, 1);
    ck_assert_int_eq(latest_file_s, 3);
}
END_TEST

START_TEST(a_symptom_of_another_pool_is_a_new_incident_unless_the_file_has_its_start)
{
    struct symptom symptoms[] = {symptom_of(TRIGGER_SPIKE, "web", 9), symptom_of(TRIGGER_STUCK, "mail", 1)};
    pass_with(10, symptoms, 1);
    symptoms[1].age_ns = (_i ? 5 : 10) * NS_PER_S;
    pass_with(60, symptoms, 2);
    ck_assert_uint_eq(incidents.files, _i ? 2 : 1);
    ck_assert_int_eq(latest_file_s, _i ? 3 + MIN_INCIDENT_GAP_S : 3);
}
END_TEST

START_TEST(a_thread_that_is_stuck_for_good_hides_no_later_incident)
{
    struct symptom symptoms[] = {symptom_of(TRIGGER_SPIKE, "web", 30), symptom_of(TRIGGER_STUCK, "web", 1)};
    pass_with(600, symptoms + 1, 1);
    pass_with(10, symptoms, 2);
    ck_assert_uint_eq(incidents.files, 2);
    pass_with(600, symptoms + 1, 1);
    symptoms[1].size = 20;
    pass_with(600, symptoms + 1, 1);
    ck_assert_uint_eq(incidents.files, 3);
}
END_TEST

START_TEST(a_deadlock_gets_its_own_file)
{
    struct symptom symptoms[] = {symptom_of(TRIGGER_SPIKE, "web", 30),
                                 symptom_of(TRIGGER_DEADLOCK, "web", 2)};
    pass_with(60, symptoms, 1);
    pass_with(600, symptoms, 2);
    ck_assert_uint_eq(incidents.files, 2);
}
END_TEST

START_TEST(a_symptom_that_keeps_coming_back_stops_firing_until_it_grows)
{
    struct symptom symptom = symptom_of(TRIGGER_SPIKE, "web", 10);
    for (int i = 0; i < 50; i++) {
        pass_with(2, &symptom, 1);
        pass(298);
    }
    ck_assert_uint_eq(incidents.files, 3); /* after 2 and after 4 quiet minutes, but not after 8 */
    symptom.size = 20;
    pass_with(4, &symptom, 1);
    ck_assert_uint_eq(incidents.files, 4);
}
END_TEST

START_TEST(an_incident_over_the_limit_gets_its_file_later_if_it_lasts)
{
    for (char pool[] = "a"; *pool < 'a' + 20; (*pool)++) {
        struct symptom symptom = symptom_of(TRIGGER_SPIKE, pool, 10);
        pass_with(2, &symptom, 1);
        pass(58);
    }
    ck_assert_uint_eq(incidents.files, MAX_INCIDENTS_PER_HOUR);
    ck_assert_uint_eq(incidents.left_out, 20 - MAX_INCIDENTS_PER_HOUR);
    struct symptom deadlock = symptom_of(TRIGGER_DEADLOCK, "bank", 2);
    pass_with(7200, &deadlock, 1);
    ck_assert_uint_eq(incidents.files, MAX_INCIDENTS_PER_HOUR + 1);
    ck_assert_int_eq(latest_file_s, 3 + 3600);
}
END_TEST

START_TEST(an_incident_is_kept_while_it_lasts_and_for_most_of_keep)
{
    struct symptom deadlock = symptom_of(TRIGGER_DEADLOCK, "bank", 2);
    pass_with(600, &deadlock, 1);
    pass(80);
    ck_assert(incidents_is_kept(&incidents, 0, now_s * NS_PER_S));
    ck_assert(!incidents_is_kept(&incidents, 1, now_s * NS_PER_S));
    pass(20);
    ck_assert(!incidents_is_kept(&incidents, 0, now_s * NS_PER_S));
}
END_TEST

static Suite *incidents_suite(void)
{
    TCase *tests = tcase_create("incidents");
    tcase_add_test(tests, later_symptoms_of_a_pool_and_of_those_that_wait_for_it_are_one_incident);
    tcase_add_loop_test(tests, a_symptom_of_another_pool_is_a_new_incident_unless_the_file_has_its_start, 0,
                        2);
    tcase_add_test(tests, a_thread_that_is_stuck_for_good_hides_no_later_incident);
    tcase_add_test(tests, a_deadlock_gets_its_own_file);
    tcase_add_test(tests, a_symptom_that_keeps_coming_back_stops_firing_until_it_grows);
    tcase_add_test(tests, an_incident_over_the_limit_gets_its_file_later_if_it_lasts);
    tcase_add_test(tests, an_incident_is_kept_while_it_lasts_and_for_most_of_keep);
    Suite *suite = suite_create("incidents");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(incidents_suite);
}
