/* What the command prints on a terminal, in a pipe and in a file. */
#include <pty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/cli/command.h"

#define LONG_METHOD "OrderReconciliationServiceWithAVeryLongName.reconcileEveryOutstandingOrder"
#define LONG_POOL "order-reconciliation-and-settlement-worker-for-the-warehouse-*"

/* Runs the command with its stdout and stderr on a terminal of that width, and returns what it printed.
 * settings are for env. */
static char *on_terminal(unsigned short columns, const char *settings, const char *arguments)
{
    char *line =
        text_of("exec env -u COLUMNS -u NO_COLOR TERM=xterm %s %s %s", settings, command_path(), arguments);
    int terminal;
    pid_t child = forkpty(&terminal, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = columns});
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", line, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    char *text = NULL;
    size_t length = 0;
    FILE *copy = open_memstream(&text, &length);
    char bytes[4096];
    for (ssize_t count; (count = read(terminal, bytes, sizeof bytes)) > 0;)
        fwrite(bytes, 1, (size_t)count, copy);
    fclose(copy);
    close(terminal);
    int status = 0;
    waitpid(child, &status, 0);
    ck_assert_msg(status == 0, "`wallprof %s` failed:\n%.2000s", arguments, text);
    return text;
}

/* Of ASCII text, without its escape sequences. */
static int widest_line(const char *text)
{
    int widest = 0;
    int columns = 0;
    for (; *text; text++) {
        if (*text == '\033')
            text += strcspn(text, "mK");
        else
            columns = *text == '\r' || *text == '\n' ? 0 : columns + 1;
        widest = columns > widest ? columns : widest;
    }
    return widest;
}

static void make_files(void)
{
    run("printf '[%%s];shop.%%s;java.lang.String.trim 300\\n[web-*];shop.A.b 100\\n' '" LONG_POOL
        "' " LONG_METHOD " >a.folded");
    run("echo '[web-*];shop.A.b 200' >b.folded");
}

static const char *const commands[] = {"report a.folded -d 1", "diff b.folded a.folded -d 1"};

START_TEST(a_terminal_gets_whole_names_within_its_width)
{
    make_files();
    char *narrow = on_terminal(80, "", commands[_i]);
    ck_assert_int_le(widest_line(narrow), 80);
    expect_in(narrow, LONG_METHOD);
    expect_in(narrow, "[" LONG_POOL "]");
    expect_in(on_terminal(240, "NO_COLOR=1", commands[_i]), LONG_METHOD " > String.trim  [" LONG_POOL "]");
    ck_assert_int_le(widest_line(on_terminal(240, "COLUMNS=60", commands[_i])), 60);
    ck_assert_str_eq(on_terminal(0, "COLUMNS=wide", commands[_i]), narrow);
}
END_TEST

START_TEST(only_a_terminal_gets_colour)
{
    make_files();
    expect_in(on_terminal(80, "NO_COLOR=", commands[_i]), "\033[0;36mweb-*\033[0m");
    expect_not_in(on_terminal(80, "NO_COLOR=1", commands[_i]), "\033");
    expect_not_in(on_terminal(80, "TERM=dumb", commands[_i]), "\033");
    expect_not_in(on_terminal(80, "", text_of("%s --format json", commands[_i])), "\033");

    char *piped = on_terminal(80, "", text_of("%s | cat", commands[_i]));
    expect_not_in(piped, "\033");
    expect_in(piped, LONG_METHOD " > String.trim  [" LONG_POOL "]");
    ck_assert_int_le(widest_line(on_terminal(200, "COLUMNS=80", text_of("%s | cat", commands[_i]))), 80);

    on_terminal(80, "COLUMNS=80", text_of("%s >redirected.txt", commands[_i]));
    on_terminal(80, "COLUMNS=80", text_of("%s -o named.txt", commands[_i]));
    ck_assert_str_eq(read_file("named.txt"), read_file("redirected.txt"));
    expect_not_in(read_file("named.txt"), "\033");
    expect_in(read_file("named.txt"), LONG_METHOD " > String.trim  [" LONG_POOL "]");
}
END_TEST

START_TEST(top_sets_the_number_of_rows)
{
    run("seq 60 | sed 's/.*/[p&x];shop.A.m& &/' >a.folded");
    run("echo '[p1x];shop.A.m1 2' >b.folded");
    char *few = wallprof(0, "%s --top 2", commands[_i]).out;
    ck_assert_int_eq(count_in(few, "A.m"), 2);
    expect_in(few, "A.m60 ");
    expect_in(few, "58 other pools");
    expect_in(few, "58 other causes");
    char *all = wallprof(0, "%s --top 60", commands[_i]).out;
    ck_assert_int_eq(count_in(all, "A.m"), 60);
    expect_not_in(all, " other ");
}
END_TEST

START_TEST(record_fits_its_progress_and_summary_to_the_terminal)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    const char *record = text_of("record %d -d 300ms --filter worker -o a.txt", jvm->child.pid);
    char *shown = on_terminal(50, "", record);
    expect_in(shown, "\r\033[Kwallprof: [          ] 0 of 0.3 s");
    expect_not_in(shown, "0.3 s; Ctrl"); /* the hint does not fit */
    expect_in(shown, "\033[0;36mworker-*\033[0m");
    ck_assert_int_le(widest_line(shown), 50);
    expect_not_in(read_file("a.txt"), "\033");

    expect_not_in(on_terminal(50, "", text_of("%s 2>messages", record)), " of 0.3 s");
    expect_not_in(read_file("messages"), " of 0.3 s");
    jvm_finish(jvm);
}
END_TEST

START_TEST(help_wraps_its_descriptions)
{
    ck_assert_int_le(widest_line(strstr(on_terminal(60, "", "record --help"), "Options:")), 60);
}
END_TEST

Suite *terminal_suite(void)
{
    Suite *suite = suite_create("terminal");
    add_loop_test(suite, a_terminal_gets_whole_names_within_its_width, COUNT_OF(commands));
    add_loop_test(suite, only_a_terminal_gets_colour, COUNT_OF(commands));
    add_loop_test(suite, top_sets_the_number_of_rows, COUNT_OF(commands));
    add_test(suite, record_fits_its_progress_and_summary_to_the_terminal);
    add_test(suite, help_wraps_its_descriptions);
    return suite;
}
