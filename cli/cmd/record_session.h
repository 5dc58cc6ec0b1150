/* Stays with a recording that this command owns, from the answer to its start until its end. */
#pragma once

#include "cli/attach/session.h"

struct record_session {
    struct session *session;
    const struct arguments *arguments;
    int64_t start_ns;
    int64_t backup_ns; /* when the next is due */
    bool awaits_backup;
};

struct record_session record_session_begin(struct session *session, const struct arguments *arguments);

/* A JVM that crashes or is killed writes nothing, so the profile is fetched now and then. Asks for it if
 * that is due, and returns when to call again. */
int64_t record_session_back_up(struct record_session *record_session);

/* Takes a message, once the channel can be read. Returns whether the recording goes on. */
bool record_session_take(struct record_session *record_session);

/* These write the files, say how it went and return a status. The first is for when record_session_take has
 * returned false, and the second for giving up: it writes the latest backup. */
int record_session_conclude(struct record_session *record_session);
int record_session_abandon(struct record_session *record_session, int status, const struct error *cause);
