/* Throttling, from files that are laid out as the kernel's are. The scratch directory stands for /proc/self.
 */
#include <stdio.h>
#include <stdlib.h>

#include "jvmti/os/cgroup.h"
#include "tests/unit/support/recordings.h"

static const struct layout {
    const char *cgroup, *mountinfo;
    const char *limited; /* the folder of the cgroup with the limit */
    bool is_v1;
} layouts[] = {
    /* v2, in a container with its own cgroup namespace */
    {"0::/\n", "30 25 0:26 / m rw - cgroup2 cgroup rw\n", "m", false},
    /* v2, with the limit on a parent */
    {"0::/pod/app\n", "22 1 8:1 / / rw - ext4 /dev/a rw\n30 25 0:26 / m rw shared:4 - cgroup2 none rw\n",
     "m/pod", false},
    /* v1 beside v2, in a container that sees only its own cgroup */
    {"5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n0::/\n",
     "36 25 0:32 /docker/1f m rw - cgroup cgroup rw,cpu,cpuacct\n"
     "37 25 0:33 /docker/1f set rw - cgroup cgroup rw,cpuset\n"
     "38 25 0:32 /docker/1 other rw - cgroup cgroup rw,cpu,cpuacct\n"
     "39 25 0:34 / unified rw - cgroup2 cgroup2 rw\n",
     "m", true},
    /* v1, with escapes in the mount's root */
    {"1:cpu:/a\\x2db/app\n", "36 25 0:32 /a\\134x2db m rw - cgroup cgroup rw,cpu\n", "m/app", true},
};

static void write_in(const char *folder, const char *name, const char *text)
{
    char path[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    save_bytes(path, text, strlen(text));
}

static void write_counters(const struct layout *layout, int periods, int throttled, int throttled_us)
{
    char text[256];
    snprintf(text, sizeof text, "usage_usec 5\nnr_periods %d\nnr_throttled %d\n%s %d%s\nnr_bursts 0\n",
             periods, throttled, layout->is_v1 ? "throttled_time" : "throttled_usec", throttled_us,
             layout->is_v1 ? "000" : "");
    write_in(layout->limited, "cpu.stat", text);
}

static void write_limit(const struct layout *layout, bool is_limited)
{
    if (layout->is_v1) {
        write_in(layout->limited, "cpu.cfs_quota_us", is_limited ? "150000\n" : "-1\n");
        write_in(layout->limited, "cpu.cfs_period_us", "100000\n");
    } else {
        write_in(layout->limited, "cpu.max", is_limited ? "150000 100000\n" : "max 100000\n");
    }
}

START_TEST(throttling_counts_from_when_a_limit_is_found)
{
    const struct layout *layout = &layouts[_i];
    free(output_of("mkdir -p m/pod/app m/app"));
    write_in(".", "cgroup", layout->cgroup);
    write_in(".", "mountinfo", layout->mountinfo);
    write_counters(layout, 100, 10, 5000);
    write_limit(layout, false);
    struct cpu_cgroup cgroup = {0};
    cpu_cgroup_find_limits(&cgroup, ".");
    ck_assert_uint_eq(cgroup.totals.limit_millicpus, 0);

    write_limit(layout, true);
    cpu_cgroup_find_limits(&cgroup, ".");
    write_counters(layout, 120, 17, 9000);
    cpu_cgroup_update(&cgroup);
    write_in(layout->limited, "cpu.stat", "nr_periods\n\n");
    cpu_cgroup_update(&cgroup);
    write_counters(layout, 1, 1, 1); /* the cgroup was made anew */
    cpu_cgroup_update(&cgroup);
    write_counters(layout, 3, 2, 501);
    cpu_cgroup_update(&cgroup);
    ck_assert_uint_eq(cgroup.totals.limit_millicpus, 1500);
    ck_assert_uint_eq(cgroup.totals.periods, 22);
    ck_assert_uint_eq(cgroup.totals.throttled_periods, 8);
    ck_assert_uint_eq(cgroup.totals.throttled_ns, 4500000);
    free(output_of("rm -r m"));
}

START_TEST(missing_or_malformed_files_mean_no_limit)
{
    struct cpu_cgroup cgroup = {0};
    cpu_cgroup_find_limits(&cgroup, ".");
    write_in(".", "cgroup", "\n:\n0::/app\n");
    cpu_cgroup_find_limits(&cgroup, ".");
    write_in(".", "mountinfo", " - \n - cgroup2\n1 2 3 - cgroup2 a b\n\n");
    cpu_cgroup_find_limits(&cgroup, ".");
    cpu_cgroup_update(&cgroup);
    ck_assert_uint_eq(cgroup.totals.limit_millicpus, 0);
    ck_assert_uint_eq(cgroup.totals.periods, 0);
}

static Suite *cgroup_suite(void)
{
    TCase *tests = tcase_create("cgroup");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, throttling_counts_from_when_a_limit_is_found, 0, COUNT_OF(layouts));
    tcase_add_test(tests, missing_or_malformed_files_mean_no_limit);
    Suite *suite = suite_create("cgroup");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(cgroup_suite);
}
