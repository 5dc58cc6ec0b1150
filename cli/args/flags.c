#include "cli/args/flags.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/util/util.h"
#include "options/syntax.h"

enum { FIRST_LONG_CODE = 256, OPERAND_CODE = 1 }; /* what getopt_long returns */

/* A command's flags, in the form that getopt_long needs. */
struct getopt_table {
    const struct option_spec *specs[MAX_FLAGS];
    const char *names[MAX_FLAGS];
    struct option longs[MAX_FLAGS + 1];
    char shorts[2 * MAX_FLAGS + 3];
    size_t count;
};

static int argument_mode(const struct option_spec *spec)
{
    if (spec->placeholder)
        return required_argument;
    return spec->kind == VALUE_SWITCH ? optional_argument : no_argument;
}

static void getopt_table_init(struct getopt_table *table, const struct command *command)
{
    *table = (struct getopt_table){.shorts = "-:"}; /* return operands in order, and print no messages */
    table->count = command_list_flags(command, table->specs);
    char *shorts = table->shorts + strlen(table->shorts);
    for (size_t i = 0; i < table->count; i++) {
        const struct option_spec *spec = table->specs[i];
        table->names[i] = spec->name;
        table->longs[i] = (struct option){
            .name = spec->name, .has_arg = argument_mode(spec), .val = FIRST_LONG_CODE + (int)i};
        if (spec->short_flag)
            *shorts++ = spec->short_flag;
        if (spec->short_flag && spec->placeholder)
            *shorts++ = ':';
    }
}

bool fail_needs_value(const struct option_spec *spec, struct error *err)
{
    return fail(err, "--%s needs a value, as in --%s %s", spec->name, spec->name, spec->placeholder);
}

static const struct option_spec *spec_of(const struct getopt_table *table, int code)
{
    for (size_t i = 0; code && i < table->count; i++)
        if (code == table->longs[i].val || code == table->specs[i]->short_flag)
            return table->specs[i];
    return NULL;
}

static bool explain_wrong_flag(const struct command *command, const struct getopt_table *table,
                               const char *word, struct error *err)
{
    const struct option_spec *spec = spec_of(table, optopt);
    if (spec && spec->placeholder)
        return fail_needs_value(spec, err);
    if (spec)
        return fail(err, "--%s takes no value", spec->name);
    if (optopt && command->launches && strchr("jcXD", optopt)) /* as in -jar, -cp, -Xmx and -Dname */
        return fail(err, "%s has no option -%c; a java command goes after --", command->name, optopt);
    if (optopt)
        return fail(err, "%s has no option -%c; see `wallprof %s --help`", command->name, optopt,
                    command->name);
    char *name = text_new("%.*s", (int)strcspn(word + 2, "="), word + 2);
    if (option_named(name))
        fail(err, "%s does not take --%s; see `wallprof %s --help`", command->name, name, command->name);
    else
        fail(err, "unknown option --%.200s%s; see `wallprof %s --help`", name,
             suggest_word(name, table->names, table->count, "--").text, command->name);
    free(name);
    return false;
}

/* musl's getopt_long would stop at the operand "-". */
static int next_code(const struct getopt_table *table, int count, char **words)
{
    if (optind < count && strcmp(words[optind], "-") == 0) {
        optarg = words[optind++];
        return OPERAND_CODE;
    }
    return getopt_long(count, words, table->shorts, table->longs, NULL);
}

bool flags_read(const struct command *command, int count, char **words, struct flag *flags, size_t *used,
                char ***rest, struct error *err)
{
    struct getopt_table table;
    getopt_table_init(&table, command);

    *used = 0;
    int reached = 1;
    for (int code; (code = next_code(&table, count, words)) != -1; reached = optind) {
        const struct option_spec *spec = spec_of(&table, code);
        if (!spec && code != OPERAND_CODE)
            return explain_wrong_flag(command, &table, words[optind - 1], err);
        flags[(*used)++] = (struct flag){spec, optarg};
        if (spec == &common_flags[FLAG_HELP])
            break;
    }
    *rest = reached < count ? words + optind : NULL;
    return true;
}
