#include "filter/pool_namer.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "filter/pool_name.h"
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

static bool find_capture(const struct pool_namer *namer, const char *name, struct regex_capture *pool)
{
    return namer->group && regex_search(namer->group, name, pool) == REGEX_MATCH && pool->length > 0;
}

char *pool_namer_name(const struct pool_namer *namer, const char *thread_name)
{
    struct regex_capture pool = {0};
    if (find_capture(namer, thread_name, &pool))
        return oom_check(strndup(pool.start, pool.length));
    char *name = oom_check(strdup(thread_name));
    if (name)
        pool_name_from_thread(name);
    return name;
}

char *pool_namer_regroup(const struct pool_namer *namer, const char *thread_name, const char *pool_name)
{
    struct regex_capture pool = {0};
    if ((thread_name && find_capture(namer, thread_name, &pool)) || find_capture(namer, pool_name, &pool))
        return oom_check(strndup(pool.start, pool.length));
    char *example = oom_check(strdup(pool_name));
    if (!example)
        return NULL;
    for (char *star = example; (star = strchr(star, '*'));)
        *star = '0';
    if (!find_capture(namer, example, &pool))
        pool = (struct regex_capture){.start = example, .length = strlen(example)};
    char *name = oom_check(strndup(pool_name + (pool.start - example), pool.length));
    free(example);
    return name;
}
