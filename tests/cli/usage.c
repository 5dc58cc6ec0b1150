/* The command line, which is checked before any JVM is looked for. */
#include <string.h>

#include "base/version.h"
#include "options/table.h"
#include "tests/cli/command.h"

#define NO_PID "2147483647"

START_TEST(names_each_mistake)
{
    const char *const cases[][2] = {
        {"", "Usage: wallprof"},
        {"recrod 1", "the nearest is 'record'"},
        {"view 1", "unknown command 'view'; `wallprof --help` lists"},
        {"record " NO_PID " --verbose", "unknown option --verbose; see `wallprof record --help`"},
        {"record", "record needs a JVM"},
        {"record " NO_PID " --fliter x", "the nearest is --filter"},
        {"record " NO_PID " -x", "no option -x"},
        {"record " NO_PID " --filter", "--filter needs a value"},
        {"record " NO_PID " --filter ''", "--filter needs a value"},
        {"record " NO_PID " --filter '(a' --skip 'b)'", "offset 2"},
        {"record " NO_PID " --filter a --filter b", "given twice"},
        {"record " NO_PID " -i 5", "error: --interval 5 needs a unit"},
        {"record " NO_PID " --threads=maybe", "use --threads or --threads=off"},
        {"record " NO_PID " -o app.xyz", "error: -o app.xyz has no known ending"},
        {"record " NO_PID " -o - -o -", "given twice"},
        {"record " NO_PID " --timeout 0", "--timeout 0 is not allowed"},
        {"record " NO_PID " --tmpdir tmp", "absolute path"},
        {"record " NO_PID " --force=no", "--force takes no value"},
        {"record " NO_PID " 2", "unexpected argument '2'"},
        {"record " NO_PID " -- java", "not both"},
        {"record --", "must follow --"},
        {"record -- ./run.sh", "no `java`"},
        {"start " NO_PID " -o -", "cannot be stdout"},
        {"start -- java", "only record"},
        {"stop " NO_PID " --filter a", "stop does not take --filter"},
        {"list 1", "unexpected argument"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        refused(2, cases[i][1], "%s", cases[i][0]);
}
END_TEST

START_TEST(checks_outputs_before_attaching)
{
    refused(1, "cannot write missing/a.pb.gz", "record " NO_PID " -o missing/a.pb.gz");
    refused(1, "use `wallprof start` with -o", "record " NO_PID " --loop 1s -o %%n.txt");
    refused(1, "cannot write missing/a.pb.gz", "stop " NO_PID " -o missing/a.pb.gz");
    run("ln -s elsewhere link.pb.gz");
    refused(1, "symbolic link", "record " NO_PID " -o link.pb.gz");
    struct outcome terminal =
        outcome_of("script -qec \"%s record " NO_PID " -o -\" /dev/null", command_path());
    ck_assert_int_eq(terminal.code, 1);
    expect_in(terminal.out, "stdout is a terminal");
}
END_TEST

static char *completions(const char *words)
{
    return run(
        "bash -c '. \"$0/../packaging/completion.bash\"; COMP_WORDS=(\"$0/wallprof\" \"$@\"); COMP_CWORD=$#; "
        "_wallprof \"$0/wallprof\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; echo \"${COMPREPLY[*]}\"' "
        "'%s' %s",
        test_env.build, words);
}

START_TEST(documents_every_option)
{
    ck_assert_str_eq(wallprof(0, "--version").out, "wallprof " WALLPROF_VERSION "\n");
    expect_in(wallprof(0, "--help").out, "Examples:");
    const char *helps[] = {wallprof(0, "dump --help").out, wallprof(0, "start --help").out};
    expect_not_in(wallprof(0, "record --help").out, "--loop");
    char *manual = read_file(text_of("%s/wallprof.1", test_env.build));
    const char *flags[] = {completions("dump --"), completions("start --")};
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        if (spec->kind == VALUE_NONE)
            continue;
        bool starts = spec->actions & ACTION_BIT(ACTION_START);
        expect_in(helps[starts], text_of("--%s", spec->name));
        expect_in(flags[starts], text_of("--%s ", spec->name));
        expect_in(manual, text_of("\\-\\-%s", spec->name));
    }
    expect_in(manual, "\\-\\-force");
    ck_assert_str_eq(completions("serve --forc"), "--force\n");
    expect_in(manual, "\\-\\-from WHEN");
    ck_assert_str_eq(completions("report --fr"), "--from\n");
    ck_assert_str_eq(completions("report --state b"), "blocked\n");
    ck_assert_str_eq(completions("sta"), "start status\n");
    ck_assert_str_eq(completions("dump --format c"), "collapsed\n");
    ck_assert_str_eq(completions("diff --format j"), "json\n");
    ck_assert_str_eq(completions("dump -o ''"), "\n");
    ck_assert_int_eq(outcome_of("%s --help >/dev/full", command_path()).code, 1);
}
END_TEST

Suite *usage_suite(void)
{
    Suite *suite = suite_create("usage");
    add_test(suite, names_each_mistake);
    add_test(suite, checks_outputs_before_attaching);
    add_test(suite, documents_every_option);
    return suite;
}
