/* The summary and the diff as JSON, read with jq. */
#include "tests/cli/command.h"
#include "tests/jvm/harness/attach.h"

/* condition has no single quote. */
static void expect_json(const char *path, const char *condition)
{
    struct outcome outcome = outcome_of("jq -e '%s' %s", condition, path);
    ck_assert_msg(outcome.code == 0, "%s does not hold: %.300s\n%.2500s", condition, outcome.err,
                  read_file(path));
}

static void copy_stall(void)
{
    run("cp '%s'/../tests/cli/files/format-2.pb.gz stall.pb.gz", test_env.build);
}

START_TEST(the_summary_has_the_figures_of_the_text)
{
    copy_stall();
    wallprof(0, "report stall.pb.gz -o a.json -o a.txt");
    expect_json("a.json", ".schema_version == 1 and .kind == \"summary\"");
    expect_json("a.json", ".recording | .duration_s == 5.5 and .interval_ms == 10 and .samples == 7324 and "
                          ".matched_threads == 12 and .jvm_threads == 12");
    expect_json("a.json", "([.causes[].share_percent] | add) - 100 | fabs < 0.001");
    expect_json("a.json", "([.pools[].busy_threads] | add) - .recording.busy_threads | fabs < 0.001");
    expect_json("a.json", ".spikes[0] | .pool == \"web-*\" and .threads == 4 and .start_s == 1.6 and "
                          ".duration_s == 2.1 and .cause.state == \"blocked\"");
    expect_json("a.json",
                ".causes[] | select(.site.function == \"Stall.reserve\" and .lock) | .owners[0] | "
                ".pool == \"reloader-*\" and .site.function == \"Stall.reload\" and .site.line == 36");
    run("jq -r '.pools[:3][].name, .causes[:3][].where' a.json | while read -r name; do "
        "grep -qF -e \"$name\" a.txt || exit 1; done");

    wallprof(0, "report stall.pb.gz --top 1 --from 1 --format json >top.json");
    expect_json("top.json", "(.pools | length) == 1 and (.causes | length) == 1 and .other_pools.count > 1");
    expect_json("top.json", ".causes[0].share_percent + .other_causes.share_percent - 100 | fabs < 0.001");
    expect_json("top.json", ".notes[0] | startswith(\"the window is 1 s to\")");
}
END_TEST

START_TEST(the_diff_names_its_unit)
{
    run("echo '[w-*];shop.A.b 100' >a.folded");
    run("printf '[w-*];shop.A.b 300\\n[x-*];shop.C.d 100\\n' "
        ">b.folded");
    wallprof(0, "diff a.folded b.folded -d 1 --format json >threads.json");
    expect_json("threads.json", ".kind == \"diff\" and .unit == \"threads\" and .total.change_threads == 3");
    expect_json("threads.json", ".causes[0] | .where == \"A.b\" and .before_threads == 1 and "
                                ".after_threads == 3 and .relative_change_percent == 200");
    expect_json("threads.json", ".pools[1] | .name == \"x-*\" and .relative_change_percent == null");

    expect_in(wallprof(0, "diff b.folded a.folded --per 1000,10000000 --top 1 -o per.json").out, "BEFORE");
    expect_json("per.json", ".causes[0].after_ms_per_request == 0.0001 and .before.requests == 1000 and "
                            ".other_causes.change_ms_per_request == -1 and .before.duration_s == null");
    expect_json("per.json", ".notes[0] | contains(\"counts as 10 ms\")");
    refused(2, "give --format summary, json or html", "diff a.folded b.folded --format pprof");
}
END_TEST

/* Each key must be in the manual, as `key`. */
START_TEST(every_member_is_documented)
{
    copy_stall();
    wallprof(0, "report stall.pb.gz -o a.json");
    wallprof(0, "diff stall.pb.gz stall.pb.gz -o b.json");
    char *missing = run("jq -rs '[paths[] | strings] | unique[]' a.json b.json | while read -r key; do "
                        "grep -qF \"\\`$key\\`\" '%s/../docs/json.md' || echo \"$key\"; done",
                        test_env.build);
    ck_assert_str_eq(missing, "");
}
END_TEST

START_TEST(the_agent_and_each_command_write_it)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    pid_t pid = jvm->child.pid;
    jvm_call(jvm, "Pools.park a\"\\\033[2J</script> 1");
    const char *has_pools = "(.pools[] | select(.name == \"worker-*\") | .threads) == 3 and "
                            "any(.pools[]; .name == \"a\\\"\\\\\\u001b[2J</script>-*\")";
    wallprof(0, "record %d -d 200ms --format json -o - >record.json", pid);
    expect_json("record.json", has_pools);
    expect_not_in(read_file("record.json"), "\033");

    attach(jvm, "start,file=agent.json,top=2");
    let_time_pass(100 * NS_PER_MS);
    wallprof(0, "dump %d -o dump.json", pid);
    expect_json("dump.json", has_pools);
    wallprof(0, "dump %d -o top.json --top 1", pid);
    expect_json("top.json", "(.pools | length) == 1");
    expect_in(attach(jvm, "dump,file=many.json,top=5000"), "the JVM lists at most 100 rows");
    expect_json("many.json", has_pools);
    attach(jvm, "stop");
    expect_json("agent.json", "(.pools | length) == 2 and .other_pools.count > 0");
    jvm_finish(jvm);
}
END_TEST

Suite *json_suite(void)
{
    Suite *suite = suite_create("json");
    add_test(suite, the_summary_has_the_figures_of_the_text);
    add_test(suite, the_diff_names_its_unit);
    add_test(suite, every_member_is_documented);
    add_test(suite, the_agent_and_each_command_write_it);
    return suite;
}
