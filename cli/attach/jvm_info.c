#include "cli/attach/jvm_info.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/attach/java_options.h"
#include "cli/util/util.h"

struct perf_data {
    char *start; /* followed by a NUL; NULL if there are none */
    size_t length;
};

/* Returns 0 if the word lies outside the data. */
static size_t word_at(struct perf_data data, size_t offset)
{
    uint32_t word = 0;
    if (offset + sizeof word <= data.length)
        memcpy(&word, data.start + offset, sizeof word);
    return word;
}

/* Returns the value of a string counter in HotSpot's performance data (perfMemory.hpp), or NULL. The JVM's
 * user can put anything in that file, so each offset is checked. */
static const char *perf_text(struct perf_data data, const char *name)
{
    enum { FIRST_ENTRY = 24, ENTRY_SIZE = 0, ENTRY_NAME = 4, ENTRY_VALUE = 16 };
    if (data.length < FIRST_ENTRY || memcmp(data.start, "\xca\xfe\xc0\xc0", 4) != 0)
        return NULL;
    for (size_t at = word_at(data, FIRST_ENTRY), size; (size = word_at(data, at + ENTRY_SIZE)); at += size) {
        size_t name_offset = at + word_at(data, at + ENTRY_NAME);
        size_t value = at + word_at(data, at + ENTRY_VALUE);
        if (name_offset < data.length && value < data.length && strcmp(data.start + name_offset, name) == 0)
            return data.start + value;
    }
    return NULL;
}

/* Only JDK 8 keeps libjvm.so in a folder that is named after the processor. */
bool is_jdk8(const struct process *jvm)
{
    return jvm->libjvm && (strstr(jvm->libjvm, "/lib/amd64/") || strstr(jvm->libjvm, "/lib/aarch64/"));
}

/* Reads the JDK's release file, which is three to five levels above libjvm.so. Returns NULL if there is none.
 */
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

/* Searches libjvm.so for the text of -Xinternalversion. This is slow, because it reads the whole library. */
static char *version_from_library(const struct process *jvm)
{
    const char label[] = " JRE (";
    struct file_info file = {0};
    char *library = process_read_file(jvm, jvm->libjvm, &file);
    const char *value = NULL;
    for (const char *at = library; at && !value; at++) {
        at = memmem(at, file.length - (size_t)(at - library), label, strlen(label));
        if (!at)
            break;
        if (isdigit((unsigned char)at[strlen(label)])) /* a vendor's name can follow the label too */
            value = at + strlen(label);
    }
    char *version;
    if (value)
        version = xcheck(strndup(value, strspn(value, "0123456789._")));
    else
        version = xcheck(strdup(is_jdk8(jvm) ? "1.8" : "?"));
    free(library);
    return version;
}

static char *version_of(const struct process *jvm, struct perf_data perf)
{
    const char *version = perf_text(perf, "java.property.java.version");
    if (version)
        return xcheck(strdup(version));
    if (!jvm->libjvm)
        return xcheck(strdup("?"));
    char *release = version_from_release(jvm);
    return release ? release : version_from_library(jvm);
}

/* Returns the main class or jar, or NULL if it is unknown. */
static char *main_of(struct perf_data perf, const char *main_from_options)
{
    const char *command = perf_text(perf, "sun.rt.javaCommand");
    if (!command || !*command)
        return main_from_options ? xcheck(strdup(main_from_options)) : NULL;
    /* `java App.java` runs the compiler's launcher, whose first argument is the file. */
    if (starts_with(command, "jdk.compiler/com.sun.tools.javac.launcher.") && strchr(command, ' '))
        command = strchr(command, ' ') + 1;
    /* command is the main class or jar and its arguments, joined by spaces. The path of a jar can contain
     * spaces too, so the command line decides where it ends. */
    size_t length = strcspn(command, " ");
    if (main_from_options && strlen(main_from_options) > length && starts_with(command, main_from_options))
        length = strlen(main_from_options);
    return xcheck(strndup(command, length));
}

struct jvm_info jvm_info_of(const struct process *jvm)
{
    struct file_info file = {0};
    struct perf_data perf = {0};
    if (jvm->perf_data)
        perf.start = process_read_file(jvm, jvm->perf_data, &file);
    perf.length = perf.start ? file.length : 0;
    struct java_options options = java_options_of(jvm);
    char *version = version_of(jvm, perf);
    char *main = main_of(perf, options.main);
    const char *capabilities = perf_text(perf, "sun.rt.jvmCapabilities");
    struct jvm_info info = {
        .version = text_for_terminal(version),
        .main = main ? text_for_terminal(main) : NULL,
        .program = text_for_terminal(jvm->program),
        .refuses_attach = capabilities && *capabilities ? *capabilities == '0' : options.disables_attach,
    };
    free(main);
    free(version);
    free(options.main);
    free(perf.start);
    return info;
}

void jvm_info_clear(struct jvm_info *info)
{
    free(info->version);
    free(info->main);
    free(info->program);
    *info = (struct jvm_info){0};
}

bool jvm_info_has_name(const struct jvm_info *info, const char *name)
{
    if (!info->main)
        return strcmp(name, "java") != 0 && strcmp(name, info->program) == 0;
    const char *file = path_base_name(info->main);
    const char *dot = strrchr(file, '.');
    if (strcmp(name, info->main) == 0 || strcmp(name, file) == 0)
        return true;
    if (dot && (strcmp(dot, ".jar") == 0 || strcmp(dot, ".war") == 0 || strcmp(dot, ".java") == 0))
        return strlen(name) == (size_t)(dot - file) && starts_with(file, name);
    return dot && strcmp(name, dot + 1) == 0;
}
