#include "agent/launch/launches.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/control/commands.h"
#include "base/log.h"
#include "filter/thread_set.h"

static struct control_request launches[MAX_FILTERS];
static size_t count;
static char *log_path;    /* NULL for stderr */
static int signal_number; /* of the first signal=; 0 if there is none */

bool launches_include(const struct options *options)
{
    for (size_t i = 0; i < count; i++)
        if (!request_is_from_cli(&launches[i]) && strcmp(launches[i].options.text, options->text) == 0)
            return true;
    return false;
}

/* NULL for a client's recording without name=, which gets a generated name when it starts. */
static const char *name_of(const struct control_request *request)
{
    if (request->options.name)
        return request->options.name;
    return request->flags & REQUEST_OWNS ? NULL : DEFAULT_NAME;
}

static bool is_taken(const char *name)
{
    for (size_t i = 0; i < count; i++) {
        const char *other = name_of(&launches[i]);
        if (other && strcmp(other, name) == 0)
            return true;
    }
    return false;
}

/* Adds a number to the name if an earlier launch has it. */
static bool choose_name(struct control_request *request, struct error *err)
{
    const char *wanted = name_of(request);
    if (!wanted || !is_taken(wanted))
        return true;
    char name[64];
    int number = 2;
    do
        snprintf(name, sizeof name, "%.50s-%d", wanted, number++);
    while (is_taken(name));
    char *copy = strdup(name);
    if (!copy)
        return fail(err, "out of memory");
    free(request->options.name);
    request->options.name = copy;
    return true;
}

/* The first log= is opened, and holds for all recordings. */
static bool share_log(const struct options *options, struct error *err)
{
    if (!options->log)
        return true;
    if (log_path) {
        if (strcmp(log_path, options->log) != 0)
            log_message("log=%s is not used, since all recordings share this log", options->log);
        return true;
    }
    if (!log_open(options->log, err))
        return false;
    log_path = strdup(options->log);
    if (!log_path)
        return fail(err, "out of memory");
    return true;
}

bool launches_add(struct control_request *request, struct error *err)
{
    if (count == MAX_FILTERS)
        return fail(err, "the agent is given more than %d times", MAX_FILTERS);
    if (!choose_name(request, err) || !share_log(&request->options, err))
        return false;
    if (!signal_number)
        signal_number = request->options.signal;
    request->is_at_launch = true;
    request_move(&launches[count++], request);
    return true;
}

void launches_start(void)
{
    for (size_t i = 0; i < count; i++) {
        struct options *options = &launches[i].options;
        options->signal = signal_number;
        free(options->log);
        options->log = log_path ? strdup(log_path) : NULL;
        if (request_open_reply(&launches[i]))
            commands_execute(&launches[i]);
        request_close(&launches[i]);
    }
    count = 0;
    free(log_path);
    log_path = NULL;
}
