#include "cli/attach/java_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/util/util.h"

#define BLANKS " \t\n\r\f"

enum { MAX_FILES_READ = 64 }; /* bounds the work for any command line */

struct java_parser {
    const struct process *jvm;
    struct java_options options;
    bool main_is_unknown; /* some options could not be read or understood */
    bool expects_value;   /* the next word is the value of the previous option */
    bool may_be_value;    /* the previous option is unknown to us, and may take a value */
    bool ignores_files;   /* after --disable-@files */
    int files_read;
};

typedef void word_reader(struct java_parser *parser, const char *word);

/* Copies the character that follows a backslash in quotes, or joins the next line. Returns the rest. */
static char *unescape(char *at, char **to)
{
    static const char letters[] = "nrtf";
    if (*at == '\n' || *at == '\r')
        return at + strspn(at, BLANKS);
    if (!*at)
        return at;
    const char *letter = strchr(letters, *at);
    if (letter)
        *at = "\n\r\t\f"[letter - letters];
    *(*to)++ = *at;
    return at + 1;
}

/* Cuts the next word out of *rest, in place; NULL at the end. Quotes protect blanks. An @file also has
 * comments and, within quotes, escapes: see "java Command-Line Argument Files" in java(1). */
static char *next_word(char **rest, bool is_argument_file)
{
    char *at = *rest + strspn(*rest, BLANKS);
    char *word = at;
    char *to = at;
    char quote = 0;
    while (*at) {
        char next = *at++;
        if (strchr(BLANKS, next) && (!quote || (is_argument_file && strchr("\n\r", next))))
            break;
        if (is_argument_file && !quote && next == '#') {
            at += strcspn(at, "\n\r");
            at += strspn(at, BLANKS);
            word = to = at;
        } else if (is_argument_file && quote && next == '\\') {
            at = unescape(at, &to);
        } else if (next == quote) {
            quote = 0;
        } else if (!quote && (next == '"' || next == '\'')) {
            quote = next;
        } else {
            *to++ = next;
        }
    }
    if (at == word)
        return NULL;
    *to = '\0';
    *rest = at;
    return word;
}

/* Calls read_word for each word of text, and frees text. text may be NULL. */
static void read_words(struct java_parser *parser, char *text, bool is_argument_file, word_reader *read_word)
{
    char *rest = text;
    for (const char *word; rest && (word = next_word(&rest, is_argument_file));)
        read_word(parser, word);
    free(text);
}

/* The time by which the JVM had read its options, on CLOCK_REALTIME. The start of the process would be too
 * early, because a script may write an @file and then exec java. */
static int64_t launch_time_ns(const struct process *jvm)
{
    const int64_t rounding_ns = 20 * NS_PER_MS;
    pid_t thread = process_find_thread(jvm, "VM Thread");
    int64_t start_ns = process_start_ns(jvm, thread ? thread : jvm->pid);
    return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) + start_ns + rounding_ns;
}

/* Returns the content of a file that an option names, or NULL. Sets *is_changed if it was written after the
 * launch. */
static char *read_file(struct java_parser *parser, const char *name, bool *is_changed)
{
    if (parser->files_read++ >= MAX_FILES_READ)
        return NULL;
    char *folder = *name == '/' ? NULL : process_read_link(parser->jvm, "cwd");
    if (*name != '/' && !folder)
        return NULL;
    char *path = folder ? text_new("%s/%s", folder, name) : xcheck(strdup(name));
    struct file_info file = {0};
    char *text = process_read_file(parser->jvm, path, &file);
    *is_changed = text && file.modified_ns > launch_time_ns(parser->jvm);
    free(path);
    free(folder);
    return text;
}

/* A flag without its "-XX:", as in a -XX:Flags file. The last mention counts. */
static void read_flag(struct java_parser *parser, const char *flag)
{
    if (*flag && strcmp(flag + 1, "DisableAttachMechanism") == 0)
        parser->options.disables_attach = *flag == '+';
}

/* An option of a -XX:VMOptionsFile. HotSpot refuses a further such file there, so none is followed. */
static void read_plain_option(struct java_parser *parser, const char *option)
{
    bool is_changed = false; /* a changed file is still the best evidence that attaching is turned off */
    if (starts_with(option, "-XX:Flags="))
        read_words(parser, read_file(parser, strchr(option, '=') + 1, &is_changed), true, read_flag);
    else if (starts_with(option, "-XX:"))
        read_flag(parser, option + strlen("-XX:"));
}

static void read_jvm_option(struct java_parser *parser, const char *option)
{
    bool is_changed = false;
    if (starts_with(option, "-XX:VMOptionsFile="))
        read_words(parser, read_file(parser, strchr(option, '=') + 1, &is_changed), false, read_plain_option);
    else
        read_plain_option(parser, option);
}

static bool is_one_of(const char *word, const char *const *list)
{
    while (*list && strcmp(word, *list) != 0)
        list++;
    return *list != NULL;
}

/* -jar, -m and --module are not here: their value is the word that we look for. */
static bool takes_value(const char *option)
{
    static const char *const options[] = {"-cp",
                                          "-classpath",
                                          "--class-path",
                                          "-p",
                                          "--module-path",
                                          "--add-modules",
                                          "--add-opens",
                                          "--add-exports",
                                          "--add-reads",
                                          "--patch-module",
                                          "--upgrade-module-path",
                                          "--limit-modules",
                                          "--source",
                                          "--enable-native-access",
                                          NULL};
    return is_one_of(option, options);
}

/* A long option of a later JDK may take the next word as its value. */
static bool may_take_value(const char *option)
{
    static const char *const plain[] = {"--module",         "--enable-preview",
                                        "--show-version",   "--show-module-resolution",
                                        "--disable-@files", NULL};
    return starts_with(option, "--") && !strpbrk(option, "= ") && !is_one_of(option, plain);
}

static void read_argument(struct java_parser *parser, const char *word)
{
    if (parser->options.main)
        return; /* the remaining words are the application's arguments */
    if (parser->expects_value) {
        parser->expects_value = false;
    } else if (starts_with(word, "--module=")) {
        parser->options.main = xcheck(strdup(strchr(word, '=') + 1));
    } else if (*word == '-') {
        parser->expects_value = takes_value(word);
        parser->may_be_value = !parser->expects_value && may_take_value(word);
        parser->ignores_files |= strcmp(word, "--disable-@files") == 0;
        read_jvm_option(parser, word);
    } else if (parser->may_be_value || !*word) {
        parser->main_is_unknown = true;
        parser->may_be_value = false;
    } else {
        parser->options.main = xcheck(strdup(word));
    }
}

/* An argument on the command line or in JDK_JAVA_OPTIONS, where it may name an @file. */
static void expand_argument(struct java_parser *parser, const char *word)
{
    if (parser->options.main || parser->ignores_files || word[0] != '@' || !word[1]) {
        read_argument(parser, word);
    } else if (word[1] == '@') {
        read_argument(parser, word + 1);
    } else {
        bool is_changed = false;
        char *text = read_file(parser, word + 1, &is_changed);
        parser->main_is_unknown |= !text || is_changed;
        read_words(parser, text, true, read_argument);
    }
}

/* Words that are each ended by a NUL, as in /proc/PID/cmdline. */
struct word_list {
    char *start;
    size_t length;
};

static const char *word_after(struct word_list list, const char *word)
{
    word = word ? word + strlen(word) + 1 : list.start;
    return word && word < list.start + list.length ? word : NULL;
}

static void read_variable(struct java_parser *parser, struct word_list environment,
                          const char *name_and_equals, word_reader *read_word)
{
    for (const char *entry = NULL; (entry = word_after(environment, entry));)
        if (starts_with(entry, name_and_equals))
            read_words(parser, xcheck(strdup(entry + strlen(name_and_equals))), false, read_word);
}

/* Whether line still has the arguments that the java launcher was given. Other programs have arguments of
 * their own, and a process that sets its title overwrites the line from its start. `exec -a NAME java -cp
 * ...` changes only the first word, and is accepted. */
static bool is_java_command_line(const struct process *jvm, struct word_list line)
{
    const char *name = word_after(line, NULL);
    const char *first = name ? word_after(line, name) : NULL;
    if (!first || strcmp(jvm->program, "java") != 0 || line.start[line.length - 1] != '\0')
        return false;
    return strcmp(path_base_name(name), "java") == 0 || *first == '-' || *first == '@';
}

struct java_options java_options_of(const struct process *jvm)
{
    struct java_parser parser = {.jvm = jvm};
    struct word_list environment = {0};
    struct word_list line = {0};
    environment.start = process_read(jvm, "environ", &environment.length);
    line.start = process_read(jvm, "cmdline", &line.length);
    bool is_java = is_java_command_line(jvm, line);

    read_variable(&parser, environment, "JAVA_TOOL_OPTIONS=", read_jvm_option);
    read_variable(&parser, environment, "JDK_JAVA_OPTIONS=", expand_argument);
    for (const char *word = word_after(line, NULL); word && (word = word_after(line, word));) {
        if (is_java)
            expand_argument(&parser, word);
        else
            read_jvm_option(&parser, word); /* jsvc and many programs that embed a JVM pass such options on */
    }
    read_variable(&parser, environment, "_JAVA_OPTIONS=", read_jvm_option);

    if (parser.main_is_unknown) {
        free(parser.options.main);
        parser.options.main = NULL;
    }
    free(environment.start);
    free(line.start);
    return parser.options;
}
