/* Merging files, and selecting parts of them. */
#include <stdlib.h>

#include "filter/call_patterns.h"
#include "input/combine/combine.h"
#include "profile/model.h"
#include "profile/time/gaps.h"
#include "tests/unit/support/oom_inject.h"
#include "tests/unit/support/recordings.h"

static struct error err;
static const char *const paths[] = {"a.pb.gz", "b.pb.gz", "c.pb.gz"};

static struct profile *combined(size_t count, struct selection selection)
{
    selection.interval_ns = TICK_NS;
    struct profile *profile = combine_files(paths, count, &selection, &(size_t){0}, &err);
    ck_assert_msg(profile, "%s", err.message);
    return profile;
}

static int64_t time_kept_ns(size_t count, struct selection selection)
{
    struct profile *profile = combined(count, selection);
    int64_t time_ns = (int64_t)profile->totals.ticks * profile->times.interval_ns;
    if (profile->timeline.bucket_ticks > 0)
        ck_assert_uint_eq(ticks_during(profile, NULL, (struct tick_range){0, UINT64_MAX}),
                          profile->totals.ticks);
    profile_free(profile);
    return time_ns;
}

static struct time_spec offset(int64_t time_ms)
{
    return (struct time_spec){TIME_OFFSET, time_ms * NS_PER_MS};
}

/* One thread for 10 s, in a pool that is named after the file. */
static void save_period(int index, int64_t start_s, int64_t interval_ns)
{
    struct profile *profile = new_profile(1 << 20);
    uint64_t ticks = (uint64_t)(10 * NS_PER_S / interval_ns);
    profile_begin_timeline(profile, ticks / 100);
    profile_add_during(profile, &(struct profile_labels){.pool = paths[index]},
                       push_frames(profile, "main work"), ticks, (struct tick_range){0, ticks});
    profile_set_times(profile,
                      &(struct profile_times){interval_ns, START_NS + start_s * NS_PER_S, 10 * NS_PER_S});
    save(profile, paths[index]);
    profile_free(profile);
}

static void assert_noted(const struct profile *profile, const char *part)
{
    bool found = false;
    for (size_t i = 0; i < profile->comment_count; i++)
        found |= strstr(profile->comments[i].text, part) != NULL;
    ck_assert_msg(found, "no note has \"%s\"", part);
}

START_TEST(totals_survive_merging_and_selecting)
{
    const int64_t intervals_ns[] = {TICK_NS, _i % 2 ? 4 * NS_PER_MS : TICK_NS, 3 * TICK_NS};
    int64_t total_ns = 0;
    for (int i = 0; i < COUNT_OF(paths); i++) {
        struct profile *profile = random_recording((uint64_t)_i * 5 + (uint64_t)i + 1);
        int64_t ticks = profile->times.duration_ns / TICK_NS;
        profile->times = (struct profile_times){intervals_ns[i], START_NS + (int64_t)i * _i * 1234567891,
                                                ticks * intervals_ns[i]};
        total_ns += (int64_t)profile->totals.ticks * intervals_ns[i];
        save(profile, paths[i]);
        profile_free(profile);
    }
    ck_assert_int_eq(time_kept_ns(3, (struct selection){0}), total_ns);
    ck_assert_int_eq(time_kept_ns(3, (struct selection){.from = offset(0)}), total_ns);
    unsigned some = 1U << STATE_RUNNING | 1U << STATE_IO;
    ck_assert_int_eq(time_kept_ns(3, (struct selection){.states = some}) +
                         time_kept_ns(3, (struct selection){.states = ~some}),
                     total_ns);
    struct name_filter *with = name_filter_new("web", NULL, &err);
    struct name_filter *without = name_filter_new(NULL, "web", &err);
    ck_assert_int_eq(time_kept_ns(3, (struct selection){.names = with}) +
                         time_kept_ns(3, (struct selection){.names = without}),
                     total_ns);
    name_filter_free(with);
    name_filter_free(without);

    struct profile *first = load(paths[0]);
    int64_t bucket_ms = (int64_t)first->timeline.bucket_ticks * TICK_NS / NS_PER_MS;
    struct time_spec middle = offset(first->times.duration_ns / NS_PER_MS / 2 / bucket_ms * bucket_ms);
    ck_assert_int_eq((middle.ns ? time_kept_ns(1, (struct selection){.to = middle}) : 0) +
                         time_kept_ns(1, (struct selection){.from = middle}),
                     (int64_t)first->totals.ticks * TICK_NS);
    profile_free(first);
}
END_TEST

START_TEST(periods_line_up_and_gaps_are_closed)
{
    save_period(0, 10, TICK_NS);
    save_period(1, 0, TICK_NS);
    save_period(2, 100, TICK_NS);
    struct profile *all = combined(3, (struct selection){0});
    ck_assert_int_eq(all->times.start_unix_ns, START_NS);
    ck_assert_int_eq(all->times.duration_ns, 30 * NS_PER_S);
    ck_assert_uint_eq(ticks_during(all, paths[1], (struct tick_range){0, 1000}), 1000);
    ck_assert_uint_eq(ticks_during(all, paths[0], (struct tick_range){1000, 1000}), 1000);
    ck_assert_uint_eq(ticks_during(all, paths[2], (struct tick_range){2000, 1000}), 1000);
    assert_noted(all, "80.0 s that no file covers, in 1 gap");
    ck_assert_int_eq(profile_unix_ns(all, 1999), START_NS + 20 * NS_PER_S - TICK_NS);
    ck_assert_int_eq(profile_unix_ns(all, 2000), START_NS + 100 * NS_PER_S);
    profile_free(all);

    struct profile *part =
        combined(3, (struct selection){.from = offset(19050), .to = {TIME_UNIX, START_NS + 102 * NS_PER_S}});
    assert_collapsed(part, "[a.pb.gz];main;work 100\n[c.pb.gz];main;work 200\n");
    assert_noted(part, "the window is 19 s to 22 s of 30 s");
    ck_assert_int_eq(part->times.start_unix_ns, START_NS + 19 * NS_PER_S);
    ck_assert_int_eq(profile_unix_ns(part, 200), START_NS + 101 * NS_PER_S);

    save(part, paths[0]);
    struct profile *rest = combined(1, (struct selection){.from = offset(2000)});
    ck_assert_int_eq(profile_unix_ns(rest, 0), START_NS + 101 * NS_PER_S);
    profile_free(rest);
    rest = combined(1, (struct selection){.from = {TIME_UNIX, START_NS + 101 * NS_PER_S}});
    assert_collapsed(rest, "[c.pb.gz];main;work 100\n");
    profile_free(rest);
    profile_free(part);
}
END_TEST

START_TEST(hosts_overlap_at_their_common_interval)
{
    save_period(0, 0, TICK_NS);
    save_period(1, 5, 25 * NS_PER_MS);
    struct profile *all = combined(2, (struct selection){0});
    ck_assert_int_eq(all->times.interval_ns, 5 * NS_PER_MS);
    ck_assert_int_eq(all->times.duration_ns, 15 * NS_PER_S);
    ck_assert_uint_eq(ticks_during(all, NULL, (struct tick_range){0, 1000}), 1000);
    ck_assert_uint_eq(ticks_during(all, NULL, (struct tick_range){1000, 1000}), 2000);
    assert_noted(all, "overlap");
    profile_free(all);
}
END_TEST

START_TEST(a_time_of_day_may_lie_after_midnight)
{
    setenv("TZ", "UTC", 1);
    tzset();
    save_period(0, 6395, TICK_NS); /* 23:59:55 */
    struct time_spec before = {TIME_OF_DAY, (24 * 3600 - 2) * NS_PER_S};
    struct time_spec after = {TIME_OF_DAY, NS_PER_S};
    struct time_spec earlier = {TIME_OF_DAY, NS_PER_S * 23 * 3600};
    ck_assert_int_eq(time_kept_ns(1, (struct selection){.from = before, .to = after}), 3 * NS_PER_S);
    ck_assert_int_eq(time_kept_ns(1, (struct selection){.from = earlier, .to = after}), 6 * NS_PER_S);
}
END_TEST

START_TEST(a_filter_does_not_make_renamed_workers_look_idle)
{
    struct profile *profile = new_profile(1 << 20);
    profile_begin_timeline(profile, 10);
    profile_add_during(profile,
                       &(struct profile_labels){.pool = "web-*", .state = STATE_WAITING, .idle = true},
                       push_frames(profile, "main take"), 1000, (struct tick_range){0, 1000});
    profile_add_during(profile,
                       &(struct profile_labels){.pool = "GET /a", .home = "web-*", .state = STATE_IO},
                       push_frames(profile, "main work"), 3000, (struct tick_range){0, 1000});
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, 10 * NS_PER_S});
    save(profile, paths[0]);
    profile_free(profile);
    struct name_filter *names = name_filter_new("web", NULL, &err);
    profile = combined(1, (struct selection){.names = names, .from = offset(_i ? 6000 : 0)});
    char *text = NULL;
    ck_assert(print_summary(profile, &text));
    assert_contains(text, "web-*                       4      3.0   75%  3.0 renamed out of the filter\n");
    free(text);
    name_filter_free(names);
    profile_free(profile);
}
END_TEST

START_TEST(an_idle_rule_is_applied_or_out_of_memory_is_reported)
{
    save_period(0, 0, TICK_NS);
    struct selection selection = {.interval_ns = TICK_NS,
                                  .idle = {call_patterns_new("idle", (char *[]){(char[]){"^work$"}}, 1, &err),
                                           call_patterns_may_end_in, call_patterns_match, false}};
    bool starved = true;
    for (long n = 0; starved; n++) {
        fail_allocation_after(n);
        struct profile *profile = combine_files(paths, 1, &selection, &(size_t){0}, &err);
        starved = allocation_failed();
        struct sample sample;
        if (profile)
            ck_assert(profile_next_sample(profile, &(size_t){0}, &sample) && sample.labels.idle);
        else
            assert_contains(err.message, "memory");
        ck_assert(profile || starved);
        profile_free(profile);
    }
    call_patterns_free(selection.idle.context);
}
END_TEST

static Suite *combine_suite(void)
{
    TCase *tests = tcase_create("combine");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, totals_survive_merging_and_selecting, 0, 20);
    tcase_add_test(tests, periods_line_up_and_gaps_are_closed);
    tcase_add_test(tests, hosts_overlap_at_their_common_interval);
    tcase_add_test(tests, a_time_of_day_may_lie_after_midnight);
    tcase_add_loop_test(tests, a_filter_does_not_make_renamed_workers_look_idle, 0, 2);
    tcase_add_test(tests, an_idle_rule_is_applied_or_out_of_memory_is_reported);
    Suite *suite = suite_create("combine");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(combine_suite);
}
