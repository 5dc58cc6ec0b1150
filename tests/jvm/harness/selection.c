#include "tests/jvm/harness/selection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAMES = 256 };

struct name {
    const char *text;
    bool leaves_out;
    bool is_found;
};

struct name_list {
    struct name names[MAX_NAMES];
    int count;
};

static struct name_list chosen;
static struct name_list may_skip;
static bool runs_shared = true;
static bool runs_exclusive = true;

/* Appends the variable's words to the list. Unsets the variable, so that Check does not act on it too. */
static void take_names(const char *variable, struct name_list *list)
{
    const char *value = getenv(variable);
    if (!value)
        return;
    char *words = strdup(value); /* never freed: the list points into it */
    unsetenv(variable);
    while (words) {
        const char *word = strsep(&words, " \n");
        if (!*word)
            continue;
        if (list->count == MAX_NAMES)
            abort();
        bool leaves_out = *word == '-';
        list->names[list->count++] = (struct name){.text = word + leaves_out, .leaves_out = leaves_out};
    }
}

bool selection_read(void)
{
    take_names("TESTS", &chosen);
    if (getenv("CK_RUN_CASE"))
        unsetenv("CK_RUN_SUITE");
    take_names("CK_RUN_CASE", &chosen);
    take_names("CK_RUN_SUITE", &chosen);
    take_names("TEST_MAY_SKIP", &may_skip);

    const char *kind = getenv("TEST_KIND");
    if (!kind)
        return true;
    runs_shared = strcmp(kind, "shared") == 0;
    runs_exclusive = strcmp(kind, "exclusive") == 0;
    if (runs_shared || runs_exclusive)
        return true;
    fprintf(stderr, "TEST_KIND is \"%s\"; use shared or exclusive\n", kind);
    return false;
}

bool selection_includes(const char *suite, const char *test, bool is_exclusive)
{
    bool takes_all = true;
    bool is_named = false;
    bool is_left_out = false;
    for (int i = 0; i < chosen.count; i++) {
        struct name *name = &chosen.names[i];
        if (!name->leaves_out)
            takes_all = false;
        if (strcmp(name->text, suite) != 0 && strcmp(name->text, test) != 0)
            continue;
        name->is_found = true;
        if (name->leaves_out)
            is_left_out = true;
        else
            is_named = true;
    }
    if (is_left_out || !(takes_all || is_named))
        return false;
    return is_exclusive ? runs_exclusive : runs_shared;
}

bool selection_found_all(void)
{
    bool found_all = true;
    for (int i = 0; i < chosen.count; i++) {
        if (!chosen.names[i].is_found) {
            fprintf(stderr, "\"%s\" names no test that can run on this JDK\n", chosen.names[i].text);
            found_all = false;
        }
    }
    return found_all;
}

bool selection_may_skip(const char *test)
{
    for (int i = 0; i < may_skip.count; i++) {
        if (strcmp(may_skip.names[i].text, test) == 0)
            return true;
    }
    return !getenv("TEST_NO_SKIPS");
}
