#include "cli/args/help.h"

#include "cli/args/flags.h"

static const char jvm_note[] = "JVM is a pid, or the main class or jar of one JVM.\n";

void help_print_overview(FILE *out)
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

static void print_option(const struct option_spec *spec, const char *fallback, FILE *out)
{
    fputs("  ", out);
    if (spec->short_flag)
        fprintf(out, "-%c, ", spec->short_flag);
    fprintf(out, "--%s", spec->name);
    if (spec->placeholder)
        fprintf(out, " %s", spec->placeholder);
    fprintf(out, "%s\n      %s\n", spec->kind == VALUE_SWITCH ? "[=off]" : "", spec->help);
    if (fallback)
        fprintf(out, "      Default: %s\n", fallback);
}

static void print_agent_option(const struct command *command, enum option_id id, FILE *out)
{
    struct option_spec spec = option_table[id];
    const char *fallback = spec.default_value ? spec.default_value : spec.default_help;
    if (id == OPTION_DURATION && command->launches)
        fallback = RECORD_DURATION ", or until the exit of a JVM that is launched";
    if (id == OPTION_FILE && command->writes_here)
        spec.help = "Where the profile goes; %p is the pid, %t the time, and - stdout. May be repeated.";
    if (id == OPTION_FILE && !command->writes_here)
        fallback = "none; dump and stop fetch the profile";
    if (id == OPTION_LOG)
        fallback = "the JVM's stderr";
    if (id == OPTION_REPLY) {
        spec.help = "The file that the agent's answers go to.";
        fallback = "the terminal";
    }
    print_option(&spec, fallback, out);
}

static void print_table(const struct option_spec *table, FILE *out)
{
    for (const struct option_spec *spec = table; spec && spec->name; spec++)
        print_option(spec, spec->default_value ? spec->default_value : spec->default_help, out);
}

void help_print_command(const struct command *command, FILE *out)
{
    fprintf(out, "Usage: wallprof %s%s%s\n%s\n%s\n%s\nOptions:\n", command->name,
            *command->operands ? " " : "", command->operands, command->summary,
            command->needs_jvm ? jvm_note : "", command->details);
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (command_takes(command, id))
            print_agent_option(command, id, out);
    print_table(command->flags, out);
    print_table(command->shared_flags, out);
    for (enum own_option id = command->needs_jvm ? 0 : OWN_HELP; id < OWN_COUNT; id++)
        print_option(&own_options[id], own_options[id].default_value, out);
}
