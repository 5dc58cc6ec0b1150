#include "cli/serve/serve.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/attach/discover.h"
#include "cli/serve/attacher.h"
#include "cli/serve/host_check.h"
#include "cli/serve/loop.h"
#include "cli/serve/query.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static bool read_host(const char *host, uint16_t port, union address *address)
{
    size_t length = strlen(host);
    if (length < 2 || host[0] != '[' || host[length - 1] != ']') {
        address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
        return inet_pton(AF_INET, strcmp(host, "localhost") == 0 ? "127.0.0.1" : host,
                         &address->v4.sin_addr) == 1;
    }
    address->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
    char *bare = xcheck(strndup(host + 1, length - 2));
    bool ok = inet_pton(AF_INET6, bare, &address->v6.sin6_addr) == 1;
    free(bare);
    return ok;
}

/* ":6060" means every address to some programs and loopback to others, so it is refused. */
static bool read_address(const char *text, union address *address, struct error *err)
{
    const char *colon = strrchr(text, ':');
    const char *digits = colon ? colon + 1 : text;
    long port = is_number(digits) ? strtol(digits, NULL, 10) : -1;
    char *host = xcheck(colon ? strndup(text, (size_t)(colon - text)) : strdup("localhost"));
    bool ok = port >= 0 && port <= UINT16_MAX && read_host(host, (uint16_t)port, address);
    free(host);
    if (!ok)
        return fail(err,
                    "--listen %.200s is not an address; use a port, or an IP address and a port, as in "
                    "6060, 127.0.0.1:6060 or [::1]:6060",
                    text);
    return true;
}

/* Checks the flags now, by building the request for an empty query. */
static bool check_flags(const struct arguments *arguments, struct error *err)
{
    struct arguments request;
    struct error ignored;
    bool ok = query_to_request(&request, arguments, "", err);
    arguments_clear(&request, &ignored);
    return ok;
}

/* This process becomes the attacher, and its child the HTTP server. */
static int run_processes(const struct arguments *arguments, const union address *address, struct process *jvm)
{
    struct error err;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_errno(&err, "cannot make a socket for the server");
        return report_error(STATUS_FAILED, &err);
    }
    signal(SIGCHLD, SIG_DFL); /* if SIGCHLD is ignored, the server's exit code is lost */
    signals_block(SIGNALS_TERMINATION);
    pid_t server = fork();
    if (server == 0) {
        close_file(&ends[0]);
        if (jvm)
            process_close(jvm);
        socklen_t bytes = address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
        _exit(serve_loop(arguments, &address->any, bytes, ends[1]));
    }
    close_file(&ends[1]);
    int status;
    if (server < 0) {
        fail_errno(&err, "cannot start a process for the server");
        status = report_error(STATUS_FAILED, &err);
    } else {
        status = attacher_run(arguments, jvm, ends[0], server);
    }
    close_file(&ends[0]);
    return status;
}

/* A JVM that is given by name need not run yet, and may be restarted: `serve` often runs as a sidecar. */
static int run_serve(struct arguments *arguments)
{
    struct error err;
    union address address = {0};
    if (!read_address(arguments_value(arguments, "listen"), &address, &err) || !check_flags(arguments, &err))
        return report_error(STATUS_USAGE, &err);
    struct process jvm;
    bool is_pid = is_number(arguments->target);
    bool found = discover_target(arguments->target, &jvm, &err);
    if (!found && is_pid) {
        process_close(&jvm);
        return report_error(STATUS_UNREACHABLE, &err);
    }
    if (!is_pid)
        process_close(&jvm);
    if (!found)
        log_message("warning: %s\neach request will look for it again", err.message);
    if (!address_is_loopback(&address.any))
        log_message(
            "warning: whoever reaches this address can record the JVM; there is no password and no TLS");
    int status = run_processes(arguments, &address, is_pid ? &jvm : NULL);
    if (is_pid)
        process_close(&jvm);
    return status;
}

/* clang-format off */
static const struct option_spec flags[] = {
    {.name = "listen", .kind = VALUE_TEXT, .placeholder = "ADDRESS", .default_value = "127.0.0.1:6060",
     .help = "A port on loopback, or IP:PORT. Port 0 takes a free one."},
    {0},
};

const struct command serve_command = {
    .name = "serve", .operands = "JVM [OPTION]...",
    .summary = "Answer HTTP requests for profiles, from go tool pprof, Parca or Grafana Alloy.",
    .details =
    "Prints its URL. Each GET " WALL_PATH "?seconds=N is a recording of its own. A request may also give\n"
    "filter, interval, format and top, in place of these flags. The JVM itself opens no port. Example:\n"
    "  wallprof serve 4242 --filter '^http-nio-.*-exec-' &\n"
    "  go tool pprof -top 'http://127.0.0.1:6060" WALL_PATH "?seconds=10'\n",
    .run = run_serve, .action = ACTION_START, .agent_options = TAKES_SERVE_OPTIONS,
    .needs_jvm = true, .writes_here = true, .flags = flags};
/* clang-format on */
