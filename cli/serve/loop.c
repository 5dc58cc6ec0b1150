#include "cli/serve/loop.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/control_socket.h"
#include "base/log.h"
#include "cli/attach/credentials.h"
#include "cli/serve/query.h"
#include "cli/serve/worker.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

enum {
    MAX_RECORDINGS = 8, /* half of what an agent allows, so that other commands can still record */
    GRACE_SECONDS = 2,  /* the time for the last replies after a signal */
};

/* One recording. A slot is taken until its worker has ended and its reply has been sent, so the number of
 * slots limits both processes and memory. */
struct recording_slot {
    struct server *server;
    struct worker worker;
    struct http_client *client;
};

struct server {
    const struct arguments *arguments;
    int attacher;
    struct event_base *events;
    struct http *http;
    struct recording_slot slots[MAX_RECORDINGS];
    bool is_ending;
    int status;
};

static bool is_taken(const struct recording_slot *slot)
{
    return slot->worker.pid || slot->client;
}

static void exit_if_done(struct server *server)
{
    bool done = server->is_ending;
    for (size_t i = 0; i < MAX_RECORDINGS; i++)
        done = done && !is_taken(&server->slots[i]);
    if (done)
        event_base_loopexit(server->events, NULL);
}

static void begin_shutdown(struct server *server)
{
    server->is_ending = true;
    http_stop_listening(server->http);
    exit_if_done(server);
}

static void on_release(void *holder)
{
    struct recording_slot *slot = holder;
    slot->client = NULL;
    worker_cancel(&slot->worker);
    exit_if_done(slot->server);
}

static void start_recording(struct server *server, struct http_client *client,
                            const struct arguments *request)
{
    struct recording_slot *slot = server->slots;
    while (slot < server->slots + MAX_RECORDINGS && is_taken(slot))
        slot++;
    struct error err;
    if (slot == server->slots + MAX_RECORDINGS) {
        fail(&err, "%d requests are being served, which is the limit; try again later", MAX_RECORDINGS);
        client_refuse(client, REPLY_BUSY, err.message);
    } else if (worker_start(&slot->worker, request, server->attacher, &err)) {
        slot->server = server;
        slot->client = client;
        client_hold(client, on_release, slot);
    } else {
        report_error(STATUS_FAILED, &err);
        client_refuse(client, REPLY_FAILED, err.message);
    }
}

static void on_request(void *context, struct http_client *client, const char *path, const char *query)
{
    struct server *server = context;
    if (strcmp(path, WALL_PATH) != 0) {
        client_refuse(client, REPLY_NOT_FOUND, "only " WALL_PATH "?seconds=N is served");
        return;
    }
    struct arguments request;
    struct error err;
    if (query_to_request(&request, server->arguments, query, &err))
        start_recording(server, client, &request);
    else
        client_refuse(client, REPLY_BAD_REQUEST, err.message);
    arguments_clear(&request, &err);
}

static void reap_workers(struct server *server)
{
    for (struct recording_slot *slot = server->slots; slot < server->slots + MAX_RECORDINGS; slot++)
        if (slot->worker.pid && waitpid(slot->worker.pid, NULL, WNOHANG) != 0)
            worker_finish(&slot->worker, slot->client);
    exit_if_done(server);
}

static void stop_now(struct server *server)
{
    for (size_t i = 0; i < MAX_RECORDINGS; i++)
        worker_cancel(&server->slots[i].worker);
    event_base_loopexit(server->events, &(struct timeval){.tv_sec = GRACE_SECONDS});
    begin_shutdown(server);
}

static void on_signal(evutil_socket_t signals, short what, void *context)
{
    (void)what;
    struct server *server = context;
    for (struct signalfd_siginfo info; read(signals, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo == SIGCHLD)
            reap_workers(server);
        else
            stop_now(server);
    }
}

static void on_attacher(evutil_socket_t attacher, short what, void *context)
{
    (void)what;
    struct server *server = context;
    struct message message;
    if (!control_socket_receive(attacher, 0, &message)) {
        if (errno != EAGAIN)
            event_base_loopbreak(server->events); /* the command was killed */
        return;
    }
    if (message.number == STATUS_OK) {
        stop_now(server);
    } else if (!server->is_ending) { /* workers still pass on what the JVM sent as it exited */
        server->status = (int)message.number;
        begin_shutdown(server);
    }
    message_clear(&message);
}

static void run(struct server *server, int signals)
{
    struct event *signal_event =
        xcheck(event_new(server->events, signals, EV_READ | EV_PERSIST, on_signal, server));
    struct event *attacher_event =
        xcheck(event_new(server->events, server->attacher, EV_READ | EV_PERSIST, on_attacher, server));
    event_add(signal_event, NULL);
    event_add(attacher_event, NULL);
    if (!give_up_root()) /* only the attacher needs root */
        log_message("warning: requests are served as root, since changing to user %d failed: %s", NOBODY,
                    strerror(errno));
    char *address = http_address(server->http);
    printf("http://%s" WALL_PATH "\n", address);
    fflush(stdout);
    free(address);
    if (event_base_dispatch(server->events) != 0)
        server->status = STATUS_FAILED;
    event_free(attacher_event);
    event_free(signal_event);
}

int serve_loop(const struct arguments *arguments, const struct sockaddr *address, socklen_t address_bytes,
               int attacher)
{
    struct error err;
    struct server server = {.arguments = arguments, .attacher = attacher, .status = STATUS_OK};
    /* Signals are blocked rather than caught, so a new worker loses none and runs no handler of the server's.
     */
    int signals = signals_block(SIGNALS_WITH_CHILD);
    if (signals >= 0)
        server.events = event_base_new();
    if (!server.events)
        fail_errno(&err, "cannot wait for events");
    else
        server.http = http_new(server.events, address, address_bytes, on_request, &server, &err);
    if (server.http)
        run(&server, signals);
    else
        server.status = report_error(STATUS_FAILED, &err);
    http_free(server.http);
    if (server.events)
        event_base_free(server.events);
    close_file(&signals);
    return server.status;
}
