/* Where the JVM enters the agent. The signatures are JVMTI's, in plain C types. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/control/commands.h"
#include "agent/control/dump.h"
#include "agent/control/reply.h"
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

static const struct jvm_callbacks life = {.started = launches_start, .exiting = control_exit};

/* A copy of the agent at another path is another library, with its own state. Requests go to the first one
 * that was loaded, which the loader finds by the soname. NULL if that is this one.
 * The handle is never closed: a JVM unloads an agent whose attach fails, while our handlers and threads may
 * live on. */
static entry_point *entry_of_first_copy(const char *name)
{
    void *first = dlopen("libwallprof.so", RTLD_NOW | RTLD_NOLOAD);
    if (!first)
        return NULL;
    entry_point *entry = NULL;
    *(void **)&entry = dlsym(first, name);
    Dl_info theirs;
    Dl_info ours;
    bool other = entry && dladdr(*(void **)&entry, &theirs) && dladdr(&life, &ours) &&
                 theirs.dli_fbase != ours.dli_fbase;
    return other ? entry : NULL;
}

/* All that can fail is tried now, while a failure still keeps the JVM from starting. */
static bool prepare_launch(void *java_vm, struct call *call, struct error *err)
{
    if (call->options.action != ACTION_START)
        return fail(err, "only start can be given at launch; stop, dump and status are for attaching");
    return jvm_connect(java_vm, &life, err) && launches_add(call, err);
}

/* Takes over options, unless they are a repetition. */
static bool load_options(void *java_vm, struct options *options, bool is_inherited, struct error *err)
{
    if (launches_include(options))
        return true;
    if (!delivery_check_files(options, err) || !file_claim_all(options, is_inherited, err))
        return false;
    struct call call = {.client.channel = -1, .options = *options};
    *options = (struct options){0};
    bool done = prepare_launch(java_vm, &call, err);
    call_close(&call);
    return done;
}

static bool load(void *java_vm, struct options *options, FILE *answer, struct error *err)
{
    (void)answer;
    return load_options(java_vm, options, false, err);
}

/* Nobody chose these options for this JVM, so it must start whatever is wrong with them here. The reply file
 * is the parent's. */
static void load_inherited(void *java_vm, const char *text)
{
    struct options options;
    struct error err;
    bool parsed = options_parse(&options, text, &err);
    free(options.reply);
    options.reply = NULL;
    if (!parsed || !load_options(java_vm, &options, true, &err))
        log_message("this JVM inherited the agent from its parent, and is not recorded: %s", err.message);
    options_clear(&options);
}

/* Asking for JVMTI slows virtual threads for good, so a mere question does not. */
static bool needs_jvmti(const struct options *options)
{
    return options->action == ACTION_START;
}

static bool attach(void *java_vm, struct options *options, FILE *answer, struct error *err)
{
    return (!needs_jvmti(options) || jvm_connect(java_vm, &life, err)) &&
           control_request(options, answer, err);
}

static int serve(void *java_vm, const char *text,
                 bool (*act)(void *, struct options *, FILE *, struct error *))
{
    struct options options;
    struct error err;
    struct reply reply;
    bool done = options_parse(&options, text, &err);
    if (reply_open(&reply, options.reply)) {
        done = done && act(java_vm, &options, reply.lines, &err);
        reply_send(&reply, done ? NULL : &err);
    } else {
        done = false;
    }
    options_clear(&options);
    return done ? SUCCESS : FAILURE;
}

static bool load_for_command(void *java_vm, struct call *call)
{
    struct error err;
    if (prepare_launch(java_vm, call, &err))
        return true;
    call_refuse(call, &err);
    return false;
}

/* A JVM that is starting takes attach requests a moment before it offers JVMTI. */
static bool connect_when_started(void *java_vm, struct error *err)
{
    const struct timespec nap = timespec_of(10 * NS_PER_MS);
    int64_t deadline_ns = monotonic_ns() + 3 * NS_PER_S;
    while (!jvm_connect(java_vm, &life, err)) {
        if (monotonic_ns() > deadline_ns)
            return false;
        nanosleep(&nap, NULL);
    }
    return true;
}

static bool attach_for_command(void *java_vm, struct call *call)
{
    struct error err;
    if (call->wants_names)
        return call_send_names(call, java_vm);
    if (!needs_jvmti(&call->options) || connect_when_started(java_vm, &err))
        return control_call(call);
    call_refuse(call, &err);
    return false;
}

static bool is_from_command(const char *text)
{
    return text && starts_with(text, CONTROL_SOCKET_OPTION);
}

static int serve_command(void *java_vm, const char *text, bool (*act)(void *, struct call *))
{
    const char *path = text + strlen(CONTROL_SOCKET_OPTION);
    /* The command has given up, or this JVM has inherited the flag from one that the command launched. */
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return SUCCESS;
    struct call call;
    if (!call_take(&call, path))
        return FAILURE;
    bool done = act(java_vm, &call);
    call_close(&call);
    return done ? SUCCESS : FAILURE;
}

int Agent_OnLoad(void *java_vm, char *text, void *reserved)
{
    entry_point *first = entry_of_first_copy("Agent_OnLoad");
    if (first)
        return first(java_vm, text, reserved);
    if (is_from_command(text))
        return serve_command(java_vm, text, load_for_command);
    const char *options = text ? text : "";
    if (inheritance_has(options)) {
        load_inherited(java_vm, options);
        return SUCCESS;
    }
    inheritance_pass_on(options);
    return serve(java_vm, options, load);
}

int Agent_OnAttach(void *java_vm, char *text, void *reserved)
{
    entry_point *first = entry_of_first_copy("Agent_OnAttach");
    if (first)
        return first(java_vm, text, reserved);
    return is_from_command(text) ? serve_command(java_vm, text, attach_for_command)
                                 : serve(java_vm, text, attach);
}
