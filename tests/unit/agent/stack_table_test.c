/* The stack table's cache, which keeps known frames from being named again. */
#include "agent/sample/stack_table.h"

#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/support/suites.h"

enum { STACKS = 3000 };

/* Interns STACKS stacks of one frame each, and returns how many frames had to be named. */
static uint64_t intern_all(struct stack_table *table)
{
    uint64_t named_before = fake_frames_named;
    for (uintptr_t place = 1; place <= STACKS; place++) {
        struct jvm_frame frame = {.code = place};
        struct jvm_stack stack = {.frames = &frame, .count = 1};
        struct stack_ids ids = {0};
        ck_assert_int_eq(stack_table_intern(table, JVM_STACK, &stack, &ids), JVM_STACK);
    }
    return fake_frames_named - named_before;
}

/* A table whose stacks all fit may never be compacted, so the cache must not wait for that to grow. */
START_TEST(the_cache_grows_as_soon_as_the_limit_is_raised)
{
    struct error err;
    struct stack_table *table = stack_table_new(4 << 20, 8, &(struct idle_test){0}, &err);
    stack_table_raise_limit(table, 32 << 20);
    ck_assert_uint_eq(intern_all(table), STACKS);
    /* Collisions evict about a sixth of the frames from the largest cache, and half from the smallest. */
    ck_assert_uint_lt(intern_all(table), STACKS / 4);
    stack_table_free(table);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("sampler-stacks");
    TCase *tests = tcase_create("stacks");
    tcase_add_test(tests, the_cache_grows_as_soon_as_the_limit_is_raised);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
