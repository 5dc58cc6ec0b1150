#include "cli/serve/query.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/util/util.h"

enum parameter { SECONDS, FILTER, INTERVAL, FORMAT, TOP, PARAMETERS };

static const char *const names[PARAMETERS] = {"seconds", "filter", "interval", "format", "top"};

/* Returns PARAMETERS for an unknown name. */
static enum parameter parameter_named(const char *name)
{
    enum parameter id = 0;
    while (id < PARAMETERS && strcmp(name, names[id]) != 0)
        id++;
    return id;
}

/* Decodes a name or a value. Returns NULL, with err set, for a wrong escape. %00 is refused, because a NUL
 * would end the option in the list and begin another. */
static char *decode(const char *text, struct error *err)
{
    for (const char *at = text; (at = strchr(at, '%')); at++) {
        if (strspn(at + 1, "0123456789abcdefABCDEF") < 2 || starts_with(at, "%00")) {
            fail(err, "'%.3s' is not allowed in a query; write a percent sign as %%25", at);
            return NULL;
        }
    }
    return xcheck(evhttp_uridecode(text, true, NULL));
}

static bool set_parameter(char *values[PARAMETERS], const char *name, const char *value, struct error *err)
{
    enum parameter id = parameter_named(name);
    if (id == PARAMETERS)
        return fail(err, "unknown parameter '%.200s'; use seconds, filter, interval, format or top", name);
    if (!*value)
        return fail(err, "%s needs a value", name);
    /* If their configuration has `params`, Parca and Alloy repeat seconds once for each target. */
    const char *earlier = values[id];
    if (earlier && id == SECONDS && strcmp(earlier, value) == 0)
        return true;
    if (earlier)
        return fail(err, "%s is given twice; give it once", name);
    values[id] = xcheck(strdup(value));
    return true;
}

static bool read_query(const char *query, char *values[PARAMETERS], struct error *err)
{
    char *copy = xcheck(strdup(query));
    char *rest = NULL;
    bool ok = true;
    for (char *pair = strtok_r(copy, "&", &rest); ok && pair; pair = strtok_r(NULL, "&", &rest)) {
        char *name = decode(strsep(&pair, "="), err);
        char *value = NULL;
        if (name)
            value = decode(pair ? pair : "", err);
        if (value)
            ok = set_parameter(values, name, value, err);
        else
            ok = false;
        free(name);
        free(value);
    }
    free(copy);
    return ok;
}

static bool read_seconds(const char *text, long *seconds, struct error *err)
{
    *seconds = DEFAULT_SECONDS;
    if (!text)
        return true;
    *seconds = is_number(text) ? strtol(text, NULL, 10) : 0;
    if (*seconds < 1 || *seconds > MAX_SECONDS)
        return fail(err, "seconds=%.200s is not allowed; use a whole number from 1 to %d", text, MAX_SECONDS);
    return true;
}

static void add_option(struct arguments *request, const char *name, const char *value)
{
    request->flags[request->flag_count++] = (struct flag){.spec = option_named(name), .value = value};
}

/* A parameter of the query replaces the flag of `serve` with the same name. */
static bool build_request(struct arguments *request, const struct arguments *serve,
                          char *const values[PARAMETERS], struct error *err)
{
    long seconds = 0;
    if (!read_seconds(values[SECONDS], &seconds, err))
        return false;
    char duration[32];
    snprintf(duration, sizeof duration, "%lds", seconds);
    request->flags = xcheck(calloc(1 + PARAMETERS + serve->flag_count, sizeof *request->flags));
    add_option(request, "duration", duration);
    add_option(request, "file", "-");
    for (enum parameter id = FILTER; id < PARAMETERS; id++)
        if (values[id])
            add_option(request, names[id], values[id]);
    for (const struct flag *flag = serve->flags; flag < serve->flags + serve->flag_count; flag++) {
        enum parameter id = parameter_named(flag->spec->name);
        bool is_replaced = id < PARAMETERS && values[id];
        if (is_agent_option(flag->spec) && !is_replaced)
            request->flags[request->flag_count++] = *flag;
    }
    bool ok = arguments_build_request(request, err);
    request->flag_count = 0; /* the flags point to values that are about to be freed */
    return ok;
}

bool query_to_request(struct arguments *request, const struct arguments *serve, const char *query,
                      struct error *err)
{
    *request = (struct arguments){.command = serve->command,
                                  .target = serve->target,
                                  .timeout_ns = serve->timeout_ns,
                                  .tmpdir = serve->tmpdir,
                                  .force = serve->force};
    char *values[PARAMETERS] = {0};
    bool ok = read_query(query, values, err);
    if (ok)
        ok = build_request(request, serve, values, err);
    for (enum parameter id = 0; id < PARAMETERS; id++)
        free(values[id]);
    return ok;
}
