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
    return (struct record_session){session, arguments, .start_ns = now_ns,
                                   .backup_ns = now_ns + FIRST_BACKUP_NS};
}

/* The gaps double, so a short recording gets a backup soon and a long one pays little. */
int64_t record_session_back_up(struct record_session *record_session)
{
    int64_t now_ns = monotonic_ns();
    if (now_ns < record_session->backup_ns)
        return record_session->backup_ns;
    if (!record_session->awaits_backup) /* or requests would pile up in a JVM that is paused */
        record_session->awaits_backup =
            control_socket_send(record_session->session->channel, &(struct message){.kind = MESSAGE_BACKUP});
    int64_t gap_ns = now_ns - record_session->start_ns;
    record_session->backup_ns = now_ns + (gap_ns < LONGEST_BACKUP_GAP_NS ? gap_ns : LONGEST_BACKUP_GAP_NS);
    return record_session->backup_ns;
}

bool record_session_take(struct record_session *record_session)
{
    record_session->awaits_backup = false;
    enum session_event news = session_take(record_session->session);
    return news == SESSION_EVENT_FILE || news == SESSION_EVENT_NO_FILE;
}

static double seconds_received(const struct record_session *record_session)
{
    return (double)(record_session->session->file_ns - record_session->start_ns) / NS_PER_S;
}

static int write_backup(const struct record_session *record_session, int status)
{
    if (record_session->session->file < 0)
        log_message("nothing of the recording had arrived yet");
    else
        log_message("keeping the first %.1f s of the recording", seconds_received(record_session));
    outputs_write(record_session->arguments, record_session->session);
    return status;
}

int record_session_abandon(struct record_session *record_session, int status, const struct error *cause)
{
    return write_backup(record_session, report_error(status, cause));
}

static int write_final_profile(struct record_session *record_session)
{
    struct session *session = record_session->session;
    struct error err;
    int status = session_show_answer(session, record_session->arguments, false);
    if (session->flags & ANSWER_FAILED)
        return write_backup(record_session, status);
    if ((session->flags & ANSWER_EXITING) && !record_session->arguments->program) {
        fail(&err, "JVM %d exited after %.1f s of the recording; the profile covers that time",
             session->jvm.pid, seconds_received(record_session));
        status = report_error(status ? status : STATUS_JVM_ENDED, &err);
    }
    return outputs_write(record_session->arguments, session) ? status : STATUS_FAILED;
}

/* Until it hears this, the agent keeps the profile in case the command is killed. Waits briefly for the agent
 * to hang up, so that the JVM has its memory back when the command ends. */
static void confirm_saving(const struct session *session)
{
    enum { TIMEOUT_MS = 200 };
    struct message hangup;
    if (!(session->flags & ANSWER_EXITING) &&
        control_socket_send(session->channel, &(struct message){.kind = MESSAGE_SAVED}) &&
        control_socket_receive(session->channel, TIMEOUT_MS, &hangup))
        message_clear(&hangup);
}

int record_session_conclude(struct record_session *record_session)
{
    struct session *session = record_session->session;
    if (session->channel < 0) {
        struct error err;
        fail(&err, "JVM %d crashed or was killed during the recording", session->jvm.pid);
        return record_session_abandon(record_session, STATUS_JVM_ENDED, &err);
    }
    int status = write_final_profile(record_session);
    confirm_saving(session);
    close_file(&session->channel);
    return status;
}
