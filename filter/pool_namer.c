#include "filter/pool_namer.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "filter/regex.h"

struct pool_namer {
    struct regex *group; /* may be NULL */
};

static bool compile(struct pool_namer *namer, const char *group, struct error *err)
{
    namer->group = regex_new("group", group, err);
    if (!namer->group)
        return false;
    if (!regex_has_capture(namer->group))
        return fail(err, "group=%.400s has no capture; put ( ) around the part that names the pool", group);
    return true;
}

struct pool_namer *pool_namer_new(const char *group, struct error *err)
{
    struct pool_namer *namer = calloc(1, sizeof *namer);
    if (!namer) {
        fail(err, "out of memory for group=");
        return NULL;
    }
    if (group && !compile(namer, group, err)) {
        pool_namer_free(namer);
        return NULL;
    }
    return namer;
}

void pool_namer_free(struct pool_namer *namer)
{
    if (namer)
        regex_free(namer->group);
    free(namer);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static char *star_last_number(const char *thread_name)
{
    char *name = oom_check(strdup(thread_name));
    if (!name)
        return NULL;
    size_t length = strlen(name);
    size_t end = length;
    while (end > 0 && !is_digit(name[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && is_digit(name[start - 1]))
        start--;
    if (start < end) {
        name[start] = '*';
        memmove(name + start + 1, name + end, length - end + 1);
    }
    return name;
}

char *pool_namer_name(const struct pool_namer *namer, const char *thread_name)
{
    struct regex_capture pool = {0};
    if (namer->group && regex_search(namer->group, thread_name, &pool) == REGEX_MATCH && pool.length > 0)
        return oom_check(strndup(pool.start, pool.length));
    return star_last_number(thread_name);
}
