/* The recordings that there are, by name, and what becomes of each when it ends. For the holder of the
 * keeper's lock. */
#pragma once

#include "agent/recording/recording.h"

enum { MAX_NAME_BYTES = 80 };

struct job {
    struct job *next;
    char name[MAX_NAME_BYTES];
    bool is_unnamed; /* a command's own, which has a name from us */
    struct recording *recording;
    int owner;           /* the channel of the command that waits for it, or -1 */
    bool held;           /* the command started it with no file of the JVM's, so its end waits for a stop */
    bool is_recoverable; /* see REQUEST_RECOVERABLE */
    /* An orphan is a finished recording that its owner has not saved. This is when it is discarded, on the
     * monotonic clock; 0 for other recordings. */
    int64_t expiry_ns;
};

#define KEPT_MESSAGE \
    "sampling has stopped, and the profile is kept: send stop with a file= that can be written\n"

/* With no name: `default`, or else the only unnamed one that has an owner, or else the latest orphan. NULL if
 * there is none. */
struct job *jobs_find(const char *name);

/* Whether a recording could be started under the name that options asks for. */
bool jobs_check_name(const struct options *options, bool is_owned, struct error *err);

/* Starts a recording, which takes over options. Call jobs_check_name first. Calls into the JVM. NULL, with
 * err set, on failure. */
struct job *jobs_start(struct options *options, bool is_owned, struct error *err);

/* Finishes it, and gives it to its owner or writes it. It stays only if it is held, could not be written or
 * has become an orphan.
 */
void job_end(struct job *job);
void job_discard(struct job *job);

static inline bool job_is_orphan(const struct job *job)
{
    return job->expiry_ns != 0;
}

bool jobs_exist(void);

/* Opens the log for a new recording by log_begin_trial, unless others are using it. */
bool jobs_open_log(const char *path, struct error *err);

/* Prints a line with the names of all but one, which may be NULL, if there are any. */
void jobs_print_others(const struct job *but, FILE *out);

/* Prints a line for each orphan, with how long it is kept and how to fetch it. */
void jobs_print_orphans(FILE *out);

/* Does what owners have asked for. */
void jobs_mind_owners(void);

/* Does that and all else that is due. Calls into the JVM. Returns when it should be called again. */
int64_t jobs_keep(void);

/* Writes them all. Calls nothing in the JVM, and so leaves them unfreed. */
void jobs_exit(void);
