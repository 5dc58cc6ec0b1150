#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/version.h"
#include "cli/args/arguments.h"
#include "cli/args/help.h"
#include "cli/commands.h"
#include "cli/util/util.h"
#include "options/syntax.h"

static const struct command *find_command(const char *name, struct error *err)
{
    const char *names[32];
    size_t count = 0;
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0)
            return *command;
        names[count++] = (*command)->name;
    }
    fail(err, "unknown command '%.200s'%s; `wallprof --help` lists them all", name,
         suggest_word(name, names, count, "").text);
    return NULL;
}

static int run_command(const struct command *command, int count, char **words)
{
    struct arguments arguments;
    struct error err;
    int status = STATUS_OK;
    if (!arguments_parse(&arguments, command, count, words, &err))
        status = report_error(STATUS_USAGE, &err);
    else if (arguments.wants_help)
        help_print_command(command, stdout);
    else
        status = command->run(&arguments);
    if (!arguments_clear(&arguments, &err))
        return report_error(STATUS_FAILED, &err);
    return status;
}

static int run(int count, char **words)
{
    if (count == 0) {
        help_print_overview(commands, stderr);
        return STATUS_USAGE;
    }
    if (strcmp(words[0], "--version") == 0) {
        puts("wallprof " WALLPROF_VERSION);
        return STATUS_OK;
    }
    bool help =
        strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 || strcmp(words[0], "help") == 0;
    if (help && count == 1) {
        help_print_overview(commands, stdout);
        return STATUS_OK;
    }
    struct error err;
    const struct command *command = find_command(words[help ? 1 : 0], &err);
    if (!command)
        return report_error(STATUS_USAGE, &err);
    if (!help)
        return run_command(command, count, words);
    help_print_command(command, stdout);
    return STATUS_OK;
}

/* Opens /dev/null in place of a closed stdin, stdout or stderr. Otherwise a socket could get that
 * descriptor's number, and receive our output. */
static void occupy_standard_streams(void)
{
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        if (fcntl(file, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv)
{
    occupy_standard_streams();
    log_always_wait();
    int status = run(argc > 0 ? argc - 1 : 0, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    struct error err;
    fail_errno(&err, "cannot write to stdout");
    return report_error(status ? status : STATUS_FAILED, &err);
}
