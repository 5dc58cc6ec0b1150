#include "cli/args/flags.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/util/util.h"
#include "options/syntax.h"

/* clang-format off */
const struct option_spec own_options[OWN_COUNT] = {
    [OWN_TIMEOUT] = {
        "timeout", 0, VALUE_TIME, "TIME", .default_value = "15s",
        .help = "How long to wait for a JVM that does not answer."},
    [OWN_TMPDIR] = {
        "tmpdir", 0, VALUE_PATH, "PATH", .default_value = "/tmp",
        .help = "The folder, as the JVM sees it, that holds the agent while it is loaded."},
    [OWN_FORCE] = {
        "force", 0,
        .help = "Attach even to a program that embeds the JVM and may quit on the SIGQUIT that this sends."},
    [OWN_HELP] = {
        "help", 'h',
        .help = "Show the command's help."},
};
/* clang-format on */

enum { MAX_FLAGS = OPTION_COUNT + OWN_COUNT + MAX_COMMAND_FLAGS, FIRST_LONG_CODE = 256, OPERAND_CODE = 1 };

/* For getopt_long. */
struct getopt_table {
    const struct option_spec *specs[MAX_FLAGS];
    const char *names[MAX_FLAGS];
    struct option longs[MAX_FLAGS + 1];
    char shorts[2 * MAX_FLAGS + 3];
    size_t count;
};

static void add_flag(struct getopt_table *table, const struct option_spec *spec)
{
    int argument = spec->placeholder            ? required_argument
                   : spec->kind == VALUE_SWITCH ? optional_argument
                                                : no_argument;
    size_t i = table->count++;
    table->specs[i] = spec;
    table->names[i] = spec->name;
    table->longs[i] = (struct option){spec->name, argument, NULL, FIRST_LONG_CODE + (int)i};
    char *end = table->shorts + strlen(table->shorts);
    end[0] = spec->short_flag;
    end[1] = spec->short_flag && spec->placeholder ? ':' : '\0';
}

static void add_flags(struct getopt_table *table, const struct option_spec *specs)
{
    for (const struct option_spec *spec = specs; spec && spec->name && table->count < MAX_COMMAND_FLAGS;
         spec++)
        add_flag(table, spec);
}

static const struct option_spec *spec_of(const struct getopt_table *table, int code)
{
    for (size_t i = 0; code && i < table->count; i++)
        if (code == table->longs[i].val || code == table->specs[i]->short_flag)
            return table->specs[i];
    return NULL;
}

static bool refuse(const struct command *command, const struct getopt_table *table, const char *word,
                   struct error *err)
{
    const struct option_spec *spec = spec_of(table, optopt);
    if (spec && spec->placeholder)
        return fail(err, "--%s needs a value, as in --%s %s", spec->name, spec->name, spec->placeholder);
    if (spec)
        return fail(err, "--%s takes no value", spec->name);
    if (optopt && command->launches && strchr("jcXD", optopt)) /* as in -jar, -cp, -Xmx and -Dname */
        return fail(err, "%s has no option -%c; a java command goes after --", command->name, optopt);
    if (optopt)
        return fail(err, "%s has no option -%c; see `wallprof %s --help`", command->name, optopt,
                    command->name);
    char *name = text_new("%.*s", (int)strcspn(word + 2, "="), word + 2);
    struct error ignored;
    if (option_find(name, &ignored))
        fail(err, "%s does not take --%s; see `wallprof %s --help`", command->name, name, command->name);
    else
        fail(err, "unknown option --%.200s; the nearest is --%s", name,
             nearest_word(name, table->names, table->count));
    free(name);
    return false;
}

bool flags_read(const struct command *command, int count, char **words, struct flag *flags, size_t *used,
                char ***rest, struct error *err)
{
    struct getopt_table table = {.shorts = "-:"}; /* operands in order, and no messages */
    add_flags(&table, command->flags);
    add_flags(&table, command->shared_flags);
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (command_takes(command, id))
            add_flag(&table, &option_table[id]);
    for (enum own_option id = command->needs_jvm ? 0 : OWN_HELP; id < OWN_COUNT; id++)
        add_flag(&table, &own_options[id]);

    *used = 0;
    int reached = 1;
    for (int code; (code = getopt_long(count, words, table.shorts, table.longs, NULL)) != -1;
         reached = optind) {
        const struct option_spec *spec = spec_of(&table, code);
        if (!spec && code != OPERAND_CODE)
            return refuse(command, &table, words[optind - 1], err);
        flags[(*used)++] = (struct flag){spec, optarg};
        if (spec == &own_options[OWN_HELP])
            break;
    }
    *rest = reached < count ? words + optind : NULL;
    return true;
}
