#include "agent/control/lifecycle.h"

#include "agent/control/cli_client.h"
#include "agent/control/control_lock.h"
#include "agent/control/disk.h"
#include "agent/control/dump.h"
#include "agent/control/spare_fds.h"
#include "agent/engine/registry.h"
#include "agent/recording/rotation.h"
#include "agent/recording/throttling.h"
#include "base/clock.h"

enum { MAX_UNSAVED = 3 }; /* each may hold as much memory as its memlimit */

struct pending_reply {
    struct reply *reply;
    const struct error *failure;
};

/* A task for disk_run, since the log can be a file. */
static void send_pending_reply(void *context)
{
    const struct pending_reply *pending = context;
    reply_send(pending->reply, pending->failure);
}

/* Writes a finished recording to its own files, and logs the result. */
static bool write_and_log(const struct recording_entry *entry, bool is_kept_on_failure)
{
    struct reply reply;
    struct error err;
    if (!reply_open_file(&reply, NULL))
        return false;
    reply.has_shown_pools = entry->has_logged_pools;
    bool written = dump_write(entry->recording, NULL, reply.lines, &err);
    if (!written && is_kept_on_failure)
        fputs(NOT_WRITTEN_MESSAGE, reply.lines);
    disk_run(send_pending_reply, &(struct pending_reply){.reply = &reply, .failure = written ? NULL : &err});
    return written;
}

/* Finishes a recording that its client has not saved. Keeps it if it is recoverable and some thread has
 * matched, and otherwise discards it. A client that was sent the profile stays connected, to say when it has
 * saved it. */
static void keep_unsaved(struct recording_entry *entry, bool client_has_profile)
{
    recording_finish(entry->recording);
    if (!entry->is_recoverable || !recording_has_matched(entry->recording)) {
        recording_registry_discard(entry);
        return;
    }
    if (!client_has_profile)
        entry_disconnect_client(entry);
    entry->expiry_ns = monotonic_ns() + NS_PER_S * 60 * UNSAVED_KEEP_MINUTES;
}

/* Discards the unsaved recordings that have expired, and the oldest ones beyond MAX_UNSAVED. keep_unsaved
 * cannot do this, because its callers are walking the list. */
static void discard_old_unsaved(void)
{
    for (;;) {
        struct recording_entry *oldest = NULL;
        int count = 0;
        for (struct recording_entry *entry = recording_registry_first(); entry; entry = entry->next) {
            if (!entry_is_unsaved(entry))
                continue;
            count++;
            if (!oldest || entry->expiry_ns < oldest->expiry_ns)
                oldest = entry;
        }
        if (!oldest || (count <= MAX_UNSAVED && monotonic_ns() < oldest->expiry_ns))
            return;
        recording_registry_discard(oldest);
    }
}

void lifecycle_end(struct recording_entry *entry)
{
    recording_finish(entry->recording);
    triggers_finish(entry->triggers, entry->recording);
    if (entry_has_client(entry)) {
        bool sent = cli_client_send_result(entry->client_socket, entry->recording, 0, entry->is_recoverable);
        keep_unsaved(entry, sent);
    } else if (!entry->awaits_fetch) {
        if (write_and_log(entry, true))
            recording_registry_discard(entry);
    }
}

void lifecycle_report_executors(void)
{
    engine_registry_read_executors(true, control_call_jvm);
}

static void poll_client(struct recording_entry *entry)
{
    switch (cli_client_poll(entry->client_socket, entry->recording)) {
    case CLIENT_WAITS:
        break;
    case CLIENT_STOPS:
        if (!entry_is_unsaved(entry)) {
            lifecycle_report_executors();
            lifecycle_end(entry);
        }
        break;
    case CLIENT_HAS_SAVED:
        recording_registry_discard(entry);
        break;
    case CLIENT_GONE:
        keep_unsaved(entry, false);
        break;
    }
}

void lifecycle_poll_clients(void)
{
    for (struct recording_entry *entry = recording_registry_first(), *next; entry; entry = next) {
        next = entry->next;
        if (entry_has_client(entry))
            poll_client(entry);
    }
    discard_old_unsaved();
}

/* When the entry next needs lifecycle_poll. */
static int64_t next_poll_ns(const struct recording_entry *entry, int64_t now_ns)
{
    const int64_t client_period_ns = 80 * NS_PER_MS;
    /* Shorter, because a client that has saved the profile waits until we have freed it. */
    const int64_t saving_period_ns = 5 * NS_PER_MS;
    int64_t due_ns = recording_end_ns(entry->recording);
    if (!recording_is_finished(entry->recording))
        due_ns = earlier_of(due_ns, recording_period_end_ns(entry->recording));
    due_ns = earlier_of(due_ns, recording_throttling_due_ns(entry->recording));
    due_ns = earlier_of(due_ns, triggers_due_ns(entry->triggers, entry->recording));
    due_ns = earlier_of(due_ns, written_files_expiry_ns(recording_written_files(entry->recording)));
    if (entry_has_client(entry))
        due_ns = earlier_of(due_ns, now_ns + (entry_is_unsaved(entry) ? saving_period_ns : client_period_ns));
    if (entry_is_unsaved(entry))
        due_ns = earlier_of(due_ns, entry->expiry_ns);
    return due_ns;
}

/* Whether the recording, or its current period, has reached its end. */
static bool is_at_an_end(const struct recording *recording)
{
    if (recording_is_finished(recording))
        return false;
    return monotonic_ns() >= earlier_of(recording_end_ns(recording), recording_period_end_ns(recording));
}

int64_t lifecycle_poll(void)
{
    lifecycle_poll_clients();
    for (struct recording_entry *entry = recording_registry_first(), *next; entry; entry = next) {
        next = entry->next;
        if (is_at_an_end(entry->recording))
            lifecycle_report_executors();
        dump_ended_period(entry->recording);
        triggers_poll(entry->triggers, entry->recording);
        dump_delete_expired_files(entry->recording);
        if (monotonic_ns() >= recording_end_ns(entry->recording))
            lifecycle_end(entry);
    }
    if (recording_registry_first())
        spare_fds_reserve();
    discard_old_unsaved();

    int64_t due_ns = INT64_MAX;
    if (engine_registry_sweep()) {
        int64_t poll_period_ns = control_poll_jvm();
        due_ns = monotonic_ns() + poll_period_ns;
    }
    int64_t now_ns = monotonic_ns();
    for (const struct recording_entry *entry = recording_registry_first(); entry; entry = entry->next)
        due_ns = earlier_of(due_ns, next_poll_ns(entry, now_ns));
    /* Always wait a little, so that requests can get the control lock. */
    int64_t earliest_ns = now_ns + NS_PER_MS;
    return due_ns > earliest_ns ? due_ns : earliest_ns;
}

void lifecycle_exit(void)
{
    disk_stop_polling();
    for (struct recording_entry *entry = recording_registry_first(); entry; entry = entry->next)
        recording_finish(entry->recording);
    for (struct recording_entry *entry = recording_registry_first(); entry; entry = entry->next) {
        if (entry_is_unsaved(entry))
            continue; /* its paths were meant for its client, so the JVM must not write them */
        triggers_finish(entry->triggers, entry->recording);
        if (entry_has_client(entry))
            cli_client_send_result(entry->client_socket, entry->recording, ANSWER_EXITING, false);
        else
            write_and_log(entry, false);
    }
}
