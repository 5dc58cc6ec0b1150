#include "cli/args/arguments.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/control_socket.h"
#include "base/message_file.h"
#include "cli/args/flags.h"
#include "cli/util/util.h"
#include "options/values.h"
#include "output/format.h"

struct builder {
    struct arguments *arguments;
    FILE *list;
    int files;
    bool has_duration;
    enum format format;
    const char *reply;
};

/* The JVM has another working folder. */
static bool add_path_for_jvm(struct builder *builder, enum option_id id, const char *path, struct error *err)
{
    if (strcmp(path, "-") == 0)
        return fail(err, "the JVM writes this --%s, so it cannot be stdout%s", option_table[id].name,
                    id == OPTION_FILE ? "; give -o - to dump or stop" : "");
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    if (*path != '/' && !folder)
        return fail_errno(err, "cannot find the working folder for %s", path);
    fprintf(builder->list, "%s=", option_table[id].name);
    for (const char *at = folder; at && *at; at++)
        fprintf(builder->list, *at == '%' && id == OPTION_FILE ? "%%%c" : "%c", *at);
    fprintf(builder->list, "%s%s%c", folder ? "/" : "", path, 0);
    free(folder);
    return true;
}

static bool add_option(struct builder *builder, enum option_id id, const char *value, struct error *err)
{
    struct arguments *arguments = builder->arguments;
    bool for_jvm =
        option_table[id].kind == VALUE_PATH && !(id == OPTION_FILE && arguments->command->writes_here);
    builder->has_duration |= id == OPTION_DURATION;
    builder->files += id == OPTION_FILE;
    if (id == OPTION_FORMAT && !read_format(value, &builder->format, err))
        return false;
    if (id == OPTION_REPLY) {
        builder->reply = value;
        return true;
    }
    if (for_jvm)
        return add_path_for_jvm(builder, id, value, err);
    if (id == OPTION_FILE && strcmp(value, "-") == 0) {
        if (arguments->stdout_file >= 0)
            return fail(err, "-o - is given twice; give it once");
        arguments->stdout_file = builder->files - 1;
        value = "stdout.pprof"; /* its format, unless one is given */
    }
    fprintf(builder->list, "%s%s%s%c", option_table[id].name, value ? "=" : "", value ? value : "", 0);
    return true;
}

static bool take_own(struct arguments *arguments, enum own_option id, const char *value, struct error *err)
{
    enum { MAX_TMPDIR_BYTES = 70 }; /* a socket's whole path has 107 at most */
    if (id == OWN_FORCE) {
        arguments->force = true;
        return true;
    }
    if (id == OWN_TMPDIR) {
        arguments->tmpdir = value;
        return (*value == '/' && strlen(value) <= MAX_TMPDIR_BYTES && !strchr(value, '=')) ||
               fail(err, "--tmpdir needs an absolute path of %d bytes at most, with no '='",
                    MAX_TMPDIR_BYTES);
    }
    return (read_duration(value, &arguments->timeout_ns, err) && arguments->timeout_ns >= NS_PER_MS &&
            arguments->timeout_ns <= 24 * 3600 * NS_PER_S) ||
           fail(err, "--timeout %.200s is not allowed; use a time from 1ms to 24h, as in 30s", value);
}

static void take_own_defaults(struct arguments *arguments, struct error *err)
{
    for (enum own_option id = 0; id < OWN_HELP; id++)
        if (own_options[id].default_value)
            take_own(arguments, id, own_options[id].default_value, err);
}

static bool take_flag(struct builder *builder, const struct flag *flag, struct error *err)
{
    struct arguments *arguments = builder->arguments;
    if (!flag->spec) {
        if (arguments->target || !arguments->command->needs_jvm)
            return fail(err, "unexpected argument '%.200s'; see `wallprof %s --help`", flag->value,
                        arguments->command->name);
        arguments->target = flag->value;
        return true;
    }
    if (flag->spec->placeholder && !*flag->value)
        return fail(err, "--%s needs a value, as in --%s %s", flag->spec->name, flag->spec->name,
                    flag->spec->placeholder);
    for (enum own_option id = 0; id < OWN_HELP; id++)
        if (flag->spec == &own_options[id])
            return take_own(arguments, id, flag->value, err);
    return add_option(builder, (enum option_id)(flag->spec - option_table), flag->value, err);
}

static bool check_operands(const struct arguments *arguments, struct error *err)
{
    const struct command *command = arguments->command;
    if (arguments->program && !command->launches)
        return fail(err, "%s launches nothing; only record takes a command after --", command->name);
    if (arguments->program && arguments->target)
        return fail(err, "give a running JVM or a command after --, not both");
    if (arguments->program && !*arguments->program)
        return fail(err, "a java command must follow --, as in `wallprof record -- java -jar app.jar`");
    return !command->needs_jvm || arguments->target || arguments->program ||
           fail(err, "%s needs a JVM: a pid, a main class or a jar; `wallprof list` shows them",
                command->name);
}

static bool open_reply(struct arguments *arguments, const char *path, struct error *err)
{
    int file = message_file_open("--reply ", path, O_TRUNC, err);
    if (file >= 0)
        arguments->reply = xcheck(fdopen(file, "w"));
    return file >= 0;
}

static bool build_request(struct arguments *arguments, const struct flag *flags, size_t count,
                          struct error *err)
{
    const struct command *command = arguments->command;
    struct builder builder = {arguments, xcheck(open_memstream(&arguments->list, &arguments->list_length)),
                              .format = FORMAT_PPROF};
    fprintf(builder.list, "%s%c", option_table[command->action].name, 0);
    bool good = true;
    take_own_defaults(arguments, err);
    for (size_t i = 0; good && i < count; i++)
        good = take_flag(&builder, &flags[i], err);
    arguments->named_files = builder.files > 0;
    if (command->writes_here && !arguments->named_files)
        fprintf(builder.list, "file=%s%s%c", DEFAULT_FILE_STEM, format_table[builder.format].endings[0], 0);
    if (command->launches && !arguments->program && !builder.has_duration)
        fprintf(builder.list, "duration=%s%c", RECORD_DURATION, 0);
    xcheck(fclose(builder.list) == 0 ? arguments->list : NULL);
    return good && check_operands(arguments, err) &&
           (arguments->list_length <= MESSAGE_MAX_TEXT_BYTES ||
            fail(err, "the options are too long; keep them under %d bytes", MESSAGE_MAX_TEXT_BYTES)) &&
           options_parse_list(&arguments->options, arguments->list, arguments->list_length, err) &&
           (!builder.reply || open_reply(arguments, builder.reply, err));
}

static bool keep_flag(struct arguments *arguments, struct flag flag, struct error *err)
{
    const struct option_spec *spec = flag.spec;
    bool on;
    if (!spec->repeats && arguments_nth(arguments, spec->name, 0))
        return fail(err, "--%s is given twice; give it once", spec->name);
    if (spec->kind == VALUE_SWITCH && flag.value && !read_switch(spec->name, flag.value, &on, err))
        return false;
    arguments->flags[arguments->flag_count++] = (struct flag){spec, flag.value ? flag.value : "on"};
    return true;
}

/* For a command with flags of its own. word_count bounds its flags and its operands. */
static bool keep_flags(struct arguments *arguments, const struct flag *flags, size_t count, size_t word_count,
                       struct error *err)
{
    struct builder builder = {.arguments = arguments};
    bool needs_jvm = arguments->command->needs_jvm;
    arguments->flags = xcheck(calloc(word_count, sizeof *arguments->flags));
    arguments->operands = xcheck(calloc(word_count, sizeof *arguments->operands));
    take_own_defaults(arguments, err);
    for (const struct flag *flag = flags; flag < flags + count; flag++) {
        bool common = !flag->spec || flag->spec == &own_options[OWN_TIMEOUT] ||
                      flag->spec == &own_options[OWN_TMPDIR] || flag->spec == &own_options[OWN_FORCE] ||
                      (flag->spec->placeholder && !*flag->value);
        if (!flag->spec && !needs_jvm)
            arguments->operands[arguments->operand_count++] = flag->value;
        else if (common ? !take_flag(&builder, flag, err) : !keep_flag(arguments, *flag, err))
            return false;
    }
    if (needs_jvm)
        return check_operands(arguments, err);
    for (char **word = arguments->program; word && *word; word++)
        arguments->operands[arguments->operand_count++] = *word;
    arguments->program = NULL;
    return true;
}

const char *arguments_nth(const struct arguments *arguments, const char *name, size_t index)
{
    for (size_t i = 0; i < arguments->flag_count; i++)
        if (strcmp(arguments->flags[i].spec->name, name) == 0 && index-- == 0)
            return arguments->flags[i].value;
    return NULL;
}

static const char *default_in(const struct option_spec *table, const char *name)
{
    for (const struct option_spec *spec = table; spec && spec->name; spec++)
        if (strcmp(spec->name, name) == 0)
            return spec->default_value;
    return NULL;
}

const char *arguments_value(const struct arguments *arguments, const char *name)
{
    const char *value = arguments_nth(arguments, name, 0);
    value = value ? value : default_in(arguments->command->flags, name);
    return value ? value : default_in(arguments->command->shared_flags, name);
}

bool arguments_switch(const struct arguments *arguments, const char *name)
{
    const char *value = arguments_value(arguments, name);
    struct error ignored;
    bool on = false;
    return value && read_switch(name, value, &on, &ignored) && on;
}

bool arguments_parse(struct arguments *arguments, const struct command *command, int count, char **words,
                     struct error *err)
{
    *arguments = (struct arguments){.command = command, .stdout_file = -1};
    struct flag *flags = xcheck(calloc((size_t)count, sizeof *flags));
    size_t used = 0;
    bool good = flags_read(command, count, words, flags, &used, &arguments->program, err);
    arguments->wants_help = good && used > 0 && flags[used - 1].spec == &own_options[OWN_HELP];
    if (good && !arguments->wants_help)
        good = command->flags ? keep_flags(arguments, flags, used, (size_t)count, err)
                              : build_request(arguments, flags, used, err);
    free(flags);
    return good;
}

bool arguments_clear(struct arguments *arguments, struct error *err)
{
    free(arguments->list);
    free(arguments->flags);
    free(arguments->operands);
    options_clear(&arguments->options);
    return !arguments->reply || fclose(arguments->reply) == 0 || fail_errno(err, "cannot write --reply");
}
