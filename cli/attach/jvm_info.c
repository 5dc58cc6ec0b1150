#include "cli/attach/jvm_info.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/attach/java_options.h"
#include "cli/util/util.h"

struct bytes {
    char *start; /* followed by a NUL; NULL if there are none */
    size_t length;
};

/* 0 if it lies outside. */
static size_t word_at(struct bytes data, size_t offset)
{
    uint32_t word = 0;
    if (offset + sizeof word <= data.length)
        memcpy(&word, data.start + offset, sizeof word);
    return word;
}

/* A text counter of HotSpot's performance data (perfMemory.hpp), or NULL. The JVM's user can put anything in
 * that file, so each offset is checked. */
static const char *perf_text(struct bytes data, const char *name)
{
    enum { FIRST_ENTRY = 24, ENTRY_SIZE = 0, ENTRY_NAME = 4, ENTRY_VALUE = 16 };
    if (data.length < FIRST_ENTRY || memcmp(data.start, "\xca\xfe\xc0\xc0", 4) != 0)
        return NULL;
    for (size_t at = word_at(data, FIRST_ENTRY), size; (size = word_at(data, at + ENTRY_SIZE)); at += size) {
        size_t its_name = at + word_at(data, at + ENTRY_NAME);
        size_t value = at + word_at(data, at + ENTRY_VALUE);
        if (its_name < data.length && value < data.length && strcmp(data.start + its_name, name) == 0)
            return data.start + value;
    }
    return NULL;
}

/* Only 8 keeps libjvm.so in a folder that is named for the processor. */
bool is_jdk8(const struct process *jvm)
{
    return jvm->libjvm && strstr(jvm->libjvm, "/lib/amd64/") != NULL;
}

/* The release file is three to five levels above libjvm.so. NULL if there is none. */
static char *version_from_release(const struct process *jvm)
{
    const char label[] = "JAVA_VERSION=\"";
    char *folder = xcheck(strdup(jvm->libjvm));
    char *version = NULL;
    for (int level = 0; !version && level < 5 && strrchr(folder, '/'); level++) {
        *strrchr(folder, '/') = '\0';
        char *path = text_new("%s/release", folder);
        char *release = process_read_file(jvm, path, NULL);
        const char *value = release ? strstr(release, label) : NULL;
        if (value)
            version = xcheck(strndup(value + strlen(label), strcspn(value + strlen(label), "\"\n")));
        free(release);
        free(path);
    }
    free(folder);
    return version;
}

/* Slower, as it reads all of libjvm.so for the text of -Xinternalversion. */
static char *version_from_library(const struct process *jvm)
{
    const char label[] = " JRE (";
    struct file_facts file = {0};
    char *library = process_read_file(jvm, jvm->libjvm, &file);
    const char *value = NULL;
    for (const char *at = library; at && !value; at++) {
        if (!(at = memmem(at, file.length - (size_t)(at - library), label, strlen(label))))
            break;
        value =
            isdigit((unsigned char)at[strlen(label)]) ? at + strlen(label) : NULL; /* or a vendor's name */
    }
    char *version =
        xcheck(value ? strndup(value, strspn(value, "0123456789._")) : strdup(is_jdk8(jvm) ? "1.8" : "?"));
    free(library);
    return version;
}

static char *version_of(const struct process *jvm, struct bytes perf)
{
    const char *version = perf_text(perf, "java.property.java.version");
    if (version)
        return xcheck(strdup(version));
    if (!jvm->libjvm)
        return xcheck(strdup("?"));
    char *release = version_from_release(jvm);
    return release ? release : version_from_library(jvm);
}

/* NULL if it cannot be known. */
static char *main_of(struct bytes perf, const char *main_from_options)
{
    const char *command = perf_text(perf, "sun.rt.javaCommand");
    if (!command || !*command)
        return main_from_options ? xcheck(strdup(main_from_options)) : NULL;
    if (starts_with(command, "jdk.compiler/com.sun.tools.javac.launcher.") && strchr(command, ' '))
        command =
            strchr(command, ' ') + 1; /* `java App.java` runs the compiler, whose argument is the file */
    /* The command is main and its arguments, joined by spaces; the command line shows where main ends. */
    size_t length = strcspn(command, " ");
    if (main_from_options && strlen(main_from_options) > length && starts_with(command, main_from_options))
        length = strlen(main_from_options);
    return xcheck(strndup(command, length));
}

struct jvm_info jvm_info_of(const struct process *jvm)
{
    struct file_facts file = {0};
    struct bytes perf = {0};
    if (jvm->perf_data)
        perf.start = process_read_file(jvm, jvm->perf_data, &file);
    perf.length = perf.start ? file.length : 0;
    struct java_options options = java_options_of(jvm);
    char *version = version_of(jvm, perf);
    char *main = main_of(perf, options.main);
    const char *abilities = perf_text(perf, "sun.rt.jvmCapabilities");
    struct jvm_info identity = {
        .version = text_for_terminal(version),
        .main = main ? text_for_terminal(main) : NULL,
        .program = text_for_terminal(jvm->program),
        .refuses_attach = abilities && *abilities ? *abilities == '0' : options.disables_attach,
    };
    free(main);
    free(version);
    free(options.main);
    free(perf.start);
    return identity;
}

void jvm_info_clear(struct jvm_info *identity)
{
    free(identity->version);
    free(identity->main);
    free(identity->program);
    *identity = (struct jvm_info){0};
}

bool jvm_info_has_name(const struct jvm_info *identity, const char *name)
{
    if (!identity->main)
        return strcmp(name, "java") != 0 && strcmp(name, identity->program) == 0;
    const char *file = last_part(identity->main);
    const char *dot = strrchr(file, '.');
    if (strcmp(name, identity->main) == 0 || strcmp(name, file) == 0)
        return true;
    if (dot && (strcmp(dot, ".jar") == 0 || strcmp(dot, ".war") == 0 || strcmp(dot, ".java") == 0))
        return strlen(name) == (size_t)(dot - file) && starts_with(file, name);
    return dot && strcmp(name, dot + 1) == 0;
}
