/* serve, with real clients, on loopback. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/cli/command.h"

#define WALL "/debug/pprof/wall"
#define HOST "http://127.0.0.1:"
#define NO_JVM "NoSuchMainClassAnywhere"

enum { MAX_RECORDINGS = 8, MAX_CLIENTS = 64 };

struct server {
    struct child child;
    int port;
};

static struct server serve(const char *arguments)
{
    struct server server = {
        child_start(text_of("%s serve --listen 0 %s 2>serve-log", command_path(), arguments)), 0};
    server.port = (int)number_after(await_line(&server.child, WALL), HOST);
    return server;
}

static void stop(struct server *server, int signal)
{
    kill(server->child.pid, signal);
    ended(&server->child, 0);
}

/* Lists the targets of a process's descriptors. The process may close one meanwhile, which is no failure. */
static char *open_files_of(pid_t pid)
{
    char *files = outcome_of("ls -l /proc/%d/fd", pid).out;
    expect_in(files, " 0 -> ");
    return files;
}

/* Returns the body. */
static char *curl(const struct server *server, int status, const char *query)
{
    char *code = run("curl -sSg --noproxy '*' -o body -w '%%{http_code}' '" HOST "%d" WALL "?%s'",
                     server->port, query);
    char *body = read_file("body");
    ck_assert_msg(strtol(code, NULL, 10) == status, "?%.200s got %s:\n%.1500s", query, code, body);
    return body;
}

/* Connects, and sends text. */
static int call(const struct server *server, const char *text)
{
    struct sockaddr_in address = {AF_INET, htons((uint16_t)server->port), {htonl(INADDR_LOOPBACK)}, {0}};
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(connect(connection, (struct sockaddr *)&address, sizeof address), 0);
    ck_assert(send(connection, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text));
    return connection;
}

static int ask(const struct server *server, const char *query)
{
    return call(server, text_of("GET " WALL "?%s HTTP/1.1\r\nHost: localhost\r\n\r\n", query));
}

/* The whole reply, which must be text. */
static char *reply_on(int connection)
{
    FILE *in = fdopen(connection, "r");
    char *text = NULL;
    size_t capacity = 0;
    bool any = getdelim(&text, &capacity, '\0', in) > 0;
    fclose(in);
    return any ? text : text_of("%s", "");
}

static bool is_ticking(const struct jvm *jvm)
{
    return outcome_of("grep -qs wallprof-ticker /proc/%d/task/*/comm", jvm->child.pid).code == 0;
}

static void await_ticking(const struct jvm *jvm, bool ticking)
{
    while (is_ticking(jvm) != ticking)
        let_time_pass(10 * NS_PER_MS);
}

START_TEST(go_pprof_and_curl_pull_profiles)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    jvm_call(jvm, "Pools.park other 2");
    struct server server = serve(text_of("%d --filter worker --interval 20ms", jvm->child.pid));
    const char *pprof =
        text_of("env PPROF_TMPDIR=. no_proxy='*' go tool pprof -tags '" HOST "%d" WALL "'", server.port);
    char *tags = run("%s?seconds=1", pprof);
    expect_in(tags, "3.0s (  100%): worker-*");
    expect_in(outcome_of("%s?seconds=0", pprof).err, "400 Bad Request - seconds=0 is not allowed");

    curl(&server, 200, "seconds=1&seconds=1&format=collapsed&interval=5ms&filter=%5Eother-%5Cd{1,3}");
    struct folded *profile = folded_read("body", 5);
    expect_owners(profile, "[other-*]");
    ck_assert_int_le(llabs(ticks_of(profile, NULL, NULL) - 2 * 200), 2 * 2);

    char *reply = reply_on(ask(&server, "seconds=1&format=json&filter=worker|other&top=1"));
    expect_in(reply, "Content-Type: application/json\r\n");
    ck_assert_int_eq(count_in(reply, "\"name\": "), 1);

    expect_in(curl(&server, 422, "seconds=1&filter=nobody"), "worker-*");
    /* A comma does not begin another option. */
    curl(&server, 422, "seconds=1&filter=nobody,file=chosen.txt");
    ck_assert(!file_exists("chosen.txt"));
    char *sockets = open_files_of(jvm->child.pid);
    for (const char *at = sockets; (at = strstr(at, "socket:[")); at++)
        run("awk '$10 == %lld { exit 1 }' /proc/net/tcp*", (long long)number_after(at, "socket:["));
    stop(&server, SIGINT);
    jvm_finish(jvm);
    ck_assert_str_eq(jvm_stderr(), "");
}
END_TEST

START_TEST(focus_and_ignore_hold_for_every_request)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    jvm_call(jvm, "JdkPools.start");
    struct server server = serve(
        text_of("%d --focus Queue.take --ignore 'getTask|TimerThread' --filter 'worker|fixed$|stuck-timer'",
                jvm->child.pid));
    curl(&server, 200, "seconds=1&format=collapsed");
    expect_owners(folded_read("body", 10), "[stuck-fixed]");
    const char *summary = curl(&server, 200, "seconds=1&format=summary");
    expect_in(summary, "(SHARE is of the busy time in focus)");
    expect_in(summary, "worker-*");
    stop(&server, SIGINT);
    jvm_call(jvm, "Console.exit 0"); /* the pools' threads are no daemons */
    jvm_expect_exit(jvm, 0);
}
END_TEST

START_TEST(wrong_requests_get_their_reason)
{
    const char *const cases[][2] = {
        {"seconds=0", "from 1 to 600"},
        {"seconds=601", "from 1 to 600"},
        {"seconds=1.5", "a whole number"},
        {"seconds=-1", "a whole number"},
        {"seconds=99999999999999999999", "from 1 to 600"},
        {"seconds", "seconds needs a value"},
        {"seconds=1&seconds=2", "seconds is given twice"},
        {"filter=a&filter=a", "filter is given twice"},
        {"filter=(a", "offset 2"},
        {"filter=a%00file=x.txt", "'%00' is not allowed"},
        {"filter=100%", "write a percent sign as %25"},
        {"interval=5", "needs a unit"},
        {"seconds=1&interval=2s", "shorter than the interval"},
        {"format=xml", "unknown format 'xml'"},
        {"file=x.txt", "unknown parameter 'file'"},
        {"log=x.txt", "unknown parameter 'log'"},
        {"%1B[2J=1", "unknown parameter '_[2J'"},
    };
    struct server server = serve(NO_JVM);
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_in(curl(&server, 400, cases[i][0]), cases[i][1]);
    expect_in(curl(&server, 502, "seconds=1"), NO_JVM);
    expect_in(reply_on(ask(&server, "x")), "Content-Type: text/plain");
    expect_in(reply_on(call(&server, "GET /debug/pprof/heap HTTP/1.0\n\n")), "HTTP/1.1 404 ");
    expect_in(reply_on(call(&server, "POST " WALL " HTTP/1.1\r\n\r\nbody")), "HTTP/1.1 405 ");
    expect_in(reply_on(call(&server, "hello\r\n\r\n")), "HTTP/1.1 400 ");
    expect_in(reply_on(call(&server, text_of("GET / HTTP/1.1\r\nA: %20000s", "b"))), "HTTP/1.1 431 ");

    int oldest = call(&server, "");
    for (int i = 0; i < MAX_CLIENTS; i++)
        call(&server, "GET ");
    ck_assert_str_eq(reply_on(oldest), "");
    curl(&server, 400, "seconds=0");
    refused(1, " in use", "serve " NO_JVM " --listen 127.0.0.1:%d", server.port);
    stop(&server, SIGTERM);
}
END_TEST

START_TEST(a_wrong_command_line_is_refused)
{
    refused(2, "is not an address", "serve 2147483647 --listen 127.0.0.1");
    refused(2, "is not an address", "serve 2147483647 --listen 65536");
    refused(2, "offset 2", "serve 2147483647 --listen 0 --filter '(a'");
    refused(2, "does not take --file", "serve 2147483647 --listen 0 --file a.txt");
    expect_in(wallprof(0, "serve --help").out, "Default: 127.0.0.1:6060\n");
    refused(3, "2147483647", "serve 2147483647 --listen 0");
}
END_TEST

START_TEST(requests_overlap_up_to_the_limit)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    struct server server = serve(text_of("%d --format summary --timeout 1h", jvm->child.pid));
    int connections[MAX_RECORDINGS];
    freeze(jvm->child.pid); /* so that none ends before all have begun */
    for (int i = 0; i < MAX_RECORDINGS; i++)
        connections[i] = ask(&server, text_of("seconds=1&filter=worker-%d", i % 3 + 1));
    expect_in(curl(&server, 503, "seconds=1"), "8 requests are being served");
    kill(jvm->child.pid, SIGCONT);
    for (int i = 0; i < MAX_RECORDINGS; i++)
        expect_in(reply_on(connections[i]), "\r\n\r\n1.0 s at 10 ms, 1 of ");
    stop(&server, SIGTERM);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_recording_ends_with_its_client_or_the_server)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    struct server server = serve(text_of("%d", jvm->child.pid));
    int connection = ask(&server, "seconds=600");
    await_ticking(jvm, true);
    close(connection);
    await_ticking(jvm, false);
    ck_assert_str_eq(wallprof(0, "status %d", jvm->child.pid).out, "state: idle\n");

    connection = ask(&server, "seconds=600");
    await_ticking(jvm, true);
    stop(&server, SIGTERM);
    expect_in(reply_on(connection), "the server is stopping");
    await_ticking(jvm, false);

    server = serve(text_of("%d", jvm->child.pid));
    connection = ask(&server, "seconds=600");
    await_ticking(jvm, true);
    kill(server.child.pid, SIGKILL);
    ck_assert_str_eq(reply_on(connection), "");
    await_ticking(jvm, false);
    ck_assert_str_eq(wallprof(0, "status %d", jvm->child.pid).out, "state: idle\n");
    while (outcome_of("grep -qs wallprof /proc/%d/task/*/comm", jvm->child.pid).code == 0)
        let_time_pass(10 * NS_PER_MS);
    jvm_finish(jvm);
    ck_assert_str_eq(jvm_stderr(), "");
}
END_TEST

START_TEST(a_jvm_that_stops_or_exits_leaves_no_request_hanging)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    struct server server = serve(text_of("%d --timeout 200ms", jvm->child.pid));
    freeze(jvm->child.pid);
    expect_in(curl(&server, 504, "seconds=1"), "is stopped");
    kill(jvm->child.pid, SIGCONT);
    stop(&server, SIGTERM);

    wallprof(0, "status %d", jvm->child.pid); /* the first attach may take longer than this timeout */
    server = serve(text_of("%d --format summary --timeout 2s", jvm->child.pid));
    curl(&server, 200, "seconds=1");
    freeze(jvm->child.pid); /* now with a connection */
    expect_in(curl(&server, 504, "seconds=1"), "is stopped");
    kill(jvm->child.pid, SIGCONT);
    stop(&server, SIGTERM);

    server = serve(text_of("%d --format summary", jvm->child.pid));
    int connection = ask(&server, "seconds=600");
    await_ticking(jvm, true);
    jvm_finish(jvm);
    expect_in(reply_on(connection), "HTTP/1.1 200 OK");
    ended(&server.child, 5);
    expect_in(read_file("serve-log"), "exited during a recording");
}
END_TEST

/* A JVM with -Xrs whose socket is gone cannot be attached to, so a later request that succeeds has made no
 * new attach. */
START_TEST(attaches_once_to_each_jvm)
{
    char *name = text_of("served-%d.jar", getpid());
    run("sh -c 'echo Main-Class: Console >manifest'");
    run("'%s/bin/jar' cfm %s manifest -C '%s/java-test' .", test_env.jdk, name, test_env.build);
    struct server server = serve(text_of("%s --format summary", name));
    for (int restarts = 0; restarts < 2; restarts++) {
        struct jvm *jvm = jvm_from_command(text_of("'%s/bin/java' -Xrs -jar %s", test_env.jdk, name), NULL);
        curl(&server, 200, "seconds=1");
        ck_assert_int_eq(unlink(text_of("/tmp/.java_pid%d", jvm->child.pid)), 0);
        int overlapping[] = {ask(&server, "seconds=1"), ask(&server, "seconds=1&filter=worker-2")};
        expect_in(reply_on(overlapping[0]), "HTTP/1.1 200 OK");
        expect_in(reply_on(overlapping[1]), "\r\n\r\n1.0 s at 10 ms, 1 of ");
        jvm_finish(jvm);
        expect_in(curl(&server, 502, "seconds=1"), name);
    }
    stop(&server, SIGTERM);
}
END_TEST

static char *reply_for_host(const struct server *server, const char *header)
{
    return reply_on(call(server, text_of("GET /other HTTP/1.1\r\n%s\r\n\r\n", header)));
}

START_TEST(on_loopback_a_foreign_host_is_refused)
{
    char own[256] = "";
    ck_assert_int_eq(gethostname(own, sizeof own - 1), 0);
    const char *const trusted[] = {"localhost",  "LocalHost.:7",   "127.0.0.1:6060",
                                   "[::1]:6060", "shop.localhost", own};
    const char *const foreign[] = {"Host: rebound.example:6060", "host:rebound.example",
                                   "Host: localhost.example",    "Host: 127.0.0.1.example",
                                   "Host: notlocalhost",         "Host: a.example\r\nHost: localhost"};
    struct server server = serve(NO_JVM);
    for (int i = 0; i < COUNT_OF(trusted); i++)
        expect_in(reply_for_host(&server, text_of("Host: %s", trusted[i])), "HTTP/1.1 404 ");
    for (int i = 0; i < COUNT_OF(foreign); i++)
        expect_in(reply_for_host(&server, foreign[i]), "HTTP/1.1 403 ");
    stop(&server, SIGTERM);
}
END_TEST

START_TEST(root_does_not_read_requests)
{
    if (!can_run("setpriv --reuid 65534 --regid 65534 --clear-groups true", "root"))
        return;
    struct server server = serve(NO_JVM);
    const char *socket =
        run("awk '$2 == \"0100007F:%04X\" && $4 == \"0A\" { printf $10 }' /proc/net/tcp", server.port);
    const char *child = run("sh -c \"grep -ls '^PPid:.%d$' /proc/[0-9]*/status || true\"", server.child.pid);
    char *status = read_file(text_of("/proc/%lld/status", (long long)number_after(child, "/proc/")));
    expect_in(status, "Uid:\t65534\t65534\t65534\t65534\n");
    expect_in(status, "Gid:\t65534\t65534\t65534\t65534\n");
    expect_in(status, "CapPrm:\t0000000000000000\n");
    expect_not_in(open_files_of(server.child.pid), text_of("socket:[%s]", socket));
    stop(&server, SIGTERM);
}
END_TEST

Suite *serve_suite(void)
{
    Suite *suite = suite_create("serve");
    add_test(suite, go_pprof_and_curl_pull_profiles);
    add_test(suite, focus_and_ignore_hold_for_every_request);
    add_test(suite, wrong_requests_get_their_reason);
    add_test(suite, a_wrong_command_line_is_refused);
    add_test(suite, requests_overlap_up_to_the_limit);
    add_test(suite, a_recording_ends_with_its_client_or_the_server);
    add_test(suite, a_jvm_that_stops_or_exits_leaves_no_request_hanging);
    add_test(suite, attaches_once_to_each_jvm);
    add_test(suite, on_loopback_a_foreign_host_is_refused);
    add_test(suite, root_does_not_read_requests);
    return suite;
}
