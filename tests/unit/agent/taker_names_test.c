/* Finding the method that took a lock of java.util.concurrent. */
#include "agent/sample/taker_names.h"

#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/support/suites.h"

enum { DEPTH = 200, LOCKER = FAKE_FIRST_LOCKING_PLACE, OTHER_LOCKER };

static struct label_texts texts;
static struct taker_names takers;
static struct jvm_frame frames[DEPTH];

static void set_up(void)
{
    ck_assert(label_texts_init(&texts));
    takers = taker_names_empty(NULL, &texts);
    for (uintptr_t i = 0; i < DEPTH; i++)
        frames[i] = (struct jvm_frame){.code = i + 1};
}

static void tear_down(void)
{
    taker_names_clear(&takers);
    label_texts_clear(&texts);
}

static const char *find(void)
{
    return label_texts_get(&texts,
                           taker_names_find(&takers, &(struct jvm_stack){.frames = frames, .count = DEPTH}));
}

START_TEST(only_a_single_method_with_a_lock_is_named)
{
    ck_assert_ptr_null(find());
    frames[50].code = LOCKER;
    ck_assert_pstr_eq(find(), "m1000000");
    frames[60] = (struct jvm_frame){.code = LOCKER, .position = 1};
    ck_assert_pstr_eq(find(), "m1000000");
    frames[70].code = OTHER_LOCKER;
    ck_assert_ptr_null(find());
}
END_TEST

/* A running owner has a new stack at nearly each tick, and reading a deep stack takes milliseconds. */
START_TEST(a_frame_is_read_only_once)
{
    enum { LEAVES = 100 };
    frames[50].code = LOCKER;
    uint64_t named_before = fake_frames_named;
    for (uint32_t leaf = 0; leaf < LEAVES; leaf++) {
        frames[0].position = leaf;
        ck_assert_pstr_eq(find(), "m1000000");
    }
    ck_assert_uint_eq(fake_frames_named - named_before, DEPTH - 1 + LEAVES);
}
END_TEST

START_TEST(the_cache_is_bounded)
{
    frames[50].code = LOCKER;
    for (uint32_t leaf = 0; leaf < MAX_TAKER_FRAMES + DEPTH; leaf++) {
        frames[0].position = leaf;
        ck_assert_pstr_eq(find(), "m1000000");
    }
    ck_assert_uint_le(takers.frames.count, MAX_TAKER_FRAMES);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-takers");
    TCase *tests = tcase_create("takers");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, only_a_single_method_with_a_lock_is_named);
    tcase_add_test(tests, a_frame_is_read_only_once);
    tcase_add_test(tests, the_cache_is_bounded);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
