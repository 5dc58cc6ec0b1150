#include "tests/soak/coagents.h"

#include <stdlib.h>
#include <string.h>

#include "tests/jvm/harness/folded.h"
#include "tests/soak/debugger.h"
#include "tests/soak/requests.h"
#include "tests/soak/rng.h"

static void add_flag(struct launch *launch, const char *flag)
{
    launch->flags = text_of("%s %s", launch->flags, flag);
}

static void begin_jfr(struct jvm *jvm)
{
    expect_in(run("jattach %d jcmd 'JFR.start name=beside settings=profile'", jvm->child.pid), "Started");
}

static void end_jfr(struct jvm *jvm)
{
    run("jattach %d jcmd 'JFR.stop name=beside filename=beside.jfr'", jvm->child.pid);
    run("test -s beside.jfr");
}

/* JFR leaves its own folder behind if the round fails. */
static void prepare_jfr(struct launch *launch)
{
    add_flag(launch, "-Djava.io.tmpdir=.");
    if (test_env.jdk_version == 11) /* under ZGC, JFR warns on stdout that it cannot look for leaks */
        add_flag(launch, "-Xlog:jfr=error");
}

/* Unless told to be quiet, async-profiler answers on the JVM's stdout. */
static void ask_peer(const struct jvm *jvm, const char *options)
{
    run("jattach %d load '%s' true '%s,quiet'", jvm->child.pid, getenv("SOAK_PEER"), options);
}

static void begin_peer(struct jvm *jvm)
{
    ask_peer(jvm, rng_one_in(2) ? "start,event=wall,interval=10ms" : "start,event=itimer,interval=2ms");
}

static void end_peer(struct jvm *jvm)
{
    ask_peer(jvm, "stop,collapsed,file=peer.out");
    run("grep -q Threads peer.out");
}

static void prepare_debugger(struct launch *launch)
{
    add_flag(launch,
             text_of("-agentlib:jdwp=transport=dt_socket,suspend=n,address=127.0.0.1:%d", debugger_listen()));
}

static void end_debugger(struct jvm *jvm)
{
    (void)jvm;
    ck_assert_int_gt(debugger_suspensions(), 0);
}

static void begin_retransforming(struct jvm *jvm)
{
    jvm_call(jvm, "HardStacks.retransform");
}

static void prepare_jni_checks(struct launch *launch)
{
    add_flag(launch, "-Xcheck:jni");
}

/* Our launcher cannot load a libjvm that needs a later C library than this system's, as those of Debian sid
 * do. */
static void prepare_embedding(struct launch *launch)
{
    const char *library =
        text_of("%s/%s/server/libjvm.so", test_env.jdk, test_env.jdk_version == 8 ? "jre/lib/amd64" : "lib");
    if (!strstr(run("ldd '%s' || true", library), "not found"))
        launch->wrapper = text_of("'%s/soak/embed' '%s'", test_env.build, library);
}

static void prepare_limits(struct launch *launch)
{
    launch->wrapper = text_of("prlimit --nofile=32 --sigpending=%d", rng_below(4));
    test_env.server_jars = ".";
}

static const struct coagent COAGENTS[] = {
    {.name = "alone"},
    {.name = "jfr", .prepare = prepare_jfr, .begin = begin_jfr, .end = end_jfr},
    {.name = "debugger", .prepare = prepare_debugger, .end = end_debugger},
    {.name = "retransformer", .begin = begin_retransforming},
    /* Sampling is then so slow that, under load, an exit would not wait long enough for the files. */
    {.name = "check-jni", .prepare = prepare_jni_checks, .end = stop_all, .slows_passes = true},
    {.name = "embedded", .prepare = prepare_embedding},
    {.name = "low-limits", .prepare = prepare_limits, .has_few_files = true},
    {.name = "async-profiler", .begin = begin_peer, .end = end_peer},
};

const struct coagent *coagent_at(uint64_t index)
{
    return &COAGENTS[index % (uint64_t)(COUNT_OF(COAGENTS) - !getenv("SOAK_PEER"))];
}
