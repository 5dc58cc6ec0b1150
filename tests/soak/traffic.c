#include "tests/soak/traffic.h"

#include "tests/soak/rng.h"

static int ports[2];

static void load_logging(struct jvm *jvm)
{
    static const char *const LIBRARIES[] = {"log4j1", "log4j2", "logback"};
    jvm_call(jvm, "Mdc.load %s", LIBRARIES[rng_below(COUNT_OF(LIBRARIES))]);
}

/* DBCP starts JMX, and that of JDK 8 prints a warning under -Xcheck:jni, also without the agent. */
static const char *choose_pool(void)
{
    return rng_one_in(2) || test_env.jdk_version == 8 ? "hikari" : "dbcp";
}

void traffic_start(struct jvm *jvm)
{
    load_logging(jvm);
    const char *red_pool = choose_pool();
    const char *answer = jvm_call(jvm, "Colours.start %s %s", red_pool, choose_pool());
    for (int i = 0; i < COUNT_OF(ports); i++)
        ports[i] = (int)next_number(&answer);
    if (!rng_one_in(4) && test_env.jdk_version >= 21)
        jvm_call(jvm, "VirtualPeers.unmounted");
    jvm_call(jvm, "Colours.addThreadPerJob 4");
}

void traffic_add_server(struct jvm *jvm)
{
    const char *server = rng_one_in(2) && test_env.jdk_version >= 11 ? "Tomcat" : "Jetty";
    const char *threads = rng_one_in(2) && test_env.jdk_version >= 21 ? "virtual" : "platform";
    jvm_call(jvm, "EndlessRequests.start %s 4", jvm_call(jvm, "Timed%s.start %s", server, threads));
}

void traffic_pause(struct jvm *jvm)
{
    jvm_call(jvm, "Traffic.pause");
    jvm_call(jvm, "Colours.closeSockets");
}

void traffic_change_logging(struct jvm *jvm)
{
    jvm_call(jvm, "Traffic.pause");
    load_logging(jvm);
    jvm_call(jvm, "Traffic.resume");
}

int traffic_port(int colour)
{
    return ports[colour];
}
