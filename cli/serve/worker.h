/* A process that makes one recording for `serve`. It waits for the JVM and converts the profile, which
 * would block the server. */
#pragma once

#include "cli/args/arguments.h"
#include "cli/serve/http.h"

struct worker {
    pid_t pid;
    int link; /* the worker ends its recording if this is closed */
    enum format format;
};

/* The caller has blocked the signals that end the command. False, with err set, on failure. */
bool worker_start(struct worker *worker, const struct arguments *request, int attacher, struct error *err);

/* Asks it to end now, with no profile. */
void worker_cancel(const struct worker *worker);

/* Once the process has been waited for: gives its outcome to client, unless that is NULL, and zeroes *worker.
 */
void worker_conclude(struct worker *worker, struct client *client);
