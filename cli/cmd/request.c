#include "cli/cmd/request.h"

#include "base/clock.h"
#include "cli/cmd/output_files.h"
#include "cli/cmd/save_profile.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

int run_request(struct arguments *arguments)
{
    const struct command *command = arguments->command;
    struct error err;
    /* Without -o the JVM may write the files that were named at the start, so ours is not checked. But
     * the JVM cannot narrow them to the slow requests. */
    bool names_files = arguments_value(arguments, "file") || arguments->slower_than_ns > 0;
    if (command->writes_here && names_files && !output_files_check(arguments, clock_ns(CLOCK_REALTIME), &err))
        return report_error(STATUS_FAILED, &err);
    signals_block(SIGNALS_TERMINATION);
    struct session session;
    session_init(&session);
    int status = session_ask(&session, MESSAGE_REQUEST, names_files ? 0 : REQUEST_DEFAULT_FILE, arguments);
    if (status == STATUS_OK)
        status = session_show_answer(&session, arguments, command->action == ACTION_STATUS);
    int save_status = command->writes_here ? save_profile(arguments, &session) : STATUS_OK;
    if (save_status != STATUS_OK)
        status = save_status;
    session_close(&session);
    return status;
}
