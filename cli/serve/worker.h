/* A process that makes one recording for `serve`. It waits for the JVM and converts the profile, which
 * would block the server. */
#pragma once

#include "cli/args/arguments.h"
#include "cli/serve/http.h"

struct worker {
    pid_t pid;
    int link; /* a socket to the worker, which ends its recording if this is closed */
    enum format format;
};

/* The caller must have called signals_block. Returns false, with err set, on failure. */
bool worker_start(struct worker *worker, const struct arguments *request, int attacher, struct error *err);

/* Asks the worker to end now, without a profile. */
void worker_cancel(const struct worker *worker);

/* Call this after waitpid has reported the worker. Sends the worker's result to client, unless that is NULL,
 * and zeroes *worker. */
void worker_finish(struct worker *worker, struct http_client *client);
