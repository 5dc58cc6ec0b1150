/* Writes a recording's profile to files, or sends it to the wallprof command. */
#pragma once

#include "agent/recording/recording.h"

/* Whether the files that options names could be written now. */
bool dump_check_files(const struct options *options, struct error *err);

/* Prints a warning if loop or triggers could write no file now, because the disk is nearly full. */
void dump_warn_of_full_disk(const struct options *options, FILE *answer);

/* The rest need the control lock. */

/* Writes what has been recorded. wanted holds the options of a dump or stop (file, last and busy), or is
 * NULL. If it names no files, the recording's own files are written. Tries every file, even after a failure,
 * and prints what it did and any warnings to answer. */
bool dump_write(struct recording *recording, const struct options *wanted, FILE *answer, struct error *err);

/* The same, but the profile goes to the command at the other end of socket, in its compact form. */
bool dump_send(struct recording *recording, const struct options *wanted, int socket, FILE *answer,
               struct error *err);

/* Calls recording_poll, and writes a period of `loop` that has ended to the recording's own files. A failure
 * goes to the log. */
void dump_ended_period(struct recording *recording);

struct incident_file {
    enum trigger_kind kind; /* which names the file */
    uint64_t number;
    const char *reasons[TRIGGER_KINDS];
    size_t reason_count;
    unsigned tries;
    unsigned written; /* a bit for each of the recording's files */
};

/* Writes all that is kept, to the recording's own files with the trigger's name added. Skips those that an
 * earlier call has written. Sets *outcome to one line: what it wrote, or else the first failure. */
bool dump_incident(struct recording *recording, struct incident_file *incident, struct error *outcome);

/* Deletes the files that are older than retain= allows. */
void dump_delete_expired_files(struct recording *recording);
