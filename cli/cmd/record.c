#include "cli/cmd/record.h"

#include "base/clock.h"
#include "base/log.h"
#include "cli/attach/hotspot_attach.h"
#include "cli/cmd/launch.h"
#include "cli/cmd/output_files.h"
#include "cli/cmd/progress.h"
#include "cli/cmd/record_session.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

/* Waits until the agent ends the recording. The first signal asks the agent to stop early. Returns false,
 * with err set, after a second signal or a timeout. */
static bool await_end(struct record_session *record, struct error *err)
{
    const struct arguments *arguments = record->arguments;
    int64_t end_ns = record->start_ns + arguments->options.duration_ns;
    bool has_stopped = false;
    for (;;) {
        int64_t wake_ns = end_ns + arguments->timeout_ns;
        if (monotonic_ns() < end_ns) {
            wake_ns = earlier_of(wake_ns, progress_show(record->start_ns, arguments->options.duration_ns));
            wake_ns = earlier_of(wake_ns, record_session_back_up(record));
        }
        struct wakeup wake = wait_for(record->session->channel, -1, wake_ns);
        int64_t now_ns = monotonic_ns();
        if (wake.file >= 0) {
            if (!record_session_receive(record))
                return true;
        } else if (wake.signal && !has_stopped) {
            control_socket_send(record->session->channel, &(struct message){.kind = MESSAGE_STOP});
            end_ns = now_ns;
            has_stopped = true;
        } else if (wake.signal && !wake.is_repeat) {
            return fail(err, "interrupted again before the JVM answered");
        } else if (now_ns >= end_ns + arguments->timeout_ns) {
            return fail_no_answer(&record->session->jvm, err);
        }
    }
}

static int follow_recording(struct session *session, const struct arguments *arguments)
{
    struct record_session record = record_session_begin(session, arguments);
    struct error err;
    bool ended = await_end(&record, &err);
    progress_clear();
    if (ended)
        return record_session_finish(&record);
    close_file(&session->channel); /* otherwise the agent could still send the profile, and then free it */
    int status = record_session_abandon(&record, STATUS_UNREACHABLE, &err);
    if (!process_has_ended(&session->jvm))
        log_message("if the JVM goes on, it keeps the whole recording for a while: see `wallprof status %d`",
                    session->jvm.pid);
    return status;
}

int run_record(struct arguments *arguments)
{
    struct error err;
    if (arguments->options.loop_ns) {
        fail(&err, "with loop, the JVM writes the files; use `wallprof start` with -o");
        return report_error(STATUS_FAILED, &err);
    }
    if (arguments->options.trigger_count > 0) {
        fail(&err, "with trigger, the JVM writes the files; use `wallprof start`, or -agentpath");
        return report_error(STATUS_FAILED, &err);
    }
    if (!output_files_check(arguments, clock_ns(CLOCK_REALTIME), &err))
        return report_error(STATUS_FAILED, &err);
    if (arguments->program)
        return run_launch(arguments);
    signals_block(SIGNALS_TERMINATION);
    struct session session;
    session_init(&session);
    int status = session_ask(&session, MESSAGE_REQUEST, REQUEST_OWNS | REQUEST_RECOVERABLE, arguments);
    if (status == STATUS_OK)
        status = session_show_answer(&session, arguments, false);
    if (status == STATUS_OK)
        status = follow_recording(&session, arguments);
    session_close(&session);
    return status;
}
