/* Stays with a recording that this command owns, from the answer to its start until its end. */
#pragma once

#include "cli/attach/session.h"

struct vigil {
    struct session *session;
    const struct arguments *arguments;
    int64_t start_ns;
    int64_t backup_ns; /* when the next is due */
    bool awaits_backup;
};

struct vigil vigil_begin(struct session *session, const struct arguments *arguments);

/* A JVM that crashes or is killed writes nothing, so the profile is fetched now and then. Asks for it if
 * that is due, and returns when to call again. */
int64_t vigil_back_up(struct vigil *vigil);

/* Takes a message, once the channel can be read. Returns whether the recording goes on. */
bool vigil_take(struct vigil *vigil);

/* These write the files, say how it went and return a status. The first is for when vigil_take has returned
 * false, and the second for giving up: it writes the latest backup. */
int vigil_conclude(struct vigil *vigil);
int vigil_abandon(struct vigil *vigil, int status, const struct error *cause);
