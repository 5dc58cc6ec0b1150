/* The summary of real servers, recorded by attach and with no option that helps. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/cli/command.h"

enum {
    INTERVAL_MS = 10, /* the default */
    DOWNSTREAM_DELAY_MS = 200,
    CLIENTS = 3,
};

/* A server in a JVM of its own, and a second JVM for its clients and the slow service that it calls. */
struct server {
    struct child process;
    int port;
    struct jvm *clients;
};

/* What a workload makes the server's threads wait for. */
struct planted_cause {
    const char *frame; /* on the stack for all of the wait */
    const char *state;
    int threads; /* how many wait at once, at most */
};

/* program is a main class in java-test/servers/, with its arguments. */
static struct server server_start(const char *program)
{
    struct server server = {.clients = jvm_launch((struct launch){0})};
    jvm_call(server.clients, "Downstream.start");
    jvm_call(server.clients, "Downstream.setMeanDelay %d", DOWNSTREAM_DELAY_MS);
    int downstream_port = (int)jvm_number(server.clients, "Downstream.port");

    const char *class_path =
        text_of("%s/java-test:%s/java-test-servers:%s", test_env.build, test_env.build, test_env.server_jars);
    server.process =
        child_start(text_of("'%s/bin/java' -XX:-UsePerfData -Ddownstream.port=%d -cp '%s' %s 2>&1",
                            test_env.jdk, downstream_port, class_path, program));
    server.port = (int)number_after(await_line(&server.process, "ready on port "), "ready on port ");
    return server;
}

/* The clients go first, because they halt with an error when they lose the server. */
static void server_stop(struct server *server)
{
    jvm_call(server->clients, "Console.halt 0");
    jvm_expect_exit(server->clients, 0);
    kill(server->process.pid, SIGKILL);
    ended(&server->process, 128 + SIGKILL);
}

/* Returns the text of the summary, for the message of a failure. */
static const char *record(const struct server *server)
{
    wallprof(0, "record %d -d 2s -o summary.json -o summary.txt -o all.pb.gz -o all.collapsed",
             server->process.pid);
    return read_file("summary.txt");
}

static char *from_summary(const char *query)
{
    return run("jq --join-output '%s' summary.json", query);
}

static double number_from_summary(const char *query)
{
    const char *text = from_summary(query);
    char *end = NULL;
    double number = strtod(text, &end);
    ck_assert_msg(end != text && *end == '\0', "%s is \"%.200s\", not a number", query, text);
    return number;
}

static void expect_none_saturated(const char *summary)
{
    ck_assert_msg(number_from_summary("[.pools[] | select(.saturated == false)] | length") ==
                      number_from_summary(".pools | length"),
                  "a pool with no work waiting is called saturated:\n%.3000s", summary);
}

static void expect_idle(const struct server *server)
{
    const char *summary = record(server);
    ck_assert_double_ge(number_from_summary("[.pools[].threads] | add"), 15);
    double busy_threads = number_from_summary(".recording.busy_threads");
    ck_assert_msg(busy_threads <= 1, "%.1f threads of an idle server are busy:\n%.3000s", busy_threads,
                  summary);
    expect_none_saturated(summary);
}

/* In the latest recording, frame must have time, and none of it may be idle. */
static void expect_busy_in(const char *frame)
{
    wallprof(0, "report all.pb.gz --busy -o busy.collapsed");
    long long ticks = ticks_of(folded_read("all.collapsed", INTERVAL_MS), NULL, frame);
    long long busy_ticks = ticks_of(folded_read("busy.collapsed", INTERVAL_MS), NULL, frame);
    ck_assert_msg(ticks > 0, "no thread was in %s", frame);
    ck_assert_msg(busy_ticks == ticks, "%lld of %lld ticks in %s are hidden as idle", ticks - busy_ticks,
                  ticks, frame);
}

static void expect_first_row(const struct server *server, struct planted_cause cause)
{
    const char *summary = record(server);
    expect_busy_in(cause.frame);

    /* The frame may be the row's own method or one of its callers, but not a lock owner's. */
    const char *row = from_summary(".causes[0] | del(.owners) | tojson");
    ck_assert_msg(strstr(row, cause.frame), "the first row does not name %s:\n%.3000s", cause.frame, summary);
    ck_assert_str_eq(from_summary(".causes[0].state"), cause.state);

    /* More than one thread's time shows that the row is not split by thread or by pool. */
    double threads = number_from_summary(".causes[0].threads");
    ck_assert_msg(threads > 1.1 && threads < cause.threads + 0.5,
                  "the first row has %.1f threads of %d:\n%.3000s", threads, cause.threads, summary);
}

/* Goes by the JVM's own thread dumps. */
static void await_threads_in(const struct server *server, const char *frame, int count)
{
    while (count_in(run("jattach %d threaddump", server->process.pid), frame) < count)
        let_time_pass(50 * NS_PER_MS);
}

START_TEST(zookeeper_with_a_slow_login)
{
    struct server server = server_start("ZooKeeperNode");
    jvm_call(server.clients, "ZooKeeperClients.connect %d %d", server.port, CLIENTS);
    expect_idle(&server);

    jvm_call(server.clients, "ZooKeeperClients.keepLoggingIn");
    expect_first_row(&server, (struct planted_cause){"Standalone.callDownstream", "io", CLIENTS});
    server_stop(&server);
}
END_TEST

/* Each connection has a thread. The idle ones are in a socket read, as the plugin is. */
START_TEST(activemq_with_a_slow_plugin)
{
    struct server server = server_start("ActiveMqBroker");
    jvm_call(server.clients, "ActiveMqClients.connect %d %d", server.port, 2 * CLIENTS);
    expect_idle(&server);

    jvm_call(server.clients, "ActiveMqClients.keepSendingAudited %d", CLIENTS);
    expect_first_row(&server, (struct planted_cause){"Standalone.callDownstream", "io", CLIENTS});
    server_stop(&server);
}
END_TEST

/* The wait is in the broker's own code, and does not end. The plugin is on the stack, but is not the cause.
 */
START_TEST(activemq_with_flow_control)
{
    struct server server = server_start("ActiveMqBroker");
    jvm_call(server.clients, "ActiveMqClients.connect %d %d", server.port, 2 * CLIENTS);
    jvm_call(server.clients, "ActiveMqClients.overfillQueue %d", CLIENTS);
    await_threads_in(&server, ".Usage.waitForSpace(", CLIENTS);
    expect_first_row(&server, (struct planted_cause){".waitForSpace", "waiting", CLIENTS});
    server_stop(&server);
}
END_TEST

/* One of six tasks has the connection. The other 14 workers are free. */
START_TEST(jboss_threads_with_tasks_that_wait_on_a_queue)
{
    struct server server = server_start("JbossExecutor");
    expect_idle(&server);

    jvm_call(server.clients, "JbossClients.keepRequesting %d 6", server.port);
    expect_first_row(&server, (struct planted_cause){"JbossExecutor.borrowConnection", "waiting", 5});
    expect_busy_in("Standalone.callDownstream");
    expect_none_saturated(read_file("summary.txt"));
    server_stop(&server);
}
END_TEST

START_TEST(quartz_with_no_job_due)
{
    struct server server = server_start("QuartzJobs");
    expect_idle(&server);
    server_stop(&server);
}
END_TEST

static const struct {
    const char *arguments;
    struct planted_cause cause;
} QUARTZ_JOBS[] = {
    {"poll 4", {"Export.pollForResult", "sleeping", 4}},
    {"lock 4", {"Billing.charge", "blocked", 3}},
    /* These take every worker, so none is seen to be idle or to finish a job. */
    {"stuck 10", {"Import.awaitReply", "waiting", 10}},
};

START_TEST(quartz_with_slow_jobs)
{
    struct server server = server_start(text_of("QuartzJobs %s", QUARTZ_JOBS[_i].arguments));
    expect_first_row(&server, QUARTZ_JOBS[_i].cause);
    server_stop(&server);
}
END_TEST

Suite *servers_suite(void)
{
    Suite *suite = suite_create("servers");
    add_test(suite, zookeeper_with_a_slow_login);
    add_test(suite, activemq_with_a_slow_plugin);
    add_test(suite, activemq_with_flow_control);
    add_test(suite, jboss_threads_with_tasks_that_wait_on_a_queue);
    add_test(suite, quartz_with_no_job_due);
    add_loop_test(suite, quartz_with_slow_jobs, COUNT_OF(QUARTZ_JOBS));
    return suite;
}
