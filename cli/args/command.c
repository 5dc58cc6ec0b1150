#include "cli/args/command.h"

/* clang-format off */
const struct option_spec common_flags[COMMON_FLAG_COUNT] = {
    [FLAG_TIMEOUT] = {
        .name = "timeout", .kind = VALUE_TEXT, .placeholder = "TIME", .default_value = "15s",
        .help = "How long to wait for a JVM that does not answer."},
    [FLAG_TMPDIR] = {
        .name = "tmpdir", .kind = VALUE_PATH, .placeholder = "PATH", .default_value = "/tmp",
        .help = "The folder, as the JVM sees it, that holds the agent while it is loaded."},
    [FLAG_FORCE] = {
        .name = "force",
        .help = "Attach even to a program that embeds the JVM and may quit on the SIGQUIT that this sends."},
    [FLAG_HELP] = {
        .name = "help", .short_flag = 'h',
        .help = "Show the command's help."},
};
/* clang-format on */

bool is_agent_option(const struct option_spec *spec)
{
    return option_named(spec->name) == spec;
}

static bool takes_option(const struct command *command, const struct option_spec *spec)
{
    switch (command->agent_options) {
    case TAKES_ACTION_OPTIONS:
        return spec->kind != VALUE_NONE && (spec->actions & ACTION_BIT(command->action));
    case TAKES_THREADS_OPTIONS:
        return spec->in_threads;
    case TAKES_SERVE_OPTIONS:
        return spec->in_serve;
    case TAKES_TOP_OPTIONS:
        return spec->in_serve && spec != option_named("format");
    default:
        return false;
    }
}

static size_t append_table(const struct option_spec **specs, size_t count, const struct option_spec *table)
{
    for (; table && table->name && count < MAX_FLAGS - MAX_OPTIONS - COMMON_FLAG_COUNT; table++)
        specs[count++] = table;
    return count;
}

size_t command_list_flags(const struct command *command, const struct option_spec *specs[MAX_FLAGS])
{
    size_t count = append_table(specs, 0, command->flags);
    count = append_table(specs, count, command->shared_flags);
    for (const struct option_spec *spec = option_table; spec->name; spec++)
        if (takes_option(command, spec))
            specs[count++] = spec;
    for (enum common_flag id = command->needs_jvm ? 0 : FLAG_HELP; id < COMMON_FLAG_COUNT; id++)
        specs[count++] = &common_flags[id];
    return count;
}
