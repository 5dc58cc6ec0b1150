#include "cli/args/help.h"

#include <string.h>
#include <unistd.h>

#include "output/text/line_wrap.h"

static const char jvm_note[] = "JVM is a pid, or the main class or jar of one JVM.\n";

/* Prints text after lead. On a terminal it is wrapped, and stays in its column. */
static void print_in_column(const char *lead, const char *text, FILE *out)
{
    struct text_line line = {0};
    line_add(&line, lead);
    line.indent = line.columns;
    line_add(&line, text);
    /* Completion and the manual page are made from what a pipe gets, whatever COLUMNS is. */
    size_t columns = isatty(fileno(out)) ? terminal_of_file(fileno(out)).columns : 0;
    struct wrapped_row row = line_first_row(&line, columns);
    do
        fprintf(out, "%*s%.*s\n", (int)row.indent, "", (int)(row.end - row.start), line.text + row.start);
    while (line_next_row(&line, columns, &row));
}

void help_print_overview(const struct command *const *commands, FILE *out)
{
    fputs("Usage: wallprof COMMAND [JVM] [OPTION]...\n"
          "Shows where the threads of a JVM spend wall-clock time, waiting included.\n"
          "\nCommands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++) {
        char lead[32];
        snprintf(lead, sizeof lead, "  %-9s ", (*command)->name);
        print_in_column(lead, (*command)->summary, out);
    }
    fprintf(out,
            "\n%s"
            "\nExamples:\n"
            "  wallprof list\n"
            "  wallprof threads 4242 --filter exec\n"
            "  wallprof record 4242 -d 30s --filter exec -o app.html\n"
            "  wallprof record -o app.pb.gz -- java -jar app.jar\n"
            "  wallprof report app.pb.gz --from 12s --to 14s\n"
            "\n`wallprof COMMAND --help` lists a command's options, and `wallprof --version` gives the "
            "version.\n",
            jvm_note);
}

/* Where an option of the agent works differently in the command, these texts replace those of option_table.
 * The first row that matches counts. */
static const struct help_override {
    const char *option;
    const char *command; /* NULL for all commands */
    const char *help;
    const char *default_help;
    bool is_hidden; /* the command takes the flag only to say which command to use instead */
} overrides[] = {
    {"duration", "record", .default_help = RECORD_DURATION ", or until the exit of a JVM that is launched"},
    {"file", "start", .default_help = "none; dump and stop fetch the profile"},
    {"file", .help = "Where the profile goes; %p is the pid, %t the time, and - stdout. May be repeated."},
    {"format", "serve", .help = "Answer with pprof, collapsed, html, summary, json or trace.",
     .default_help = "pprof"},
    {"log", .default_help = "the JVM's stderr"},
    {"loop", "record", .is_hidden = true},
    {"retain", "record", .is_hidden = true},
    {"trigger", "record", .is_hidden = true},
    {"reply", .help = "The file that the agent's answers go to.", .default_help = "the terminal"},
    {0},
};

static struct help_override find_override(const struct command *command, const struct option_spec *spec)
{
    if (!is_agent_option(spec))
        return (struct help_override){0};
    for (const struct help_override *row = overrides; row->option; row++)
        if (strcmp(row->option, spec->name) == 0 &&
            (!row->command || strcmp(row->command, command->name) == 0))
            return *row;
    return (struct help_override){0};
}

static void print_flag(const struct command *command, const struct option_spec *spec, FILE *out)
{
    struct help_override override = find_override(command, spec);
    if (override.is_hidden)
        return;
    const char *default_text = spec->default_value ? spec->default_value : spec->default_help;
    if (override.default_help)
        default_text = override.default_help;
    fputs("  ", out);
    if (spec->short_flag)
        fprintf(out, "-%c, ", spec->short_flag);
    fprintf(out, "--%s", spec->name);
    if (spec->placeholder)
        fprintf(out, " %s", spec->placeholder);
    if (spec->kind == VALUE_SWITCH)
        fputs("[=off]", out);
    fputc('\n', out);
    print_in_column("      ", override.help ? override.help : spec->help, out);
    if (default_text)
        print_in_column("      Default: ", default_text, out);
}

void help_print_command(const struct command *command, FILE *out)
{
    fprintf(out, "Usage: wallprof %s%s%s\n%s\n%s\n%s\nOptions:\n", command->name,
            *command->operands ? " " : "", command->operands, command->summary,
            command->needs_jvm ? jvm_note : "", command->details);
    const struct option_spec *specs[MAX_FLAGS];
    size_t count = command_list_flags(command, specs);
    for (size_t i = 0; i < count; i++)
        print_flag(command, specs[i], out);
}
