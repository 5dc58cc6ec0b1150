#include "cli/cmd/record_session.h"

#include "base/clock.h"
#include "base/log.h"
#include "cli/cmd/save_profile.h"
#include "cli/util/util.h"

#define FIRST_BACKUP_NS NS_PER_S
#define LONGEST_BACKUP_GAP_NS (30 * NS_PER_S)

struct record_session record_session_begin(struct session *session, const struct arguments *arguments)
{
    int64_t now_ns = monotonic_ns();
    return (struct record_session){.session = session,
                                   .arguments = arguments,
                                   .start_ns = now_ns,
                                   .backup_ns = now_ns + FIRST_BACKUP_NS};
}

/* The time between backups doubles, so a short recording gets a backup soon and a long one pays little. */
int64_t record_session_back_up(struct record_session *record)
{
    int64_t now_ns = monotonic_ns();
    if (now_ns < record->backup_ns)
        return record->backup_ns;
    if (!record->awaits_backup) /* otherwise requests would pile up in a paused JVM */
        record->awaits_backup =
            control_socket_send(record->session->channel, &(struct message){.kind = MESSAGE_BACKUP});
    int64_t gap_ns = now_ns - record->start_ns;
    record->backup_ns = now_ns + (gap_ns < LONGEST_BACKUP_GAP_NS ? gap_ns : LONGEST_BACKUP_GAP_NS);
    return record->backup_ns;
}

bool record_session_receive(struct record_session *record)
{
    record->awaits_backup = false;
    enum session_event event = session_receive(record->session);
    return event == SESSION_EVENT_FILE || event == SESSION_EVENT_NO_FILE;
}

static double seconds_received(const struct record_session *record)
{
    return (double)(record->session->file_ns - record->start_ns) / NS_PER_S;
}

static int write_backup(const struct record_session *record, int status)
{
    if (record->session->file < 0)
        log_message("nothing of the recording had arrived yet");
    else
        log_message("keeping the first %.1f s of the recording", seconds_received(record));
    save_profile(record->arguments, record->session);
    return status;
}

int record_session_abandon(struct record_session *record, int status, const struct error *cause)
{
    return write_backup(record, report_error(status, cause));
}

static int write_final_profile(struct record_session *record)
{
    struct session *session = record->session;
    struct error err;
    int status = session_show_answer(session, record->arguments, false);
    if (session->flags & ANSWER_FAILED)
        return write_backup(record, status);
    if ((session->flags & ANSWER_EXITING) && !record->arguments->program) {
        fail(&err, "JVM %d exited after %.1f s of the recording; the profile covers that time",
             session->jvm.pid, seconds_received(record));
        status = report_error(status ? status : STATUS_JVM_ENDED, &err);
    }
    int save_status = save_profile(record->arguments, session);
    return save_status != STATUS_OK ? save_status : status;
}

/* Tells the agent that the profile is saved. Until then the agent keeps it, in case the command is killed.
 * Waits briefly for the agent to hang up, so that the JVM has its memory back when the command ends. */
static void confirm_saving(const struct session *session)
{
    enum { TIMEOUT_MS = 200 };
    if (session->flags & ANSWER_EXITING)
        return;
    if (!control_socket_send(session->channel, &(struct message){.kind = MESSAGE_SAVED}))
        return;
    struct message hangup;
    if (control_socket_receive(session->channel, TIMEOUT_MS, &hangup))
        message_clear(&hangup);
}

int record_session_finish(struct record_session *record)
{
    struct session *session = record->session;
    if (session->channel < 0) {
        struct error err;
        fail(&err, "JVM %d crashed or was killed during the recording", session->jvm.pid);
        return record_session_abandon(record, STATUS_JVM_ENDED, &err);
    }
    int status = write_final_profile(record);
    confirm_saving(session);
    close_file(&session->channel);
    return status;
}
