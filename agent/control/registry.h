/* The list of recordings, by name. A recording stays in it until its profile has been written or given up.
 * Call these functions with the control lock. */
#pragma once

#include "agent/control/request.h"
#include "agent/control/triggers.h"

enum { MAX_NAME_BYTES = 80 };

struct recording_entry {
    struct recording_entry *next;
    char name[MAX_NAME_BYTES];
    bool has_generated_name; /* such as "record-1" */
    struct recording *recording;
    struct triggers *triggers; /* NULL if it has none */
    int client_socket;         /* see cli_client.h; NO_SOCKET if there is no client, or no longer */
    /* The command started the recording with no file for the JVM to write. So when the recording ends, it
     * stays until a command gets the profile. */
    bool awaits_fetch;
    bool has_logged_pools; /* if no thread matched at the start, the log got the list */
    bool is_recoverable;   /* see REQUEST_RECOVERABLE */
    int64_t expiry_ns;     /* the monotonic time at which an unsaved recording is discarded; 0 for others */
};

static inline bool entry_has_client(const struct recording_entry *entry)
{
    return entry->client_socket != NO_SOCKET;
}

/* An unsaved recording has finished, and its client has not saved the profile. It is kept for a while, so
 * that a stop or dump can fetch it even if the client was killed. */
static inline bool entry_is_unsaved(const struct recording_entry *entry)
{
    return entry->expiry_ns != 0;
}

void entry_disconnect_client(struct recording_entry *entry);

/* The oldest entry, from which `next` leads to the others. NULL if there is none. */
struct recording_entry *recording_registry_first(void);

/* NULL if there is no such recording. If name is NULL, finds the recording named "default", or else the only
 * one with a generated name that is not unsaved. If there are none of those, finds the latest unsaved one. */
struct recording_entry *recording_registry_find(const char *name);

/* Whether a recording could be started under the name that options asks for. Without name=, a recording that
 * has a client gets a generated name, and any other is named "default". */
bool recording_registry_check_name(const struct options *options, bool has_client, struct error *err);

/* Starts a recording, which takes over options. Call recording_registry_check_name first. Calls into the JVM.
 * NULL, with err set, on failure. */
struct recording_entry *recording_registry_start(struct options *options, bool has_client, struct error *err);

/* Frees the entry and its recording, and hangs up on its client. Calls into the JVM. */
void recording_registry_discard(struct recording_entry *entry);

/* Opens the log for a new recording with log_begin_trial, unless other recordings are using the log. */
bool recording_registry_open_log(const char *path, struct error *err);

/* Prints a line with the names of all recordings but `except`, which may be NULL. Prints nothing if there are
 * no others. */
void recording_registry_print_others(const struct recording_entry *except, FILE *out);

/* Prints a line for each unsaved recording, with how long it is kept and how to fetch it. */
void recording_registry_print_unsaved(FILE *out);
