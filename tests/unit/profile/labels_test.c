/* These tests loop over label_table, so they cover a new label without a change. */
#include <stdio.h>
#include <stdlib.h>

#include "profile/label_remap.h"
#include "profile/merge.h"
#include "profile/model.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/recordings.h"

/* The value of a text label is its key, so that no two are equal. */
static const char *value_for(enum label label)
{
    if (label == LABEL_CONTEXT)
        return "tenant=context";
    if (label_table[label].type == LABEL_TYPE_TEXT)
        return label_table[label].key;
    return label_table[label].type == LABEL_TYPE_STATE ? "io" : "true";
}

static struct profile_labels all_labels(void)
{
    const char *values[LABEL_COUNT];
    for (enum label label = 0; label < LABEL_COUNT; label++)
        values[label] = value_for(label);
    return labels_parse(values);
}

/* The labels that are dropped no earlier than at last_kept must have their values, and the others none. */
static void assert_labels(const struct profile_labels *labels, enum label_drop last_kept)
{
    for (enum label label = 0; label < LABEL_COUNT; label++)
        ck_assert_pstr_eq(label_get(labels, label),
                          label_table[label].drop <= last_kept ? value_for(label) : NULL);
}

static struct sample only_sample(const struct profile *profile)
{
    struct sample sample;
    ck_assert_uint_eq(profile_totals(profile).samples, 1);
    ck_assert(profile_next_sample(profile, &(size_t){0}, &sample));
    return sample;
}

START_TEST(each_row_is_valid)
{
    for (enum label label = 0; label < LABEL_COUNT; label++) {
        const struct label_info *info = &label_table[label];
        ck_assert_ptr_nonnull(info->key);
        ck_assert_int_eq(label_with_key(info->key), label);
        ck_assert(info->needs < label || label == LABEL_POOL);
        /* samples_init creates the sets for these two only. */
        ck_assert_int_eq(info->drop == DROP_NEVER, label == LABEL_STATE || label == LABEL_IDLE);
    }
}
END_TEST

START_TEST(each_label_survives_a_file_and_a_merge_and_reaches_the_page)
{
    struct error err;
    struct profile *written = new_profile(1 << 20);
    struct profile_labels labels = all_labels();
    labels.out_of_focus = false; /* it keeps a sample out of the standard samples and the page */
    profile_add(written, &labels, push_frames(written, "main"), 3);
    profile_set_times(written, &(struct profile_times){.interval_ns = 1000000});
    save(written, "a.pb.gz");
    if (_i == 1) /* leaves only the standard samples */
        free(output_of("go tool pprof -proto a.pb.gz >b && mv b a.pb.gz"));
    struct profile *read = load("a.pb.gz");
    struct profile *merged = new_profile(1 << 20);
    ck_assert(profile_merge(merged, read, &(struct merge){0}, &err));
    struct sample sample = only_sample(merged);
    sample.labels.out_of_focus = true;
    assert_labels(&sample.labels, DROP_WITH_OWNER);

    save(merged, "a.html");
    char *page = read_text("a.html");
    char *values = strstr(page, "\"values\":{");
    ck_assert_ptr_nonnull(values);
    *strchr(values, '}') = '\0';
    for (enum label label = 0; label < LABEL_COUNT; label++)
        if (label != LABEL_HOME && label != LABEL_OUT_OF_FOCUS) /* the home becomes the page's pool */
            assert_contains(values, label_table[label].key);
    free(page);
    profile_free(written);
    profile_free(read);
    profile_free(merged);
}
END_TEST

static void assert_dropped_with_its_step(enum label dropped)
{
    enum { LIMIT_BYTES = 1 << 16 };
    char *too_long = repeated("x", LIMIT_BYTES, "");
    const char *values[LABEL_COUNT];
    for (enum label label = 0; label < LABEL_COUNT; label++)
        values[label] = label == dropped ? too_long : value_for(label);
    struct profile_labels labels = labels_parse(values);
    struct profile *profile = new_profile(LIMIT_BYTES);
    uint32_t stack = push_frames(profile, "main");
    profile_add(profile, &labels, stack, 3);

    struct sample sample = only_sample(profile);
    enum label_drop step = label_table[dropped].drop;
    ck_assert_uint_eq(sample.ticks, 3);
    ck_assert_uint_eq(sample.stack, step == DROP_WITH_OWNER ? stack : STACK_OVERFLOW);
    if (step == DROP_WITH_POOL) {
        ck_assert_str_eq(sample.labels.pool, "[overflow]");
        sample.labels.pool = NULL;
    }
    assert_labels(&sample.labels, step - 1);
    free(too_long);
    profile_free(profile);
}

START_TEST(a_label_that_does_not_fit_is_dropped_with_its_step)
{
    for (enum label label = 0; label < LABEL_COUNT; label++)
        if (label_table[label].type == LABEL_TYPE_TEXT)
            assert_dropped_with_its_step(label);
}
END_TEST

START_TEST(an_owner_without_a_lock_is_ignored)
{
    const char *values[LABEL_COUNT] = {
        [LABEL_POOL] = "p", [LABEL_OWNER_POOL] = "q", [LABEL_OWNER_THREAD] = "q-1"};
    struct profile_labels labels = labels_parse(values);
    ck_assert_ptr_null(labels.lock.owner_pool);
    ck_assert_ptr_null(labels.lock.owner_thread);
}
END_TEST

/* With more threads than the cache has entries, and in the second run more than the profile can hold. */
START_TEST(ids_give_the_same_profile_as_texts)
{
    enum { THREADS = 4 * LABEL_REMAP_ENTRIES };
    size_t limit_bytes = _i == 0 ? 1 << 20 : 1 << 15;
    struct profile *by_text = new_profile(limit_bytes);
    struct string_table texts = strings_empty();
    struct label_remap remap = {.from = &texts, .to = new_profile(limit_bytes)};
    for (int i = 0; i < 4 * THREADS; i++) {
        char name[32];
        snprintf(name, sizeof name, "thread-%d", i / 2 % THREADS);
        struct profile_labels labels = {.pool = "p", .thread = name, .state = STATE_IO};
        struct label_ids ids;
        ck_assert(labels_to_ids(&labels, &texts, NO_BUDGET, &ids));
        const char *frames = i % 2 ? "a" : "a b";
        struct tick_range when = {.first_tick = 0, .length = 1};
        profile_add_during(by_text, &labels, push_frames(by_text, frames), 1, when);
        label_remap_add(&remap, &ids, push_frames(remap.to, frames), 1, when);
    }
    ck_assert_int_eq(profile_totals(by_text).overflow_ticks > 0, _i == 1);
    char *expected = collapsed_text(by_text);
    assert_collapsed(remap.to, expected);
    free(expected);
    strings_clear(&texts);
    profile_free(by_text);
    profile_free(remap.to);
}
END_TEST

static Suite *labels_suite(void)
{
    TCase *tests = tcase_create("labels");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, each_row_is_valid);
    tcase_add_loop_test(tests, each_label_survives_a_file_and_a_merge_and_reaches_the_page, 0, 2);
    tcase_add_test(tests, a_label_that_does_not_fit_is_dropped_with_its_step);
    tcase_add_test(tests, an_owner_without_a_lock_is_ignored);
    tcase_add_loop_test(tests, ids_give_the_same_profile_as_texts, 0, 2);
    Suite *suite = suite_create("labels");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(labels_suite);
}
