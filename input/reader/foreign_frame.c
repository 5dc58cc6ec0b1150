#include "input/reader/foreign_frame.h"

#include <stdlib.h>
#include <string.h>

#include "base/generated_name.h"
#include "base/text.h"

/* Removes an ending such as "_[j]", and returns its letter. 0 if there is none. */
static char take_kind(char *name)
{
    size_t length = strlen(name);
    char *ending = length > 4 ? name + length - 4 : NULL;
    if (!ending || strncmp(ending, "_[", 2) != 0 || !strchr("jik01", ending[2]) || ending[3] != ']')
        return 0;
    *ending = '\0';
    return ending[2];
}

/* Generated classes may have names in lower case, as Derby's "org.apache.derby.exe.ac89e8" and Groovy's
 * "script1700" do. */
static bool begins_like_java(const char *name)
{
    if (starts_with(name, "org") || starts_with(name, "com"))
        return (name[3] == '.' || name[3] == '/') && strcspn(name + 4, "./") < strlen(name + 4);
    return starts_with(name, "script") && strspn(name + strlen("script"), DIGITS) > 0;
}

/* Whether the text up to end begins with a Java class: a name with a capitalised part, as in
 * "java/lang/Thread", or with a '$'. Paths, C++ names, and Go names such as "net/http.Serve" have none. */
static bool has_java_class(const char *name, const char *end)
{
    const char *first_dot = memchr(name, '.', (size_t)(end - name));
    if (!first_dot || *name == '/' || strcspn(name, " :[(`") < (size_t)(first_dot - name))
        return false;
    const char *method = memrchr(name, '.', (size_t)(end - name));
    if (memchr(name, '`', (size_t)(end - name)) || memmem(method, (size_t)(end - method), "+0x", 3))
        return false; /* "libGL.so`draw" and "LibGL.so+0x1f" */
    if (begins_like_java(name))
        return true;
    const char *type = first_dot;
    while (type > name && type[-1] != '/')
        type--;
    bool has_slashes = type > name;
    if (memchr(name, '$', (size_t)(end - name)) || memmem(name, (size_t)(method - name), ".0x", 3) ||
        starts_with(type, "0x"))
        return true;
    for (const char *at = type; at < (has_slashes ? first_dot : method); at++)
        if ((at == type || at[-1] == '.') && *at >= 'A' && *at <= 'Z')
            return true;
    return false;
}

/* Where the method's name ends: before a signature, or at the end of the text. */
static const char *end_of_name(const char *text)
{
    return text + strcspn(text, "(");
}

bool frame_is_java(const char *function)
{
    const char *end = end_of_name(function);
    bool is_python = *end == '(' && end > function && end[-1] == ' '; /* "Cart.add (cart.py:3)" */
    return !is_python && has_java_class(function, end);
}

/* Removes a line number from the end of "run:840" or "run(Thread.java:840)". Returns 0 if there is none. */
static int32_t take_line(char *name)
{
    char *colon = strrchr(name, ':');
    if (!colon)
        return 0;
    size_t sign = colon[1] == '-' ? 1 : 0; /* JFR gives a native method the line -1 */
    size_t digits = strspn(colon + 1 + sign, DIGITS);
    const char *rest = colon + 1 + sign + digits;
    if (digits == 0 || digits > 9 || (*rest && strcmp(rest, ")") != 0))
        return 0;
    *colon = '\0';
    return sign ? 0 : (int32_t)strtol(colon + 1, NULL, 10);
}

static struct profile_frame parse_java(char *name)
{
    int32_t line = take_line(name);
    if (*name != '(')
        name[end_of_name(name) - name] = '\0';
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    generated_name_stabilize(name);
    return (struct profile_frame){name, "", line};
}

/* Turns "Parker::park(bool, long) const" into "Parker::park". */
static void remove_parameters(char *name)
{
    char *close = strrchr(name, ')');
    if (!close || (close[1] && strcmp(close + 1, " const") != 0) || find_suffix(name, "operator()"))
        return;
    int depth = 0;
    for (char *at = close; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            if (at[-1] != ' ')
                *at = '\0';
            return;
        }
    }
}

static struct profile_frame parse_native(char *text)
{
    struct profile_frame frame = {text, "", 0};
    char *mark = strchr(text, '`');
    if (mark && mark[1]) {
        *mark = '\0';
        frame.file = text;
        frame.function = text = mark + 1;
    }
    char *version = strstr(text, "@@"); /* "pthread_cond_wait@@GLIBC_2.3.2" */
    if (version && version > text)
        *version = '\0';
    remove_parameters(text);
    return frame;
}

struct profile_frame foreign_frame_parse(char *text, bool is_of_jvm)
{
    char kind = take_kind(text);
    if (kind != 'k' && (kind || frame_is_java(text)))
        return parse_java(text);
    return is_of_jvm ? parse_native(text) : (struct profile_frame){text, "", 0};
}

char *foreign_thread_name(char *frame)
{
    char *equals = strrchr(frame, '=');
    if (*frame != '[' || !equals || equals - frame < 4 || strncmp(equals - 3, "tid", 3) != 0)
        return NULL;
    char *before = equals - 4;
    char *end = equals + 1 + strspn(equals + 1, DIGITS);
    if (end == equals + 1 || strcmp(end, "]") != 0 || (before != frame && *before != ' '))
        return NULL;
    *(before == frame ? end : before) = '\0';
    return frame + 1;
}
