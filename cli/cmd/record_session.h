/* Follows a recording that `wallprof record` has started, from the agent's first answer until the files are
 * written. */
#pragma once

#include "cli/attach/session.h"

struct record_session {
    struct session *session;
    const struct arguments *arguments;
    int64_t start_ns;
    int64_t backup_ns; /* when the next backup is due */
    bool awaits_backup;
};

struct record_session record_session_begin(struct session *session, const struct arguments *arguments);

/* A JVM that crashes or is killed sends nothing, so the command fetches a backup of the profile from time to
 * time. Requests a backup if one is due. Returns the time at which to call again. */
int64_t record_session_back_up(struct record_session *record);

/* Receives a message. Call it when the channel can be read. Returns whether the recording continues. */
bool record_session_receive(struct record_session *record);

/* Call this after record_session_receive has returned false. Writes the files and returns the exit code. */
int record_session_finish(struct record_session *record);

/* Gives up: prints cause, writes the latest backup and returns status. */
int record_session_abandon(struct record_session *record, int status, const struct error *cause);
