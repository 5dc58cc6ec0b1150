#include "cli/args/help.h"

#include <string.h>

static const char jvm_note[] = "JVM is a pid, or the main class or jar of one JVM.\n";

void help_print_overview(const struct command *const *commands, FILE *out)
{
    fputs("Usage: wallprof COMMAND [JVM] [OPTION]...\n"
          "Shows where the threads of a JVM spend wall-clock time, waiting included.\n"
          "\nCommands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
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
} overrides[] = {
    {"duration", "record", .default_help = RECORD_DURATION ", or until the exit of a JVM that is launched"},
    {"file", "start", .default_help = "none; dump and stop fetch the profile"},
    {"file", .help = "Where the profile goes; %p is the pid, %t the time, and - stdout. May be repeated."},
    {"format", "serve", .help = "Answer with pprof, collapsed, html, summary or json.",
     .default_help = "pprof"},
    {"log", .default_help = "the JVM's stderr"},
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
    fprintf(out, "\n      %s\n", override.help ? override.help : spec->help);
    if (default_text)
        fprintf(out, "      Default: %s\n", default_text);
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
