/* Reading one file: ours, those of other tools, and broken ones. */
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "input/read.h"
#include "output/pprof/schema.h"
#include "output/stream.h"
#include "profile/model.h"
#include "tests/unit/support/oom_inject.h"
#include "tests/unit/support/recordings.h"

#define SAVE_LITERAL(path, text) save_bytes(path, text, sizeof(text) - 1)

static struct error err;

static void shell(const char *command)
{
    free(output_of(command));
}

static void assert_refused(const char *path, const char *cause)
{
    ck_assert_ptr_null(profile_read(path, TICK_NS, &err));
    assert_contains(err.message, path);
    assert_contains(err.message, cause);
}

static void assert_reads_as(const char *text, const char *expected)
{
    save_bytes("in", text, strlen(text));
    struct profile *profile = load("in");
    assert_collapsed(profile, expected);
    profile_free(profile);
}

START_TEST(outputs_from_the_file_equal_those_from_the_profile)
{
    struct profile *written = random_recording((uint64_t)_i);
    bool drops_idle = _i % 4 == 0;
    if (drops_idle)
        profile_drop_idle(written);
    save(written, "a.pb.gz");
    struct profile *read = load("a.pb.gz");
    ck_assert_uint_eq(read->timeline.bucket_ticks, written->timeline.bucket_ticks);
    for (uint64_t tick = 0; tick < 3000; tick += 370)
        ck_assert_uint_eq(ticks_during(read, NULL, (struct tick_range){tick, 200}),
                          ticks_during(written, NULL, (struct tick_range){tick, 200}));
    const char *const paths[][2] = {{"a.txt", "b.txt"}, {"a.html", "b.html"}, {"a.folded", "b.folded"}};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        save(written, paths[i][0]);
        save(read, paths[i][1]);
    }
    save(read, "b.pb.gz");
    shell("diff a.txt b.txt && cmp a.html b.html && cmp a.folded b.folded");
    if (!drops_idle) /* dropped idle stacks are read back as one stack */
        shell("cmp a.pb.gz b.pb.gz");
    profile_free(read);
    read = load("a.folded");
    save(read, "b.folded");
    shell("cmp a.folded b.folded");
    profile_free(read);
    profile_free(written);
}
END_TEST

START_TEST(a_file_that_another_tool_rewrote_keeps_its_samples)
{
    struct profile *written = new_profile(1 << 20);
    struct profile_labels labels = {"web-*", .state = STATE_BLOCKED, .lock = {"a.Lock", "db-*"}};
    profile_begin_timeline(written, 10);
    for (int i = 0; i < 2; i++) {
        labels.lock.owner_stack = push_frames(written, i ? "own.one" : "own.other");
        profile_add_during(written, &labels, push_frames(written, "main:3 lock:4"), 7,
                           (struct tick_range){0, 7});
    }
    profile_set_times(written, &(struct profile_times){TICK_NS, START_NS, NS_PER_S});
    save(written, "a.pb.gz");
    profile_free(written);
    shell("go tool pprof -raw a.pb.gz | grep -c ' 14  140000000: ' | grep -x 1");
    shell(_i ? "go tool pprof -proto a.pb.gz >b" : "gzip -dc a.pb.gz | LC_ALL=C sed s/java/JAVA/ >b");
    struct profile *read = load("b");
    assert_collapsed(read, "[web-*];main;lock 14\n");
    struct sample sample;
    ck_assert(profile_next_sample(read, &(size_t){0}, &sample));
    ck_assert_int_eq(sample.labels.state, STATE_BLOCKED);
    ck_assert_str_eq(sample.labels.lock.owner_pool, "db-*");
    ck_assert_int_eq(read->times.start_unix_ns, START_NS);
    ck_assert_uint_eq(read->timeline.bucket_ticks, 0);
    assert_contains(read->comments[0].text, "another tool rewrote");
    profile_free(read);
}
END_TEST

START_TEST(untidy_text_reads_as_clean_text)
{
    const char *const texts[] = {
        "[p q];a b;c 2\n[p q];d 3\n",
        "\xef\xbb\xbf[p q];a b;c 2\r\n\r\n[p q];d 3\r\n",
        "\n\n  [p q];a b;c\t 2 \n# remark\n[p q];;d; 1\n[p q];e 0\n\xef\xbb\xbf[p q];d 2",
        "[p q];a b;c 2\r[p q];d 3\r",
    };
    for (int i = 0; i < COUNT_OF(texts); i++)
        assert_reads_as(texts[i], "[p q];a b;c 2\n[p q];d 3\n");
    assert_reads_as("a\xff 1", "[all];a" REPLACEMENT " 1\n");
    assert_reads_as("[unknown];a 1\nb 2\n", "[all];[unknown];a 1\n[all];b 2\n");
    assert_reads_as("[p];[overflow] 4\n[q] 1\n", "[p];[overflow] 4\n[q] 1\n");
}
END_TEST

START_TEST(a_line_may_differ_from_the_previous_at_any_depth)
{
    char *text;
    size_t length;
    FILE *lines = open_memstream(&text, &length);
    for (int depth = 100; depth >= 0; depth--) {
        fputs("[p];", lines);
        for (int i = 0; i < depth; i++)
            fputs("a;", lines);
        fprintf(lines, "b;a %d\n", depth + 1);
    }
    fclose(lines);
    assert_reads_as(text, text);
    free(text);
}
END_TEST

START_TEST(frames_of_other_tools_are_normalized)
{
    assert_reads_as(
        "[w-1 tid=7];java/lang/Thread.run_[j];a/B$$Lambda$12.0x00007f01.run_[i];a/b.c_[0];read_[k] 1\n"
        "[tid=8];a/B$$Lambda$3/1234.get;a/C.<init>;net/http.serve;/lib/libc.so.6;f (a/B.py:1) 2\n",
        "[tid=8];a.B$$Lambda.get;a.C.<init>;net/http.serve;/lib/libc.so.6;f (a/B.py:1) 2\n"
        "[w-1];java.lang.Thread.run;a.B$$Lambda.run;a.b.c;read 1\n");
    SAVE_LITERAL("in",
                 "[w-1 tid=7];java/util/concurrent/ThreadPoolExecutor.getTask;sun/misc/Unsafe.park;futex 1\n"
                 "[w-2 tid=8];java/lang/Thread.sleep 1\n[w-3 tid=9];a/B.compute 1\n");
    struct profile *profile = load("in");
    const enum thread_state states[] = {STATE_WAITING, STATE_SLEEPING, STATE_UNKNOWN};
    struct sample sample;
    for (size_t cursor = 0, i = 0; i < 3; i++) {
        ck_assert(profile_next_sample(profile, &cursor, &sample));
        ck_assert_str_eq(sample.labels.pool, "w-*");
        ck_assert_int_eq(sample.labels.state, states[i]);
        ck_assert_int_eq(sample.labels.idle, i == 0);
    }
    profile_free(profile);
}
END_TEST

START_TEST(each_error_names_its_cause_and_position)
{
    struct profile *profile = random_recording(1);
    save(profile, "a.pb.gz");
    profile_free(profile);
    const char *const cases[][2] = {
        {"printf 'a 1\\r\\n\\r\\nb;c' >bad", "line 3: it does not end in a space and a whole count"},
        {"echo 'a 1.5' >bad", "line 1: the count 1.5 is not a whole number"},
        {"echo 'a -1' >bad", "line 1: the count -1 is negative"},
        {"echo 'a 99999999999999999999999' >bad", "line 1: the counts add up"},
        {"yes 'a 900000000001' | head -n 2 >bad", "line 2: the counts add up"},
        {"(yes 'a 1' | head -n 20; printf 'a\\0 1') >bad", "line 21: it has a NUL"},
        {"(yes 'a;' | head -n 140000 | tr -d '\\n'; echo ' 1') >bad", "line 1: a stack has more than"},
        {"echo '[p];[overflow];a 1' >bad", "line 1: a frame follows [overflow]"},
        {"printf '\\377\\376a\\0' >bad", "UTF-16"},
        {": >bad", "the file is empty"},
        {"head -c 100 a.pb.gz >bad", "byte 100: the file is cut short"},
        {"(cat a.pb.gz; echo more) >bad", "corrupt gzip"},
        {"cat a.pb.gz a.pb.gz >bad", "an id is used twice"},
        {"gzip -dc a.pb.gz | head -c -3 >bad", "runs past the end"},
        {"gzip -dc a.pb.gz | LC_ALL=C sed 's/format 3/format 4/' >bad", "has format 4"},
        {"head -c 20000000 /dev/zero | gzip >bad", "unpacks to more than 500 times"},
        {"truncate -s 2G bad", "limit of 1 GiB"},
        {"rm bad", "No such file"},
        {"mkdir bad", "Is a directory"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        shell(cases[i][0]);
        assert_refused("bad", cases[i][1]);
    }
}
END_TEST

/* Corrects the checksum of a changed file, so that the reader goes on into the extension. */
static void fix_checksum(uint8_t *bytes, size_t length)
{
    const uint8_t trailer[] = {0x08, PPROF_VERSION, 0x15};
    const size_t lead_bytes = 5; /* the tags and lengths of the WallprofExtension and the Trailer */
    uint8_t *at = length > 40 ? memmem(bytes + length - 30, 26, trailer, sizeof trailer) : NULL;
    uint32_t checksum = at ? (uint32_t)crc32_z(0, bytes, (size_t)(at - bytes) - lead_bytes) : 0;
    if (at)
        memcpy(at + sizeof trailer, &checksum, sizeof checksum);
}

START_TEST(a_changed_file_is_read_or_refused)
{
    struct profile *profile = random_recording(1 + (uint64_t)_i);
    const char *path = _i % 3 == 2 ? "a.folded" : "a.pb.gz";
    save(profile, path);
    profile_free(profile);
    static uint8_t original[1 << 16], bytes[sizeof original];
    gzFile in = gzopen(path, "r");
    size_t whole = gzfread(original, 1, sizeof original, in);
    gzclose(in);
    int refusals = 0;
    for (uint64_t round = 0; round < 300; round++) {
        memcpy(bytes, original, whole);
        size_t length = round % 10 ? whole : 1 + random_at(round, 9) % whole;
        for (uint64_t i = 0; i <= round % 3; i++)
            bytes[random_at(round, i) % length] = (uint8_t)random_at(round, 4 + i);
        if (_i % 3 == 0)
            fix_checksum(bytes, length);
        save_bytes("changed", bytes, length);
        profile = profile_read("changed", TICK_NS, &err);
        if (profile && round % 4 == 0)
            save(profile, round % 8 ? "out.html" : "out.pb.gz");
        if (!profile)
            assert_contains(err.message, "changed, ");
        refusals += !profile;
        profile_free(profile);
    }
    ck_assert(refusals > 0 && refusals < 300);
}
END_TEST

START_TEST(a_failed_allocation_loses_no_stack)
{
    struct profile *whole = random_recording(2);
    const char *path = _i ? "a.folded" : "a.pb.gz";
    save(whole, path);
    char *expected = collapsed_text(whole);
    profile_free(whole);
    bool failed = true;
    for (long successes = 0; failed; successes += 1 + successes / 200) {
        fail_allocation_after(successes);
        struct profile *profile = profile_read(path, TICK_NS, &err);
        failed = allocation_failed();
        ck_assert(profile || failed);
        if (profile)
            assert_collapsed(profile, expected);
        profile_free(profile);
    }
    free(expected);
}
END_TEST

START_TEST(a_file_says_when_pyroscope_would_refuse_it)
{
    struct profile *profile = new_profile(64 << 20);
    for (int i = 0; i < 16000; i++)
        add_ticks(profile, "p", NULL, profile_push(profile, STACK_ROOT, &(struct profile_frame){"f", "", i}),
                  1);
    ck_assert_ptr_null(save(profile, "a.pb.gz"));
    shell("! go tool pprof -comments a.pb.gz | grep Pyroscope");
    if (_i == 1) {
        add_ticks(profile, "q", NULL, STACK_ROOT, 1);
    } else {
        char *comment = repeated("long", 1 << 19, "");
        ck_assert(profile_comment(profile, comment, &err));
        free(comment);
    }
    const char *warning = save(profile, "a.pb.gz");
    ck_assert_ptr_nonnull(warning);
    assert_contains(warning, _i ? "16,000 samples" : "2 MiB");
    char *comments = output_of("go tool pprof -comments a.pb.gz | grep Pyroscope");
    assert_contains(comments, warning);
    free(comments);
    profile_free(profile);
}
END_TEST

START_TEST(a_file_says_when_pyroscope_would_cut_its_stacks)
{
    struct profile *profile = new_profile(1 << 20);
    uint32_t stack = STACK_ROOT;
    for (int i = 0; i < 1000; i++)
        stack = profile_push(profile, stack, &(struct profile_frame){"f", "", 0});
    add_ticks(profile, "p", NULL, stack, 1);
    stack = profile_push(profile, stack, &(struct profile_frame){"f", "", 0});
    ck_assert_ptr_null(save(profile, "a.pb.gz"));
    add_ticks(profile, "p", NULL, stack, 1);
    assert_contains(save(profile, "a.pb.gz"), "1,000 frames");
    shell("go tool pprof -comments a.pb.gz | grep -q '1,000 frames'");
    profile_free(profile);
}
END_TEST

START_TEST(sampling_is_read_from_fields_and_never_from_notes)
{
    struct profile *profile = new_profile(1 << 20);
    add_ticks(profile, "p", NULL, STACK_ROOT, 1);
    ck_assert(profile_comment(profile, "options: filter=weighted by up to 900", &err));
    ck_assert(profile_comment(profile, PROFILE_NOTE "only time that is running counts", &err));
    ck_assert(profile_comment_of_kind(profile, COMMENT_WINDOW, PROFILE_NOTE "in any words", &err));
    struct profile_sampling sampling = {.max_weight = _i ? 7 : 0, .states_left_out = _i};
    profile_add_sampling(profile, &sampling);
    save(profile, "a.pb.gz");
    profile_free(profile);
    if (_i == 2)
        shell("go tool pprof -proto a.pb.gz >b.pb.gz 2>/dev/null && mv b.pb.gz a.pb.gz");
    profile = load("a.pb.gz");
    ck_assert_uint_eq(profile->sampling.max_weight, sampling.max_weight);
    ck_assert(profile->sampling.states_left_out == sampling.states_left_out);
    ck_assert_int_eq(profile->comments[1].kind, COMMENT_PLAIN);
    ck_assert_int_eq(profile->comments[2].kind, COMMENT_WINDOW);
    ck_assert_str_eq(profile->comments[2].text, PROFILE_NOTE "in any words");
    profile_free(profile);
}
END_TEST

static Suite *read_suite(void)
{
    TCase *tests = tcase_create("read");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, outputs_from_the_file_equal_those_from_the_profile, 0, 40);
    tcase_add_loop_test(tests, a_file_that_another_tool_rewrote_keeps_its_samples, 0, 2);
    tcase_add_test(tests, untidy_text_reads_as_clean_text);
    tcase_add_test(tests, a_line_may_differ_from_the_previous_at_any_depth);
    tcase_add_test(tests, frames_of_other_tools_are_normalized);
    tcase_add_test(tests, each_error_names_its_cause_and_position);
    tcase_add_loop_test(tests, a_changed_file_is_read_or_refused, 0, 6);
    tcase_add_loop_test(tests, a_failed_allocation_loses_no_stack, 0, 2);
    tcase_add_loop_test(tests, a_file_says_when_pyroscope_would_refuse_it, 0, 2);
    tcase_add_test(tests, a_file_says_when_pyroscope_would_cut_its_stacks);
    tcase_add_loop_test(tests, sampling_is_read_from_fields_and_never_from_notes, 0, 3);
    Suite *suite = suite_create("read");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(read_suite);
}
