#include "input/frame_normalize.h"

#include <stdbool.h>
#include <string.h>

#include "base/class_name.h"

#define DIGITS "0123456789"
#define LAMBDA "$$Lambda"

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

/* A Java name has a capitalised class before its first dot, as in "java/lang/Thread.run". Paths, C++ and Go
 * names such as "net/http.Serve" have slashes too, but no such class. */
static bool looks_like_java(const char *name)
{
    const char *dot = strchr(name, '.');
    if (!dot || *name == '/' || strcspn(name, " :[(") < (size_t)(dot - name))
        return false;
    const char *type = dot;
    while (type > name && type[-1] != '/')
        type--;
    return (*type >= 'A' && *type <= 'Z') || *type == '$' || strstr(name, LAMBDA) || strstr(name, "/0x");
}

void frame_normalize(char *name)
{
    char kind = take_kind(name);
    if (kind == 'k' || (!kind && !looks_like_java(name)))
        return;
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    if (kind || strstr(name, LAMBDA) || strstr(name, ".0x"))
        class_name_stabilize_frame(name);
}

char *frame_thread_name(char *frame)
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
