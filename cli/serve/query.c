#include "cli/serve/query.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

#include "base/control_socket.h"
#include "base/text.h"
#include "cli/util/util.h"

enum parameter { SECONDS, FILTER, INTERVAL, FORMAT, PARAMETERS };

static const char *const names[PARAMETERS] = {"seconds", "filter", "interval", "format"};

/* PARAMETERS if there is none. */
static enum parameter parameter_named(const char *name)
{
    enum parameter id = 0;
    while (id < PARAMETERS && strcmp(name, names[id]) != 0)
        id++;
    return id;
}

/* A NUL would end the option, and begin another. NULL, with err set, if it is wrong. */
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

static bool take(char *values[PARAMETERS], const char *name, const char *value, struct error *err)
{
    enum parameter id = parameter_named(name);
    if (id == PARAMETERS)
        return fail(err, "unknown parameter '%.200s'; use seconds, filter, interval or format", name);
    if (!*value)
        return fail(err, "%s needs a value", name);
    /* Given `params`, Parca and Alloy add their seconds once for each target. */
    const char *earlier = values[id];
    if (earlier)
        return (id == SECONDS && strcmp(earlier, value) == 0) ||
               fail(err, "%s is given twice; give it once", name);
    values[id] = xcheck(strdup(value));
    return true;
}

static bool read_query(const char *query, char *values[PARAMETERS], struct error *err)
{
    char *copy = xcheck(strdup(query));
    char *rest = NULL;
    bool good = true;
    for (char *pair = strtok_r(copy, "&", &rest); good && pair; pair = strtok_r(NULL, "&", &rest)) {
        char *name = decode(strsep(&pair, "="), err);
        char *value = name ? decode(pair ? pair : "", err) : NULL;
        good = value && take(values, name, value, err);
        free(name);
        free(value);
    }
    free(copy);
    return good;
}

static bool read_seconds(const char *text, long *seconds, struct error *err)
{
    *seconds = !text ? DEFAULT_SECONDS : text[strspn(text, "0123456789")] ? 0 : strtol(text, NULL, 10);
    return (*seconds >= 1 && *seconds <= MAX_SECONDS) ||
           fail(err, "seconds=%.200s is not allowed; use a whole number from 1 to %d", text, MAX_SECONDS);
}

static void make_list(struct arguments *request, const struct arguments *serve,
                      char *const values[PARAMETERS], long seconds)
{
    FILE *list = xcheck(open_memstream(&request->list, &request->list_length));
    /* The agent sends an owner its files, so the name only gives the default format. */
    fprintf(list, "start%cduration=%lds%cfile=response.pprof%c", 0, seconds, 0, 0);
    for (enum parameter id = FILTER; id < PARAMETERS; id++)
        if (values[id])
            fprintf(list, "%s=%s%c", names[id], values[id], 0);
    for (const struct option_spec *spec = serve->command->shared_flags; spec->name; spec++) {
        enum parameter id = parameter_named(spec->name);
        if (id < PARAMETERS && values[id])
            continue;
        const char *value = NULL;
        for (size_t i = 0; (value = arguments_nth(serve, spec->name, i)); i++)
            fprintf(list, "%s=%s%c", spec->name, value, 0);
    }
    xcheck(fclose(list) == 0 ? request->list : NULL);
}

bool query_to_request(struct arguments *request, const struct arguments *serve, const char *query,
                      struct error *err)
{
    *request = (struct arguments){.command = serve->command,
                                  .target = serve->target,
                                  .timeout_ns = serve->timeout_ns,
                                  .tmpdir = serve->tmpdir,
                                  .force = serve->force,
                                  .stdout_file = -1};
    char *values[PARAMETERS] = {0};
    long seconds = 0;
    bool good = read_query(query, values, err) && read_seconds(values[SECONDS], &seconds, err);
    if (good)
        make_list(request, serve, values, seconds);
    for (enum parameter id = 0; id < PARAMETERS; id++)
        free(values[id]);
    return good &&
           (request->list_length <= MESSAGE_MAX_TEXT_BYTES ||
            fail(err, "the options are too long; keep them under %d bytes", MESSAGE_MAX_TEXT_BYTES)) &&
           options_parse_list(&request->options, request->list, request->list_length, err);
}
