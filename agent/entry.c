/* Where the JVM enters the agent. The signatures are JVMTI's, in plain C types. */
#include <dlfcn.h>

#include "agent/control.h"
#include "agent/recording.h"
#include "agent/reply.h"
#include "base/log.h"
#include "jvmti/jvm.h"

#define EXPORTED __attribute__((visibility("default")))

typedef int entry_point(void *java_vm, char *text, void *reserved);
EXPORTED entry_point Agent_OnLoad;
EXPORTED entry_point Agent_OnAttach;

enum { SUCCESS = 0, FAILURE = -1 };

static struct options launch_options;
static bool launched;

static void on_started(void)
{
    if (launched)
        control_start_at_launch(&launch_options);
    options_clear(&launch_options);
}

static const struct jvm_life life = {.started = on_started, .exiting = control_exit};

/* A copy of the agent at another path is another library, with its own state. Requests go to the first one
 * that was loaded, which the loader finds by the soname. NULL if that is this one. */
static entry_point *entry_of_first_copy(const char *name)
{
    void *first = dlopen("libwallprof.so", RTLD_NOW | RTLD_NOLOAD);
    if (!first)
        return NULL;
    entry_point *entry = NULL;
    *(void **)&entry = dlsym(first, name);
    dlclose(first);
    Dl_info theirs;
    Dl_info ours;
    bool other = entry && dladdr(*(void **)&entry, &theirs) && dladdr(&life, &ours) &&
                 theirs.dli_fbase != ours.dli_fbase;
    return other ? entry : NULL;
}

/* All that can fail is tried now, while a failure still keeps the JVM from starting. */
static bool prepare_launch(void *java_vm, struct options *options, FILE *answer, struct error *err)
{
    (void)answer;
    if (options->action != ACTION_START)
        return fail(err, "only start can be given at launch; stop, dump and status are for attaching");
    if (launched)
        return fail(err, "the agent is given twice at launch; give it once");
    if (!recording_check_files(options, err) || !log_open(options->log, err) ||
        !jvm_connect(java_vm, &life, err))
        return false;
    launch_options = *options;
    *options = (struct options){0};
    launched = true;
    return true;
}

static bool attach(void *java_vm, struct options *options, FILE *answer, struct error *err)
{
    return jvm_connect(java_vm, &life, err) && control_request(options, answer, err);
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

int Agent_OnLoad(void *java_vm, char *text, void *reserved)
{
    entry_point *first = entry_of_first_copy("Agent_OnLoad");
    return first ? first(java_vm, text, reserved) : serve(java_vm, text, prepare_launch);
}

int Agent_OnAttach(void *java_vm, char *text, void *reserved)
{
    entry_point *first = entry_of_first_copy("Agent_OnAttach");
    return first ? first(java_vm, text, reserved) : serve(java_vm, text, attach);
}
