#include "cli/cmd/record_session.h"

#include "base/clock.h"
#include "base/log.h"
#include "cli/cmd/outputs.h"
#include "cli/util/util.h"

#define FIRST_BACKUP_NS NS_PER_S
#define LONGEST_BACKUP_GAP_NS (30 * NS_PER_S)

struct vigil vigil_begin(struct session *session, const struct arguments *arguments)
{
    int64_t now_ns = monotonic_ns();
    return (struct vigil){session, arguments, .start_ns = now_ns, .backup_ns = now_ns + FIRST_BACKUP_NS};
}

/* The gaps double, so a short recording gets a backup soon and a long one pays little. */
int64_t vigil_back_up(struct vigil *vigil)
{
    int64_t now_ns = monotonic_ns();
    if (now_ns < vigil->backup_ns)
        return vigil->backup_ns;
    if (!vigil->awaits_backup) /* or requests would pile up in a JVM that is paused */
        vigil->awaits_backup =
            channel_send(vigil->session->channel, &(struct message){.kind = MESSAGE_BACKUP});
    int64_t gap_ns = now_ns - vigil->start_ns;
    vigil->backup_ns = now_ns + (gap_ns < LONGEST_BACKUP_GAP_NS ? gap_ns : LONGEST_BACKUP_GAP_NS);
    return vigil->backup_ns;
}

bool vigil_take(struct vigil *vigil)
{
    vigil->awaits_backup = false;
    enum news news = session_take(vigil->session);
    return news == NEWS_FILE || news == NEWS_NO_FILE;
}

static double seconds_received(const struct vigil *vigil)
{
    return (double)(vigil->session->file_ns - vigil->start_ns) / NS_PER_S;
}

static int write_backup(const struct vigil *vigil, int status)
{
    if (vigil->session->file < 0)
        log_message("nothing of the recording had arrived yet");
    else
        log_message("keeping the first %.1f s of the recording", seconds_received(vigil));
    outputs_write(vigil->arguments, vigil->session);
    return status;
}

int vigil_abandon(struct vigil *vigil, int status, const struct error *cause)
{
    return write_backup(vigil, complain(status, cause));
}

static int write_final_profile(struct vigil *vigil)
{
    struct session *session = vigil->session;
    struct error err;
    int status = session_show_answer(session, vigil->arguments, false);
    if (session->flags & ANSWER_FAILED)
        return write_backup(vigil, status);
    if ((session->flags & ANSWER_EXITING) && !vigil->arguments->program) {
        fail(&err, "JVM %d exited after %.1f s of the recording; the profile covers that time",
             session->jvm.pid, seconds_received(vigil));
        status = complain(status ? status : STATUS_JVM_ENDED, &err);
    }
    return outputs_write(vigil->arguments, session) ? status : STATUS_FAILED;
}

/* Until it hears this, the agent keeps the profile in case the command is killed. Waits briefly for the agent
 * to hang up, so that the JVM has its memory back when the command ends. */
static void confirm_saving(const struct session *session)
{
    enum { TIMEOUT_MS = 200 };
    struct message hangup;
    if (!(session->flags & ANSWER_EXITING) &&
        channel_send(session->channel, &(struct message){.kind = MESSAGE_SAVED}) &&
        channel_receive(session->channel, TIMEOUT_MS, &hangup))
        message_clear(&hangup);
}

int vigil_conclude(struct vigil *vigil)
{
    struct session *session = vigil->session;
    if (session->channel < 0) {
        struct error err;
        fail(&err, "JVM %d crashed or was killed during the recording", session->jvm.pid);
        return vigil_abandon(vigil, STATUS_JVM_ENDED, &err);
    }
    int status = write_final_profile(vigil);
    confirm_saving(session);
    close_file(&session->channel);
    return status;
}
