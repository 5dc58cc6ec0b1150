/* Where the JVM enters the agent. The signatures are JVMTI's, in plain C types. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/control/commands.h"
#include "agent/control/dump.h"
#include "agent/control/serve_connection.h"
#include "agent/control/thread_names.h"
#include "agent/launch/copies.h"
#include "agent/launch/file_claim.h"
#include "agent/launch/inheritance.h"
#include "agent/launch/launches.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "jvmti/jvm.h"

#define EXPORTED __attribute__((visibility("default")))

typedef int entry_point(void *java_vm, char *text, void *reserved);
EXPORTED entry_point Agent_OnLoad;
EXPORTED entry_point Agent_OnAttach;

enum { SUCCESS = 0, FAILURE = -1 };

static const struct jvm_callbacks callbacks = {.started = launches_start, .exiting = commands_exit};

static entry_point *entry_of_first_copy(const char *name)
{
    entry_point *entry = NULL;
    *(void **)&entry = copies_find_first(name);
    return entry;
}

/* Queues a recording for launches_start. Everything that can be checked is checked now, while a failure still
 * keeps the JVM from starting. */
static bool queue_launch(void *java_vm, struct control_request *request, bool is_inherited, struct error *err)
{
    struct options *options = &request->options;
    if (!request_is_from_cli(request)) {
        if (launches_include(options))
            return true;
        if (!dump_check_files(options, err) || !file_claim_all(options, is_inherited, err))
            return false;
    }
    if (options->action != ACTION_START)
        return fail(err, "only start can be given at launch; stop, dump and status are for attaching");
    if (!jvm_connect(java_vm, &callbacks, err))
        return false;
    return launches_add(request, err);
}

static bool load(void *java_vm, struct control_request *request)
{
    struct error err;
    if (!queue_launch(java_vm, request, false, &err))
        return request_refuse(request, &err);
    return true;
}

/* Nobody chose these options for this JVM, so the JVM must start even if they are wrong here. */
static void load_inherited(void *java_vm, const char *text)
{
    struct control_request request = EMPTY_REQUEST;
    struct error err;
    bool parsed = options_parse(&request.options, text, &err);
    free(request.options.reply); /* that file is the parent's */
    request.options.reply = NULL;
    if (!parsed || !queue_launch(java_vm, &request, true, &err))
        log_message("this JVM inherited the agent from its parent, and is not recorded: %s", err.message);
    request_close(&request);
}

/* A JVM that is starting takes attach requests a moment before it offers JVMTI, so this retries. */
static bool connect_when_started(void *java_vm, struct error *err)
{
    const struct timespec pause = timespec_of(10 * NS_PER_MS);
    int64_t deadline_ns = monotonic_ns() + 3 * NS_PER_S;
    while (!jvm_connect(java_vm, &callbacks, err)) {
        if (monotonic_ns() > deadline_ns)
            return false;
        nanosleep(&pause, NULL);
    }
    return true;
}

/* Asking for JVMTI slows virtual threads for good, so only a start does it. MESSAGE_STAY counts as a start,
 * which is the default action. */
static bool connect_if_needed(void *java_vm, const struct control_request *request, struct error *err)
{
    if (request->options.action != ACTION_START)
        return true;
    if (request_is_from_cli(request))
        return connect_when_started(java_vm, err);
    return jvm_connect(java_vm, &callbacks, err);
}

static bool attach(void *java_vm, struct control_request *request)
{
    struct error err;
    if (request->kind == MESSAGE_NAMES)
        return thread_names_send(request, java_vm);
    if (!connect_if_needed(java_vm, request, &err))
        return request_refuse(request, &err);
    if (request->kind == MESSAGE_STAY)
        return serve_connection_start(request);
    return commands_execute(request);
}

/* The path of the command's socket, or NULL if text is an ordinary option string. */
static const char *socket_path_in(const char *text)
{
    if (!text || !starts_with(text, CONTROL_SOCKET_OPTION))
        return NULL;
    return text + strlen(CONTROL_SOCKET_OPTION);
}

static int serve(void *java_vm, const char *text,
                 bool (*handle)(void *java_vm, struct control_request *request))
{
    const char *path = socket_path_in(text);
    /* The command has given up, or this JVM inherited the option from a JVM that the command launched. */
    if (path && access(path, F_OK) != 0 && errno == ENOENT)
        return SUCCESS;
    struct control_request request;
    bool is_open = path ? request_connect(&request, path) : request_parse(&request, text);
    if (!is_open)
        return FAILURE;
    bool done = handle(java_vm, &request);
    request_close(&request);
    return done ? SUCCESS : FAILURE;
}

int Agent_OnLoad(void *java_vm, char *text, void *reserved)
{
    entry_point *first = entry_of_first_copy("Agent_OnLoad");
    if (first)
        return first(java_vm, text, reserved);
    const char *options = text ? text : "";
    if (!socket_path_in(options)) {
        if (inheritance_has(options)) {
            load_inherited(java_vm, options);
            return SUCCESS;
        }
        inheritance_pass_on(options);
    }
    return serve(java_vm, options, load);
}

int Agent_OnAttach(void *java_vm, char *text, void *reserved)
{
    entry_point *first = entry_of_first_copy("Agent_OnAttach");
    if (first)
        return first(java_vm, text, reserved);
    return serve(java_vm, text, attach);
}
