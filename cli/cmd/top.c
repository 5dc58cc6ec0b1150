/* The command owns a recording with keep, and fetches a backup of it for each frame. The recording is not
 * recoverable, so the agent discards it as soon as the connection closes, however the command ends. */
#include "cli/cmd/top.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/attach/session.h"
#include "cli/cmd/convert.h"
#include "cli/cmd/screen.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"
#include "options/values.h"
#include "output/text/text_line.h"

#define SCREEN_REFRESH_NS NS_PER_S
#define MIN_REFRESH_NS (100 * NS_PER_MS)
#define LATE_NS (2 * NS_PER_S) /* from then on, the heading says that the JVM has not answered */

struct top {
    struct arguments request;
    struct session session;
    struct screen screen;
    bool has_screen;
    int64_t refresh_ns;
    int64_t end_ns;   /* INT64_MAX without a duration */
    int64_t fetch_ns; /* when the next profile is due */
    int64_t asked_ns; /* when the one that is awaited was asked for; 0 if none is */
    time_t shown_time;
    char *summary; /* of the latest profile; NULL before the first */
    struct error err;
};

static bool read_time(const struct arguments *arguments, const char *name, int64_t *time_ns,
                      struct error *err)
{
    const char *value = arguments_value(arguments, name);
    return !value || parse_period(name, value, time_ns, err);
}

static bool read_flags(struct top *top, const struct arguments *arguments)
{
    int64_t last_ns = 0;
    int64_t duration_ns = 0;
    if (!read_time(arguments, "last", &last_ns, &top->err) ||
        !read_time(arguments, "duration", &duration_ns, &top->err))
        return false;
    top->end_ns = duration_ns ? duration_ns : INT64_MAX;
    top->refresh_ns = top->has_screen ? SCREEN_REFRESH_NS : last_ns;
    if (!read_time(arguments, "refresh", &top->refresh_ns, &top->err))
        return false;
    if (top->refresh_ns < MIN_REFRESH_NS || last_ns < MIN_REFRESH_NS)
        return fail(&top->err, "--last and --refresh must be 100ms or more");

    struct arguments *request = &top->request;
    *request = (struct arguments){.command = arguments->command,
                                  .target = arguments->target,
                                  .timeout_ns = arguments->timeout_ns,
                                  .tmpdir = arguments->tmpdir,
                                  .force = arguments->force,
                                  .flags = xcheck(calloc(arguments->flag_count + 1, sizeof *request->flags))};
    request->flags[request->flag_count++] =
        (struct flag){option_named("keep"), arguments_value(arguments, "last")};
    for (size_t i = 0; i < arguments->flag_count; i++)
        if (is_agent_option(arguments->flags[i].spec))
            request->flags[request->flag_count++] = arguments->flags[i];
    return arguments_build_request(request, &top->err);
}

/* The caller frees it. */
static char *heading_of(const struct top *top)
{
    char clock[16] = "";
    struct tm utc;
    if (gmtime_r(&top->shown_time, &utc))
        strftime(clock, sizeof clock, "%H:%M:%S", &utc);
    int64_t waited_ns = top->asked_ns ? monotonic_ns() - top->asked_ns : 0;
    if (waited_ns >= LATE_NS)
        return text_new("JVM %d at %s UTC; no answer for %d s", top->session.jvm.pid, clock,
                        (int)(waited_ns / NS_PER_S));
    return text_new("JVM %d at %s UTC%s", top->session.jvm.pid, clock, top->has_screen ? "; q quits" : "");
}

static void draw(const struct top *top)
{
    char *heading = heading_of(top);
    char *frame = text_new("%.*s\n%s", (int)bytes_in_columns(heading, screen_size().columns), heading,
                           top->summary ? top->summary : top->session.answer);
    screen_draw(frame);
    free(frame);
    free(heading);
}

/* False, with errno set, on failure. */
static bool print(const struct top *top)
{
    char *heading = heading_of(top);
    bool is_printed = dprintf(STDOUT_FILENO, "%s\n%s\n", heading, top->summary) >= 0;
    free(heading);
    return is_printed;
}

/* Makes the summary of the latest profile, for the present size of the screen. */
static bool summarise(struct top *top)
{
    struct conversion conversion;
    if (top->session.file < 0)
        return true;
    if (!conversion_init(&conversion, top->session.file, &top->request, &top->err))
        return false;
    conversion.terminal = top->has_screen ? screen_size() : terminal_of_file(STDOUT_FILENO);
    if (conversion.terminal.rows > 1)
        conversion.terminal.rows--; /* the heading's */
    char *summary = convert_to_summary(&conversion, &top->err);
    if (!summary)
        return false;
    free(top->summary);
    top->summary = summary;
    return true;
}

enum { GOES_ON = -1 }; /* in place of an exit code */

static int show_profile(struct top *top)
{
    top->shown_time = time(NULL);
    if (!summarise(top))
        return STATUS_FAILED;
    if (top->has_screen) {
        draw(top);
    } else if (!print(top)) {
        if (errno == EPIPE) /* as in `| head` */
            return STATUS_OK;
        fail_errno(&top->err, "cannot write to stdout");
        return STATUS_FAILED;
    }
    return GOES_ON;
}

static int receive(struct top *top)
{
    struct session *session = &top->session;
    int64_t asked_ns = top->asked_ns;
    enum session_event event = session_receive(session);
    top->asked_ns = 0;
    if (event == SESSION_EVENT_HANGUP) {
        fail(&top->err, "JVM %d crashed or was killed", session->jvm.pid);
        return STATUS_JVM_ENDED;
    }
    if (event == SESSION_EVENT_ANSWER && (session->flags & ANSWER_EXITING)) {
        fail(&top->err, "JVM %d has exited", session->jvm.pid);
        return STATUS_JVM_ENDED;
    }
    if (event == SESSION_EVENT_ANSWER) {
        fail(&top->err, "the recording was stopped in JVM %d", session->jvm.pid);
        return STATUS_FAILED;
    }
    int status = event == SESSION_EVENT_FILE ? show_profile(top) : GOES_ON;
    return status == GOES_ON && asked_ns >= top->end_ns ? STATUS_OK : status;
}

/* Asks for a profile if one is due. Returns the time at which to call again. */
static int64_t fetch_if_due(struct top *top)
{
    int64_t now_ns = monotonic_ns();
    if (!top->asked_ns && now_ns >= earlier_of(top->fetch_ns, top->end_ns)) {
        /* If this fails, the JVM has gone, and the channel says so. */
        control_socket_send(top->session.channel, &(struct message){.kind = MESSAGE_BACKUP});
        top->asked_ns = now_ns;
        top->fetch_ns += ((now_ns - top->fetch_ns) / top->refresh_ns + 1) * top->refresh_ns;
    }
    return top->asked_ns ? now_ns + NS_PER_S : earlier_of(top->fetch_ns, top->end_ns);
}

/* A screen waits for a JVM in a long pause, and says so. Without one, nobody may be there to give up. */
static int await_late_answer(struct top *top)
{
    if (top->has_screen)
        draw(top);
    bool may_wait = top->has_screen && monotonic_ns() < top->end_ns;
    if (may_wait || monotonic_ns() - top->asked_ns < top->request.timeout_ns)
        return GOES_ON;
    fail(&top->err, "JVM %d does not answer; it may be stopped, or in a long pause", top->session.jvm.pid);
    return STATUS_UNREACHABLE;
}

static int take_screen_event(struct top *top)
{
    enum screen_event event = screen_take_event(&top->screen);
    if (event == SCREEN_QUIT)
        return STATUS_OK;
    if (event == SCREEN_NEEDS_DRAWING) {
        if (!summarise(top))
            return STATUS_FAILED;
        draw(top);
    }
    return GOES_ON;
}

/* Returns the exit code, with top->err set unless that is STATUS_OK. */
static int follow(struct top *top)
{
    int screen_events = top->has_screen ? top->screen.events : -1;
    int status = GOES_ON;
    while (status == GOES_ON && !last_signal()) { /* a conversion may take a signal too */
        struct wakeup wake = wait_for(screen_events, top->session.channel, fetch_if_due(top));
        if (wake.file == top->session.channel)
            status = receive(top);
        else if (wake.file >= 0)
            status = take_screen_event(top);
        else if (top->asked_ns && !wake.signal)
            status = await_late_answer(top);
    }
    return last_signal() ? STATUS_OK : status;
}

/* The last summary stays on the normal screen, where it can be read after the JVM has gone. */
static int follow_on_screen(struct top *top)
{
    if (!screen_open(&top->screen)) {
        fail_errno(&top->err, "cannot watch the terminal");
        return STATUS_FAILED;
    }
    draw(top);
    int status = follow(top);
    screen_close(&top->screen);
    top->has_screen = false;
    if (top->summary)
        print(top);
    return status;
}

static int attach_and_follow(struct top *top)
{
    signals_block(SIGNALS_TERMINATION);
    int status = session_ask(&top->session, MESSAGE_REQUEST, REQUEST_OWNS, &top->request);
    if (status == STATUS_OK)
        status = session_show_answer(&top->session, &top->request, false);
    if (status != STATUS_OK)
        return status;
    int64_t start_ns = monotonic_ns();
    top->shown_time = time(NULL);
    top->fetch_ns = start_ns + top->refresh_ns;
    if (top->end_ns != INT64_MAX)
        top->end_ns += start_ns;
    status = top->has_screen ? follow_on_screen(top) : follow(top);
    return status == STATUS_OK ? status : report_error(status, &top->err);
}

static int run_top(struct arguments *arguments)
{
    struct top top = {.has_screen = terminal_takes_escapes(STDOUT_FILENO)};
    session_init(&top.session);
    int status = read_flags(&top, arguments) ? attach_and_follow(&top) : report_error(STATUS_USAGE, &top.err);
    session_close(&top.session);
    arguments_clear(&top.request, &top.err);
    free(top.summary);
    return status;
}

/* clang-format off */
static const struct option_spec flags[] = {
    {.name = "last", .kind = VALUE_TEXT, .placeholder = "TIME", .default_value = "5s",
     .help = "How much of the past each summary covers."},
    {.name = "refresh", .kind = VALUE_TEXT, .placeholder = "TIME",
     .default_help = "1s on a terminal; otherwise as --last",
     .help = "The time between summaries."},
    {.name = "duration", .short_flag = 'd', .kind = VALUE_TEXT, .placeholder = "TIME",
     .default_help = "until q or Ctrl-C",
     .help = "End after this time; a bare number is seconds."},
    {0},
};

const struct command top_command = {
    .name = "top", .operands = "JVM [OPTION]...",
    .summary = "Show the summary of the last few seconds, live.",
    .details =
    "It writes no file, and leaves nothing running in the JVM. If stdout is no terminal, it prints one\n"
    "summary after another. Examples:\n"
    "  wallprof top 4242 --filter '^http-nio-.*-exec-'\n"
    "  wallprof top app.jar --last 1m >>summaries.txt\n",
    .run = run_top, .action = ACTION_START, .agent_options = TAKES_TOP_OPTIONS,
    .needs_jvm = true, .flags = flags};
/* clang-format on */
