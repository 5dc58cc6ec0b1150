/* `wallprof report`, on a real file of each format version and on a fresh recording. */
#include "tests/cli/command.h"
#include "tests/jvm/harness/attach.h"

static void copy_files(void)
{
    run("cp '%s'/../tests/cli/files/format-*.pb.gz .", test_env.build);
}

static void expect_ticks(const char *arguments, const char *ticks)
{
    wallprof(0, "report -o sum.folded %s", arguments);
    ck_assert_str_eq(run("awk '{ sum += $NF } END { printf \"%%d\", sum }' sum.folded"), ticks);
}

START_TEST(opens_each_format_version)
{
    copy_files();
    expect_ticks("format-1.pb.gz", "958");
    expect_ticks("format-1.pb.gz --filter worker --state waiting", "146");
    expect_in(wallprof(0, "report format-1.pb.gz --infer=off").out, "36% idle left out");
    expect_in(wallprof(0, "report format-1.pb.gz").out, "51% idle left out"); /* its worker parks for ever */
    expect_ticks("format-2.pb.gz", "7324");
    expect_ticks("format-1.pb.gz format-2.pb.gz --skip '^(?!worker)'", "1737");
    char *summary = wallprof(0, "report format-2.pb.gz").out;
    expect_in(summary, "12 of 12 threads matched");
    expect_in(summary, "held by reloader-* in Stall.reload:36");
    expect_ticks("format-3.pb.gz", "21436");
    summary = wallprof(0, "report format-3.pb.gz --top 10").out;
    expect_in(summary, "held by reloader-* in Stall.reload:36");
    expect_in(summary, "  waits for pricing-* in PriceChain.load:31 > HikariDataSource.getConnection\n");
    expect_in(summary, "which probably waits for sched-* (outside the filter): 3 of 4 connections, in ");
    expect_in(summary, "5.5       5.5  probably sched-* (outside the filter) in PriceChain.export:26");
    expect_in(summary, "DEADLOCK for 9.5 s");
    expect_in(summary, "JVM pauses: 4, total 60 ms");
    summary = wallprof(0, "report format-3.pb.gz --filter '^http' --from 2 --to 8").out;
    expect_in(summary, "which probably waits for sched-* (outside the filter): 3 of 4 connections, in ");
}
END_TEST

/* The program had 50 tasks a second of 20 ms, and one in 50 took 600 ms more. */
START_TEST(opens_the_requests_of_format_3)
{
    copy_files();
    char *summary = wallprof(0, "report format-3-requests.pb.gz").out;
    expect_in(summary, "slowest 2% of web-* (over 600 ms): 100% in S.nap:3");
    expect_in(summary, "37% in 4 waits of 80 ms or more: median 600 ms, longest 610 ms");
    expect_in(summary, "(200 kept, none dropped)\n620 ms at 0.1 s (22:07:42.2 UTC): S$Order on web-5");
    expect_in(wallprof(0, "report format-3-requests.pb.gz --slower-than 300ms").out,
              "(4 kept, none dropped)");
}
END_TEST

/* Each file has its summary beside it. The notes, verdicts and figures are those of the release that wrote
 * it, with today's headings and callers. */
START_TEST(the_notes_of_format_2_keep_their_meaning)
{
    run("cp '%s'/../tests/cli/files/notes-2-* .", test_env.build);
    ck_assert_str_eq(wallprof(0, "report notes-2-states.pb.gz").out, read_file("notes-2-states.txt"));
    wallprof(0, "report notes-2-states.pb.gz -o migrated.pb.gz");
    ck_assert_str_eq(wallprof(0, "report migrated.pb.gz").out, read_file("notes-2-states.txt"));
    ck_assert_ptr_null(strstr(wallprof(0, "report migrated.pb.gz --from 0.5").out, "2 s to 3 s"));
    wallprof(0, "report notes-2-weight.pb.gz -o migrated.pb.gz");
    ck_assert_str_eq(wallprof(0, "report migrated.pb.gz").out, read_file("notes-2-weight.txt"));
    expect_in(run("go tool pprof -comments migrated.pb.gz"), "wallprof max_weight=126\n");
}
END_TEST

START_TEST(narrows_by_time_state_and_idleness)
{
    copy_files();
    /* Four threads stalled from 1.6 s to 3.6 s. */
    expect_ticks("format-2.pb.gz --from 2 --to 3s --state io,blocked", "400");
    expect_ticks("format-2.pb.gz --from 2 --to 3s --filter web --busy --idle 'Stall\\.reserve'", "0");
    expect_in(wallprof(0, "report format-2.pb.gz --from 2040ms --to 2.91 -o a.html").err,
              "the window is 2 s to 3 s of 5.5 s");
    expect_ticks("format-2.pb.gz --from 2026-12-25T16:42:27Z --to 2026-12-25T16:42:27.05Z --filter web",
                 "80");
    expect_in(run("env TZ=UTC-2 %s report format-2.pb.gz --from 18:42:27", command_path()),
              "the window is 2.3 s to");
    ck_assert_str_eq(wallprof(0, "report format-2.pb.gz --last 2s").out,
                     wallprof(0, "report format-2.pb.gz --from 3.5").out);
    expect_ticks("format-2.pb.gz --last 1h", "7324");
}
END_TEST

START_TEST(gives_what_the_agent_gave)
{
    struct jvm *jvm = jvm_with_workers("");
    jvm_call(jvm, "Locks.standStill");
    wallprof(0, "record %d -d 500ms -o a.pb.gz -o a.txt -o a.html -o a.folded", jvm->child.pid);
    ck_assert_str_eq(wallprof(0, "report a.pb.gz").out, read_file("a.txt"));
    run("%s report - -o b.html -o b.folded <a.pb.gz && cmp a.html b.html && cmp a.folded b.folded",
        command_path());
    run("%s report a.folded -o - | %s report - --format collapsed | cmp - a.folded", command_path(),
        command_path());
}
END_TEST

static char *pool_figures(const char *summary, const char *pool)
{
    const char *row = strstr(summary, text_of("\n%s ", pool));
    ck_assert_msg(row, "%s", summary);
    row += 1 + strlen(pool);
    row += strspn(row, " ");
    return text_of("%.*s", (int)strcspn(row, "%"), row);
}

/* Four threads of web-* stalled on a lock for 2 of 5.5 s. */
START_TEST(focus_and_ignore_narrow_the_stacks_and_leave_the_pools_whole)
{
    copy_files();
    char *whole = wallprof(0, "report format-2.pb.gz -o - --format collapsed").out;
    char *through = wallprof(0, "report format-2.pb.gz --focus 'Stall\\.re' --format collapsed").out;
    char *others = wallprof(0, "report format-2.pb.gz --ignore 'Stall\\.re' --format collapsed").out;
    ck_assert_int_gt(count_in(through, "\n"), 0);
    ck_assert_int_eq(count_in(through, "\n") + count_in(others, "\n"), count_in(whole, "\n"));
    run("%s report format-2.pb.gz --format collapsed | grep 'Stall\\.re' >expected", command_path());
    ck_assert_str_eq(through, read_file("expected"));
    ck_assert_str_eq(wallprof(0, "report format-2.pb.gz --focus Stall --ignore Stall --format collapsed").out,
                     "");
    expect_in(wallprof(0, "report format-2.pb.gz --focus '^Stall.java$' --format collapsed").out, ";Stall.");

    char *summary = wallprof(0, "report format-2.pb.gz").out;
    wallprof(0, "report format-2.pb.gz --focus 'Stall\\.re' -o a.txt -o a.pb.gz");
    char *narrowed = read_file("a.txt");
    expect_in(narrowed, "note: narrowed to stacks through 'Stall\\.re'\n");
    expect_in(narrowed, "of the busy time in focus\n");
    expect_in(narrowed, "(SHARE is of the busy time in focus)");
    ck_assert_str_eq(pool_figures(narrowed, "web-*"), pool_figures(summary, "web-*"));
    ck_assert_str_eq(wallprof(0, "report a.pb.gz").out, narrowed);
    expect_not_in(run("go tool pprof -traces a.pb.gz"), "getTask");

    expect_in(wallprof(0, "report format-2.pb.gz --focus nowhere").out, "No busy time is in focus.");
    expect_in(wallprof(0, "report format-2.pb.gz --focus nowhere -o a.folded").err, "no stack is in focus");
    refused(2, "--ignore", "report format-2.pb.gz --ignore '('");

    char *diff = wallprof(0, "diff format-2.pb.gz format-2.pb.gz --ignore once").out;
    expect_not_in(diff, "  reloader-*\n");
    char *whole_diff = wallprof(0, "diff format-2.pb.gz format-2.pb.gz").out;
    expect_in(diff, text_of("%.*s", (int)strcspn(whole_diff, "\n"), whole_diff)); /* the part that is idle */
}
END_TEST

START_TEST(the_agent_narrows_what_it_writes)
{
    struct jvm *jvm = jvm_with_workers("");
    pid_t pid = jvm->child.pid;
    jvm_call(jvm, "Pools.parkDeep deep 3");
    wallprof(0, "record %d -d 200ms --focus Threads.nest -o a.collapsed -o a.txt", pid);
    expect_owners(folded_read("a.collapsed", 10), "[deep-*]");
    expect_in(read_file("a.txt"), "note: narrowed to stacks through 'Threads.nest'");

    wallprof(0, "start %d --filter '^(worker|deep)' --ignore Threads.nest -o b.collapsed", pid);
    let_time_pass(100 * NS_PER_MS);
    wallprof(0, "dump %d --ignore nowhere -o c.collapsed", pid);
    expect_owners(folded_read("c.collapsed", 10), "[deep-*] [worker-*]");
    expect_in(wallprof(0, "dump %d --focus nowhere -o d.collapsed", pid).err, "no stack is in focus");
    wallprof(0, "stop %d", pid);
    expect_owners(folded_read("b.collapsed", 10), "[worker-*]");
    jvm_finish(jvm);
}
END_TEST

START_TEST(the_agent_joins_small_pools_and_group_parts_them)
{
    struct jvm *jvm = jvm_with_workers("");
    pid_t pid = jvm->child.pid;
    for (int i = 0; i < 3; i++)
        jvm_call(jvm, "Pools.park runner-%d 1", i);
    wallprof(0, "start %d --filter '^runner' -o a.collapsed -o a.txt -o a.pb.gz", pid);
    let_time_pass(100 * NS_PER_MS);
    wallprof(0, "stop %d", pid);
    expect_owners(folded_read("a.collapsed", 10), "[runner-*-*]");
    ck_assert_str_eq(wallprof(0, "report a.pb.gz").out, read_file("a.txt"));
    expect_in(wallprof(0, "report a.pb.gz --group '^(runner-[0-9])'").out, "\nrunner-2 ");
    jvm_finish(jvm);
}
END_TEST

START_TEST(takes_the_times_that_collapsed_stacks_lack)
{
    run("echo '[w-*];main;work 600' >a.folded");
    expect_in(wallprof(0, "report a.folded").out, "give --duration");
    expect_in(wallprof(0, "report a.folded -i 50ms -d 10").out, " 3.0 ");
    run("echo 'main;work 1003450981' >totals.folded");
    expect_in(wallprof(0, "report totals.folded -d 1").out, "over a million threads");
    run("seq 16001 | sed 's/.*/f& 1/' >-many");
    expect_in(wallprof(0, "report -o a.pb.gz -- -many").err, "more than 16,000 samples");
}
END_TEST

START_TEST(report_and_diff_take_group)
{
    run("printf '[a-1 tid=1];work 2\\n[a-b-1 tid=2];work 3\\n' >a.folded");
    expect_in(wallprof(0, "report a.folded --group '^(a)-' --format pprof -o a.pb.gz").err, "wrote");
    expect_in(run("go tool pprof -tags -sample_index=samples a.pb.gz"), "100%): a\n");
    run("echo '[c-x-*];work 5' >before.folded");
    run("echo '[c-y-*];work 9' >after.folded");
    expect_in(wallprof(0, "diff before.folded after.folded -d 1").out, "c-x-*");
    ck_assert_ptr_null(
        strstr(wallprof(0, "diff before.folded after.folded -d 1 --group '^(c)-'").out, "c-x"));
    refused(2, "has no capture", "report a.folded --group a");
}
END_TEST

START_TEST(app_goes_from_the_agent_into_files_and_can_be_replaced)
{
    struct jvm *jvm = jvm_with_workers("");
    wallprof(0, "start %d --filter worker --infer=off --app 'Threads.park'", jvm->child.pid);
    let_time_pass(100 * NS_PER_MS);
    attach(jvm, "dump,file=own.txt,app=runOrHalt");
    wallprof(0, "stop %d -o a.pb.gz", jvm->child.pid);
    expect_in(read_file("own.txt"), "waiting   Threads.runOrHalt:");
    expect_in(wallprof(0, "report a.pb.gz a.pb.gz").out,
              "note: the application is what --app 'Threads.park' matches\n");
    expect_in(wallprof(0, "report a.pb.gz").out, "waiting   Threads.parkForever:");
    wallprof(0, "report a.pb.gz --app runOrHalt -o b.pb.gz");
    expect_in(wallprof(0, "report b.pb.gz").out, "waiting   Threads.runOrHalt:");
    expect_in(wallprof(0, "diff a.pb.gz a.pb.gz --app runOrHalt").out, "waiting   Threads.runOrHalt:");
    refused(2, "--app ( is not a valid regex", "report a.pb.gz --app '('");
    refused(2, "--app ( is not a valid regex", "record %d --app '('", jvm->child.pid);
    jvm_finish(jvm);
}
END_TEST

START_TEST(names_each_mistake)
{
    copy_files();
    refused(2, "report needs a file", "report");
    refused(2, "the nearest is --from", "report a --frm 1");
    refused(2, "report does not take --depth", "report a --depth 1");
    refused(2, "given twice", "report a --to 1 --to 2");
    refused(2, "only once", "report - -");
    refused(2, "the nearest is 'blocked'", "report a --state blokced");
    refused(2, "state 'cpu'; the states are ", "report a --state cpu");
    refused(2, "error: --last soon is not a time", "report a --last soon");
    refused(2, "neither --from nor --to", "report a --last 1 --to 2");
    refused(2, "error: --top 0 is not allowed", "report a --top 0");
    refused(2, "error: --filter [web-*] is not a valid regex", "report a --filter '[web-*]'");
    refused(4, "warning: --filter w*b-* is read as a regex; to match that name, write 'w.*b-'",
            "report format-2.pb.gz --filter 'w*b-*' --skip .");
    refused(2, "--from noon is no time", "report a --from noon");
    refused(2, "is no time", "report a --from 2026-02-31T10:00");
    refused(2, "later than --from", "report a --from 2 --to 1");
    refused(2, "no known ending", "report a -o a.xyz");
    refused(1, "cannot read a", "report a");
    refused(1, "format-1.pb.gz has no timeline", "report format-*.pb.gz --from 1");
    refused(1, "there are 5.5 s", "report format-2.pb.gz --from 1m");
    refused(1, "one of the files to read", "report format-2.pb.gz -o ./format-2.pb.gz");
    refused(1, "cannot write to stdout", "report format-2.pb.gz >/dev/full");
    refused(4, "'web-*'", "report format-2.pb.gz --filter nobody -o a.txt");
    run("test ! -e a.txt");
    run("seq 200 | tr 0-9 g-p | sed 's/.*/[pool-&];work 1/' >many.folded");
    refused(4, "', and more\n", "report many.folded --filter nobody");
}
END_TEST

Suite *report_suite(void)
{
    Suite *suite = suite_create("report");
    add_test(suite, opens_each_format_version);
    add_test(suite, opens_the_requests_of_format_3);
    add_test(suite, the_notes_of_format_2_keep_their_meaning);
    add_test(suite, narrows_by_time_state_and_idleness);
    add_test(suite, gives_what_the_agent_gave);
    add_test(suite, takes_the_times_that_collapsed_stacks_lack);
    add_test(suite, report_and_diff_take_group);
    add_test(suite, app_goes_from_the_agent_into_files_and_can_be_replaced);
    add_test(suite, names_each_mistake);
    add_test(suite, focus_and_ignore_narrow_the_stacks_and_leave_the_pools_whole);
    add_test(suite, the_agent_narrows_what_it_writes);
    add_test(suite, the_agent_joins_small_pools_and_group_parts_them);
    return suite;
}
