/* The options retain and trigger, which files are deleted, and a disk that is nearly full. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "agent/control/profile_file.h"
#include "base/clock.h"
#include "options/always_on.h"
#include "options/options.h"
#include "output/atomic_file.h"
#include "tests/unit/agent/fakes/control_fixture.h"
#include "tests/unit/agent/fakes/fake_clock.h"
#include "tests/unit/support/fixtures.h"

#define LOOP "start,filter=^in,interval=1ms,loop=10ms,log=log,file=p%n.collapsed"

enum { DISK_BLOCKS = 1000 };

/* If not 0, the disk has DISK_BLOCKS blocks of one byte. So many are free, less the size of our *.txt files.
 */
static _Atomic uint64_t fake_free_blocks;

static uint64_t bytes_of(const char *pattern)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    uint64_t bytes = 0;
    struct stat file;
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (lstat(found.gl_pathv[i], &file) == 0)
            bytes += (uint64_t)file.st_size;
    globfree(&found);
    return bytes;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
int __wrap_fstatvfs(int file, struct statvfs *disk)
{
    (void)file;
    *disk = (struct statvfs){0};
    if (fake_free_blocks > 0)
        *disk = (struct statvfs){
            .f_frsize = 1, .f_blocks = DISK_BLOCKS, .f_bavail = fake_free_blocks - bytes_of("*.txt")};
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static bool exists(const char *path)
{
    struct stat file;
    return lstat(path, &file) == 0;
}

static void put_text(const char *path, const char *mode, const char *text)
{
    FILE *file = fopen(path, mode);
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    fclose(file);
}

static const struct {
    const char *options, *cause;
} refusals[] = {
    {"trigger=spik", "unknown trigger 'spik'; the nearest is 'spike'"},
    {"trigger=spike:5s", "trigger=spike takes no time"},
    {"trigger=slower-than", "needs a time"},
    {"trigger=slower-than:500", "with its unit"},
    {"trigger=stuck:1s", "too short; use 5s or more"},
    {"trigger=stuck,trigger=stuck:1m", "trigger=stuck is given twice"},
    {"dump,trigger=spike", "dump does not take trigger"},
    {"retain=1h", "only the files of loop and trigger"},
    {"loop=1m,retain=500m", "may mean minutes or megabytes; write 500min or 500mb"},
    {"loop=1m,retain=100", "neither an age"},
    {"loop=1m,retain=0h", "would keep nothing"},
    {"loop=1m,retain=1h,retain=2d", "one age and one size"},
};

START_TEST(a_wrong_value_is_refused)
{
    struct options options;
    struct error err;
    ck_assert(!options_parse(&options, refusals[_i].options, &err));
    assert_contains(err.message, refusals[_i].cause);
    options_clear(&options);
}
END_TEST

START_TEST(values_and_defaults)
{
    struct options options;
    ck_assert(options_parse(&options,
                            "trigger=stuck,trigger=slower-than:1.5s,retain=2d,retain=500M,file=%n.txt",
                            &(struct error){0}));
    ck_assert_int_eq(options.triggers[0].time_ns, 10 * NS_PER_S);
    ck_assert_int_eq(options.triggers[1].time_ns, 1500 * NS_PER_MS);
    ck_assert_int_eq(options.keep_ns, 120 * NS_PER_S);
    ck_assert_int_eq(options_retention(&options).age_ns, NS_PER_S * 48 * 3600);
    ck_assert_uint_eq(options_retention(&options).bytes, 500 << 20);
    options_clear(&options);
}
END_TEST

START_TEST(the_name_of_an_incident)
{
    static const char *const names[][2] = {
        {"a.b/c.pb.gz", "a.b/c-%t-spike.pb.gz"}, {"%n.txt", "%n-spike.txt"}, {"a/%t.txt", "a/spike-%t.txt"}};
    char *pattern = incident_file_pattern(names[_i][0], "spike", _i == 2);
    ck_assert_str_eq(pattern, names[_i][1]);
    free(pattern);
}
END_TEST

static struct written_files files = {.max_list_bytes = 1 << 20};
static struct error failure;

/* Writes NUMBER.txt, of 100 bytes, as a set of its own. */
static bool write_numbered(uint64_t number)
{
    struct profile *profile = new_profile(1 << 20);
    char *name = repeated("f", 93, "");
    add_ticks(profile, "p", NULL, push_frames(profile, name), 1);
    free(name);
    struct profile_file file = {.option =
                                    &(struct file_option){.pattern = "%n.txt", .format = FORMAT_COLLAPSED},
                                .number = number,
                                .written = &files};
    written_files_begin_set(&files);
    char *path = profile_file_write(&file, profile, &failure);
    bool is_written = path != NULL;
    if (is_written)
        ck_assert_uint_eq(bytes_of(path), 100);
    free(path);
    profile_free(profile);
    return is_written;
}

static void write_all(uint64_t first, uint64_t end)
{
    for (; first < end; first++)
        ck_assert_msg(write_numbered(first), "%s", failure.message);
}

static void end_files(void)
{
    written_files_clear(&files);
    leave_scratch_directory();
}

START_TEST(a_size_keeps_the_newest_files_and_always_one)
{
    files.retention.bytes = _i ? 350 : 10;
    write_all(0, 8);
    ck_assert_int_eq(count_files(), _i ? 3 : 1);
    ck_assert(exists("000007.txt"));
    ck_assert_int_eq(exists("000005.txt"), _i);
}
END_TEST

START_TEST(a_file_that_is_not_as_we_wrote_it_stays)
{
    fake_clock_begin();
    files.retention.age_ns = NS_PER_S;
    put_text("000005.txt", "we", "of an earlier JVM");
    write_all(0, 6);
    ck_assert(exists("000005+1.txt"));
    char *same = read_text("000000.txt");
    put_text("new", "we", same);
    free(same);
    ck_assert_int_eq(rename("new", "000000.txt"), 0);
    ck_assert_int_eq(rename("000001.txt", "saved"), 0);
    ck_assert_int_eq(symlink("saved", "000001.txt"), 0);
    put_text("000002.txt", "ae", "a remark");
    unlink("000003.txt");
    put_text("000003.txt", "we", "may get the same inode");

    fake_clock_advance(NS_PER_S - 1);
    written_files_prune(&files);
    ck_assert_int_eq(count_files(), 8);
    fake_clock_advance(1);
    written_files_prune(&files);
    ck_assert(!exists("000004.txt") && !exists("000005+1.txt"));
    ck_assert_int_eq(count_files(), 6);
    ck_assert_int_eq(written_files_expiry_ns(&files), INT64_MAX);
    fake_clock_end();
}
END_TEST

START_TEST(the_list_stays_within_its_memory)
{
    files.retention.age_ns = 3600 * NS_PER_S;
    files.max_list_bytes = 300;
    write_all(0, 10);
    ck_assert_uint_le(files.list_bytes, 300);
    ck_assert_int_eq(count_files(), 4);
}
END_TEST

START_TEST(a_tenth_of_the_disk_stays_free_and_only_retain_makes_room)
{
    fake_free_blocks = 450;
    files.retention.bytes = _i ? 10000 : 0;
    write_all(0, 3);
    ck_assert_int_eq(write_numbered(3), _i);
    ck_assert_int_eq(count_files(), 3);
    ck_assert_int_eq(exists("000000.txt"), !_i);

    fake_free_blocks = 300; /* all our files would not be enough */
    files.latest_bytes = 250;
    ck_assert(!write_numbered(4));
    assert_contains(failure.message, "the disk is nearly full");
    ck_assert_int_eq(count_files(), 3);
}
END_TEST

static bool write_while_another_does(void *context, int file, struct error *err)
{
    (void)context;
    (void)err;
    put_text("name", "we", "theirs");
    return dprintf(file, "ours") > 0;
}

START_TEST(a_name_that_is_taken_during_the_write_is_not_replaced)
{
    bool is_taken = false;
    ck_assert(!atomic_file_create("name", write_while_another_does, NULL, &is_taken, &failure));
    ck_assert(is_taken);
    ck_assert_uint_eq(bytes_of("name"), strlen("theirs"));
    ck_assert_int_eq(count_files(), 1);
}
END_TEST

START_TEST(a_loop_deletes_its_own_files_and_no_dump)
{
    expect_done(LOOP ",retain=1k,retain=30ms", "recording");
    expect_done("dump,file=p999999.collapsed", "wrote p999999.collapsed");
    while (attach_with("status") && strstr(last_reply(), " written, 0 deleted"))
        usleep(1000);
    expect_done("stop", "wrote p0");
    ck_assert(!exists("p000000.collapsed"));
    ck_assert(exists("p999999.collapsed"));
}
END_TEST

START_TEST(a_loop_says_once_that_the_disk_is_full_and_goes_on_when_it_is_not)
{
    fake_free_blocks = 50;
    expect_done(LOOP, "recording");
    while (attach_with("status") &&
           (!strstr(last_reply(), "left out: ") || strstr(last_reply(), "left out: 1 ")))
        usleep(1000);
    assert_contains(last_reply(), "files: 0 written, 0 deleted\n");
    fake_free_blocks = DISK_BLOCKS;
    await_text("log", "the disk has room again");
    expect_done("stop", "files, because the disk was nearly full");
    char *log = read_text("log");
    const char *first = strstr(log, "periods get no files until there is room");
    ck_assert_ptr_nonnull(first);
    ck_assert_ptr_null(strstr(first + 1, "periods get no files"));
    free(log);
}
END_TEST

START_TEST(a_loop_on_a_full_disk_can_be_stopped)
{
    fake_free_blocks = 50;
    expect_done(LOOP, "recording");
    expect_refused("stop", "the profile is kept");
    expect_done("stop,file=own.collapsed", "wrote own.collapsed");
    assert_contains(last_reply(), "because the disk is nearly full");
}
END_TEST

START_TEST(a_start_warns_if_incidents_would_get_no_file)
{
    fake_free_blocks = _i ? 50 : DISK_BLOCKS;
    expect_done("start,filter=^in,trigger=deadlock,file=own.collapsed", "recording");
    ck_assert_int_eq(strstr(last_reply(), "incidents get no files until there is room") != NULL, _i);
    expect_done("stop", "wrote own.collapsed");
}
END_TEST

static Suite *retain_suite(void)
{
    TCase *options = tcase_create("options");
    tcase_add_loop_test(options, a_wrong_value_is_refused, 0, COUNT_OF(refusals));
    tcase_add_test(options, values_and_defaults);
    tcase_add_loop_test(options, the_name_of_an_incident, 0, 3);
    TCase *list = tcase_create("written files");
    tcase_add_checked_fixture(list, enter_scratch_directory, end_files);
    tcase_add_loop_test(list, a_size_keeps_the_newest_files_and_always_one, 0, 2);
    tcase_add_test(list, a_file_that_is_not_as_we_wrote_it_stays);
    tcase_add_test(list, the_list_stays_within_its_memory);
    tcase_add_loop_test(list, a_tenth_of_the_disk_stays_free_and_only_retain_makes_room, 0, 2);
    tcase_add_test(list, a_name_that_is_taken_during_the_write_is_not_replaced);
    TCase *loops = tcase_create("loops");
    tcase_add_checked_fixture(loops, control_fixture_open, control_fixture_close);
    tcase_add_test(loops, a_loop_deletes_its_own_files_and_no_dump);
    tcase_add_test(loops, a_loop_says_once_that_the_disk_is_full_and_goes_on_when_it_is_not);
    tcase_add_test(loops, a_loop_on_a_full_disk_can_be_stopped);
    tcase_add_loop_test(loops, a_start_warns_if_incidents_would_get_no_file, 0, 2);
    Suite *suite = suite_create("retain");
    suite_add_tcase(suite, options);
    suite_add_tcase(suite, list);
    suite_add_tcase(suite, loops);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(retain_suite);
}
