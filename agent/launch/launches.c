#include "agent/launch/launches.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/control/commands.h"
#include "base/log.h"
#include "filter/thread_set.h"

static struct call launches[MAX_FILTERS];
static size_t count;
static char *log_path; /* NULL for stderr */
static int signal_number;

bool launches_include(const struct options *options)
{
    for (size_t i = 0; i < count; i++)
        if (launches[i].client.channel < 0 && strcmp(launches[i].options.text, options->text) == 0)
            return true;
    return false;
}

/* NULL for a command's own recording, which gets a free name when it starts. */
static const char *name_of(const struct call *call)
{
    if (call->options.name)
        return call->options.name;
    return call->client.flags & REQUEST_OWNS ? NULL : DEFAULT_NAME;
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

static bool choose_name(struct call *call, struct error *err)
{
    const char *wanted = name_of(call);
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
    free(call->options.name);
    call->options.name = copy;
    return true;
}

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
    return log_path || fail(err, "out of memory");
}

bool launches_add(struct call *call, struct error *err)
{
    if (count == MAX_FILTERS)
        return fail(err, "the agent is given more than %d times", MAX_FILTERS);
    if (!choose_name(call, err) || !share_log(&call->options, err))
        return false;
    if (!signal_number)
        signal_number = call->options.signal;
    launches[count++] = *call;
    *call = (struct call){.client.channel = -1};
    return true;
}

void launches_start(void)
{
    for (size_t i = 0; i < count; i++) {
        struct options *options = &launches[i].options;
        options->signal = signal_number;
        free(options->log);
        options->log = log_path ? strdup(log_path) : NULL;
        control_start_at_launch(&launches[i]);
        call_close(&launches[i]);
    }
    count = 0;
    free(log_path);
    log_path = NULL;
}
