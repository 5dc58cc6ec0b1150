/* Writes random recordings into the current directory as seeds. They are made under Check's runner, which
 * tests/unit/support/recordings.c needs. */
#include <stdio.h>

#include "tests/unit/support/recordings.h"

START_TEST(seeds_are_written)
{
    struct profile *profile = random_recording((uint64_t)_i);
    char path[32];
    snprintf(path, sizeof path, "%d.pb.gz", _i);
    save(profile, path);
    snprintf(path, sizeof path, "%d.folded", _i);
    save(profile, path);
    profile_free(profile);
}
END_TEST

START_TEST(incidents_are_written)
{
    struct profile *profile = random_incident((uint64_t)_i);
    char path[32];
    snprintf(path, sizeof path, "incident-%d.pb.gz", _i);
    save(profile, path);
    profile_free(profile);
}
END_TEST

static Suite *seeds_suite(void)
{
    TCase *tests = tcase_create("seeds");
    tcase_add_loop_test(tests, seeds_are_written, 0, 100);
    tcase_add_loop_test(tests, incidents_are_written, 0, 24);
    Suite *suite = suite_create("seeds");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(seeds_suite);
}
