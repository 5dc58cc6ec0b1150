#include "cli/args/arguments.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/control_socket.h"
#include "base/message_file.h"
#include "cli/util/util.h"
#include "filter/regex.h"
#include "options/regex_hints.h"
#include "options/values.h"

const char *arguments_nth(const struct arguments *arguments, const char *name, size_t index)
{
    for (const struct flag *flag = arguments->flags; flag < arguments->flags + arguments->flag_count;
         flag++) {
        if (strcmp(flag->spec->name, name) != 0)
            continue;
        if (index == 0)
            return flag->value ? flag->value : "on";
        index--;
    }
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
    if (!value)
        value = default_in(arguments->command->flags, name);
    if (!value)
        value = default_in(arguments->command->shared_flags, name);
    return value;
}

bool arguments_switch(const struct arguments *arguments, const char *name)
{
    const char *value = arguments_value(arguments, name);
    return value && strcmp(value, "on") == 0;
}

const struct file_option *arguments_stdout_file(const struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->options.file_count; i++)
        if (arguments->options.files[i].is_stdout)
            return &arguments->options.files[i];
    return NULL;
}

/* Makes the path absolute, because the JVM has another working folder. */
static bool add_jvm_path(FILE *list, const struct flag *flag, struct error *err)
{
    const char *name = flag->spec->name;
    const char *path = flag->value;
    bool is_pattern = strcmp(name, "file") == 0;
    if (strcmp(path, "-") == 0)
        return fail(err, "the JVM writes this --%s, so it cannot be stdout%s", name,
                    is_pattern ? "; give -o - to dump or stop" : "");
    fprintf(list, "%s=", name);
    if (*path != '/') {
        char *folder = getcwd(NULL, 0);
        if (!folder)
            return fail_errno(err, "cannot find the working folder for %s", path);
        for (const char *at = folder; *at; at++) {
            if (*at == '%' && is_pattern)
                fputc('%', list);
            fputc(*at, list);
        }
        fputc('/', list);
        free(folder);
    }
    fprintf(list, "%s%c", path, 0);
    return true;
}

static bool add_flag(FILE *list, const struct command *command, const struct flag *flag, struct error *err)
{
    const struct option_spec *spec = flag->spec;
    if (strcmp(spec->name, "reply") == 0) /* the command writes this file, so the agent is not told */
        return true;
    bool is_local_file = command->writes_here && strcmp(spec->name, "file") == 0;
    if (spec->kind == VALUE_PATH && !is_local_file)
        return add_jvm_path(list, flag, err);
    if (flag->value)
        fprintf(list, "%s=%s%c", spec->name, flag->value, 0);
    else
        fprintf(list, "%s%c", spec->name, 0);
    return true;
}

static bool write_request(FILE *list, const struct arguments *arguments, struct error *err)
{
    const struct command *command = arguments->command;
    fprintf(list, "%s%c", option_table[command->action].name, 0);
    for (size_t i = 0; i < arguments->flag_count; i++)
        if (!add_flag(list, command, &arguments->flags[i], err))
            return false;
    if (command->writes_here && !arguments_value(arguments, "file")) {
        const char *format_name = arguments_value(arguments, "format");
        enum format format = FORMAT_PPROF;
        if (format_name && !parse_format("format", format_name, &format, err))
            return false;
        fprintf(list, "file=%s%s%c", DEFAULT_FILE_STEM, format_table[format].endings[0], 0);
    }
    if (command->launches && !arguments->program && !arguments_value(arguments, "duration"))
        fprintf(list, "duration=%s%c", RECORD_DURATION, 0);
    return true;
}

/* Opens the last --reply, if there is any. */
static bool open_reply(struct arguments *arguments, struct error *err)
{
    const char *path = NULL;
    for (size_t i = 0; arguments_nth(arguments, "reply", i); i++)
        path = arguments_nth(arguments, "reply", i);
    if (!path)
        return true;
    int file = message_file_open("--reply ", path, O_TRUNC, err);
    if (file < 0)
        return false;
    arguments->reply = xcheck(fdopen(file, "w"));
    return true;
}

bool arguments_build_request(struct arguments *arguments, struct error *err)
{
    FILE *list = xcheck(open_memstream(&arguments->list, &arguments->list_length));
    bool written = write_request(list, arguments, err);
    xcheck(fclose(list) == 0 ? arguments->list : NULL);
    if (!written)
        return false;
    if (arguments->list_length > MESSAGE_MAX_TEXT_BYTES)
        return fail(err, "the options are too long; keep them under %d bytes", MESSAGE_MAX_TEXT_BYTES);
    if (!options_parse_list(&arguments->options, arguments->list, arguments->list_length, err))
        return false;
    return open_reply(arguments, err);
}

static bool set_timeout(struct arguments *arguments, const char *value, struct error *err)
{
    bool is_time = parse_duration("timeout", value, &arguments->timeout_ns, err);
    if (!is_time || arguments->timeout_ns < NS_PER_MS || arguments->timeout_ns > 24 * 3600 * NS_PER_S)
        return fail(err, "--timeout %.200s is not allowed; use a time from 1ms to 24h, as in 30s", value);
    return true;
}

static bool set_tmpdir(struct arguments *arguments, const char *value, struct error *err)
{
    enum { MAX_TMPDIR_BYTES = 70 }; /* the whole path of a Unix socket has at most 107 bytes */
    if (*value != '/' || strlen(value) > MAX_TMPDIR_BYTES || strchr(value, '='))
        return fail(err, "--tmpdir needs an absolute path of %d bytes at most, with no '='",
                    MAX_TMPDIR_BYTES);
    arguments->tmpdir = value;
    return true;
}

static bool set_slower_than(struct arguments *arguments, const char *value, struct error *err)
{
    if (arguments->slower_than_ns > 0)
        return fail(err, "--slower-than is given twice; give it once");
    if (!parse_interval("slower-than", value, &arguments->slower_than_ns, err))
        return fail(
            err, "--slower-than %.200s is not allowed; use a time from 1ms to 1h, with its unit, as in 500ms",
            value);
    return true;
}

static bool take_operand(struct arguments *arguments, const char *word, struct error *err)
{
    const struct command *command = arguments->command;
    if (command->reads_files)
        arguments->operands[arguments->operand_count++] = word;
    else if (command->needs_jvm && !arguments->target)
        arguments->target = word;
    else
        return fail(err, "unexpected argument '%.200s'; see `wallprof %s --help`", word, command->name);
    return true;
}

static bool take_flag(struct arguments *arguments, struct flag flag, struct error *err)
{
    if (!flag.spec)
        return take_operand(arguments, flag.value, err);
    if (flag.spec->placeholder && !*flag.value)
        return fail_needs_value(flag.spec, err);
    if (flag.spec == &common_flags[FLAG_TIMEOUT])
        return set_timeout(arguments, flag.value, err);
    if (flag.spec == &common_flags[FLAG_TMPDIR])
        return set_tmpdir(arguments, flag.value, err);
    if (strcmp(flag.spec->name, "slower-than") == 0)
        return set_slower_than(arguments, flag.value, err);
    if (flag.spec == &common_flags[FLAG_FORCE]) {
        arguments->force = true;
        return true;
    }
    bool is_on;
    if (flag.spec->kind == VALUE_SWITCH && flag.value &&
        !parse_switch(flag.spec->name, flag.value, &is_on, err))
        return fail(err, "--%s=%.200s is not allowed; use --%s or --%s=off", flag.spec->name, flag.value,
                    flag.spec->name, flag.spec->name);
    if (!arguments->command->sends_request && !flag.spec->repeats &&
        arguments_nth(arguments, flag.spec->name, 0))
        return fail(err, "--%s is given twice; give it once", flag.spec->name);
    arguments->flags[arguments->flag_count++] = flag;
    return true;
}

/* rest is the words after "--", or NULL. They are more files, or a program to launch. */
static bool take_rest(struct arguments *arguments, char **rest, struct error *err)
{
    const struct command *command = arguments->command;
    if (!rest)
        return true;
    if (command->reads_files) {
        for (; *rest; rest++)
            arguments->operands[arguments->operand_count++] = *rest;
        return true;
    }
    if (!command->launches)
        return fail(err, "%s launches nothing; only record takes a command after --", command->name);
    if (arguments->target)
        return fail(err, "give a running JVM or a command after --, not both");
    if (!*rest)
        return fail(err, "a java command must follow --, as in `wallprof record -- java -jar app.jar`");
    arguments->program = rest;
    return true;
}

static bool take_all(struct arguments *arguments, const struct flag *flags, size_t count, char **rest,
                     struct error *err)
{
    const struct command *command = arguments->command;
    set_timeout(arguments, common_flags[FLAG_TIMEOUT].default_value, err);
    set_tmpdir(arguments, common_flags[FLAG_TMPDIR].default_value, err);
    for (size_t i = 0; i < count; i++)
        if (!take_flag(arguments, flags[i], err))
            return false;
    if (!take_rest(arguments, rest, err))
        return false;
    if (command->needs_jvm && !arguments->target && !arguments->program)
        return fail(err, "%s needs a JVM: a pid, a main class or a jar; `wallprof list` shows them",
                    command->name);
    if (command->sends_request)
        return arguments_build_request(arguments, err);
    return true;
}

/* A regex that does not compile gets its hint with the error instead. */
static void warn_of_pasted_names(const struct arguments *arguments)
{
    for (const struct flag *flag = arguments->flags; flag < arguments->flags + arguments->flag_count;
         flag++) {
        struct error warning;
        struct error ignored;
        if (!regex_warning(flag->spec, flag->value, &warning))
            continue;
        struct regex *regex = regex_new(flag->spec->name, flag->value, &ignored);
        if (regex)
            report_warning(&warning);
        regex_free(regex);
    }
}

bool arguments_parse(struct arguments *arguments, const struct command *command, int count, char **words,
                     struct error *err)
{
    *arguments = (struct arguments){
        .command = command,
        .operands = xcheck(calloc((size_t)count, sizeof *arguments->operands)),
        .flags = xcheck(calloc((size_t)count, sizeof *arguments->flags)),
    };
    struct flag *flags = xcheck(calloc((size_t)count, sizeof *flags));
    size_t used = 0;
    char **rest = NULL;
    bool ok = flags_read(command, count, words, flags, &used, &rest, err);
    arguments->wants_help = ok && used > 0 && flags[used - 1].spec == &common_flags[FLAG_HELP];
    if (ok && !arguments->wants_help)
        ok = take_all(arguments, flags, used, rest, err);
    if (ok)
        warn_of_pasted_names(arguments);
    free(flags);
    return ok;
}

bool arguments_clear(struct arguments *arguments, struct error *err)
{
    free(arguments->list);
    free(arguments->flags);
    free(arguments->operands);
    options_clear(&arguments->options);
    if (arguments->reply && fclose(arguments->reply) != 0)
        return fail_errno(err, "cannot write --reply");
    return true;
}
