/* start, status, dump and stop: one request, one answer. */
#include "cli/cmd/outputs.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

int run_request(struct arguments *arguments)
{
    const struct command *command = arguments->command;
    struct error err;
    /* Without -o, the JVM may be the one that writes. */
    if (command->writes_here && arguments->named_files && !outputs_check(arguments, &err))
        return report_error(STATUS_FAILED, &err);
    signals_hold(false);
    struct session session;
    session_init(&session);
    int status =
        session_ask(&session, MESSAGE_REQUEST, arguments->named_files ? 0 : REQUEST_DEFAULT_FILE, arguments);
    if (status == STATUS_OK)
        status = session_show_answer(&session, arguments, command->action == ACTION_STATUS);
    if (command->writes_here && !outputs_write(arguments, &session))
        status = STATUS_FAILED;
    session_close(&session);
    return status;
}
