#include "cli/serve/http.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/serve/host_check.h"
#include "cli/util/util.h"

enum {
    MAX_CLIENTS = 64,
    MAX_HEAD_BYTES = 16 << 10, /* the request line and the headers */
    HEAD_SECONDS = 10,         /* these limit a whole phase, so a slow trickle does not extend it */
    SENDING_SECONDS = 60,
    CLOSING_SECONDS = 2,
};

/* In CLOSING we keep reading, because closing a socket with unread bytes resets the connection, and the
 * client could lose the reply. */
enum client_phase { READING, HELD, SENDING, CLOSING };

struct http_client {
    TAILQ_ENTRY(http_client) link;
    struct http *http;
    struct bufferevent *stream;
    struct event *deadline;
    enum client_phase phase;
    char *request_line;
    size_t head_bytes;
    bool has_foreign_host;
    void (*release)(void *holder);
    void *holder;
};

struct http {
    struct evconnlistener *listener;
    struct event *resume_timer;
    TAILQ_HEAD(, http_client) clients; /* the oldest first */
    size_t count;
    bool checks_host; /* only on loopback; elsewhere we cannot know our host names */
    http_handler *handle;
    void *context;
};

static void set_phase(struct http_client *client, enum client_phase phase, int seconds)
{
    client->phase = phase;
    if (seconds > 0)
        evtimer_add(client->deadline, &(struct timeval){.tv_sec = seconds});
    else
        evtimer_del(client->deadline);
}

static void release_holder(struct http_client *client)
{
    void (*release)(void *) = client->release;
    client->release = NULL;
    if (release)
        release(client->holder);
}

static void close_client(struct http_client *client)
{
    TAILQ_REMOVE(&client->http->clients, client, link);
    client->http->count--;
    release_holder(client);
    bufferevent_free(client->stream);
    event_free(client->deadline);
    free(client->request_line);
    free(client);
}

void client_hold(struct http_client *client, void (*release)(void *holder), void *holder)
{
    client->release = release;
    client->holder = holder;
    set_phase(client, HELD, 0);
}

static const char *phrase_of(enum reply_status status)
{
    /* clang-format off */
    switch (status) {
    case REPLY_OK: return "OK";
    case REPLY_BAD_REQUEST: return "Bad Request";
    case REPLY_FORBIDDEN: return "Forbidden";
    case REPLY_NOT_FOUND: return "Not Found";
    case REPLY_BAD_METHOD: return "Method Not Allowed";
    case REPLY_TOO_SLOW: return "Request Timeout";
    case REPLY_UNMATCHED: return "Unprocessable Content";
    case REPLY_HEAD_TOO_LARGE: return "Request Header Fields Too Large";
    case REPLY_NO_JVM: return "Bad Gateway";
    case REPLY_BUSY: return "Service Unavailable";
    case REPLY_JVM_TOO_SLOW: return "Gateway Timeout";
    default: return "Internal Server Error";
    }
    /* clang-format on */
}

static void free_body(const void *bytes, size_t length, void *body)
{
    (void)bytes, (void)length;
    free(body);
}

void client_reply(struct http_client *client, enum reply_status status, const char *type, char *body,
                  size_t length)
{
    struct evbuffer *out = bufferevent_get_output(client->stream);
    /* `go tool pprof` shows the text of an error only with X-Go-Pprof. */
    int head =
        evbuffer_add_printf(out,
                            "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nAllow: GET\r\n"
                            "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
                            "X-Go-Pprof: 1\r\nConnection: close\r\n\r\n",
                            (int)status, phrase_of(status), type, length);
    bool queued = head > 0;
    if (length == 0)
        free(body);
    else if (queued)
        queued = evbuffer_add_reference(out, body, length, free_body, body) == 0;
    xcheck(queued ? out : NULL);
    set_phase(client, SENDING, SENDING_SECONDS);
}

void client_refuse(struct http_client *client, enum reply_status status, const char *reason)
{
    char *text = text_printable_lines(xcheck(text_from_java(reason, strlen(reason))));
    char *body = text_new("%s\n", text);
    free(text);
    client_reply(client, status, "text/plain; charset=utf-8", body, strlen(body));
}

static void dispatch(struct http_client *client)
{
    char *rest = client->request_line;
    const char *method = strsep(&rest, " ");
    char *query = strsep(&rest, " ");
    if (!rest || (strcmp(rest, "HTTP/1.1") != 0 && strcmp(rest, "HTTP/1.0") != 0)) {
        client_refuse(client, REPLY_BAD_REQUEST,
                      "this is not an HTTP/1 request; write a space in a URL as %20");
    } else if (client->has_foreign_host) {
        client_refuse(client, REPLY_FORBIDDEN,
                      "on loopback, the Host header must be localhost, an IP address or this machine's name");
    } else if (strcmp(method, "GET") != 0) {
        client_refuse(client, REPLY_BAD_METHOD, "only GET is served");
    } else {
        const char *path = strsep(&query, "?");
        if (starts_with(path, "http://")) /* as from a proxy */
            path = strchrnul(path + strlen("http://"), '/');
        client->http->handle(client->http->context, client, path, query ? query : "");
    }
}

static void read_header(struct http_client *client, const char *line)
{
    const char *name = "Host:";
    if (client->http->checks_host && strncasecmp(line, name, strlen(name)) == 0 &&
        !host_is_trusted(line + strlen(name)))
        client->has_foreign_host = true;
}

static void on_input(struct bufferevent *stream, void *context)
{
    struct http_client *client = context;
    struct evbuffer *in = bufferevent_get_input(stream);
    while (client->phase == READING) {
        size_t waiting = evbuffer_get_length(in);
        char *line = evbuffer_readln(in, NULL, EVBUFFER_EOL_CRLF);
        client->head_bytes += waiting - evbuffer_get_length(in);
        if (client->head_bytes + (line ? 0 : waiting) > MAX_HEAD_BYTES)
            client_refuse(client, REPLY_HEAD_TOO_LARGE, "the URL and the headers may have 16 KiB together");
        else if (!line)
            return;
        else if (!client->request_line && *line)
            client->request_line = xcheck(strdup(line));
        else if (client->request_line && !*line)
            dispatch(client);
        else
            read_header(client, line);
        free(line);
    }
    evbuffer_drain(in, evbuffer_get_length(in));
}

static void on_sent(struct bufferevent *stream, void *context)
{
    struct http_client *client = context;
    if (client->phase != SENDING)
        return;
    shutdown(bufferevent_getfd(stream), SHUT_WR);
    set_phase(client, CLOSING, CLOSING_SECONDS);
    release_holder(client);
}

/* A client that has only shut down its sending side still gets the reply that is being sent. */
static void on_end(struct bufferevent *stream, short what, void *context)
{
    (void)stream;
    struct http_client *client = context;
    if (client->phase != SENDING || what != (BEV_EVENT_READING | BEV_EVENT_EOF))
        close_client(client);
}

static void on_deadline(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    struct http_client *client = context;
    if (client->phase == READING)
        client_refuse(client, REPLY_TOO_SLOW, "the request did not arrive in time");
    else
        close_client(client);
}

/* At the limit, closes the oldest connection that is not waiting for a recording. So idle connections cannot
 * keep a request out. */
static void evict_if_full(struct http *http)
{
    struct http_client *client = TAILQ_FIRST(&http->clients);
    while (client && client->release)
        client = TAILQ_NEXT(client, link);
    if (client && http->count >= MAX_CLIENTS)
        close_client(client);
}

static void on_connection(struct evconnlistener *listener, evutil_socket_t file, struct sockaddr *peer,
                          int peer_bytes, void *context)
{
    (void)peer, (void)peer_bytes;
    struct http *http = context;
    evict_if_full(http);
    struct event_base *events = evconnlistener_get_base(listener);
    struct http_client *client = xcheck(calloc(1, sizeof *client));
    client->http = http;
    client->stream = xcheck(bufferevent_socket_new(events, file, BEV_OPT_CLOSE_ON_FREE));
    client->deadline = xcheck(evtimer_new(events, on_deadline, client));
    TAILQ_INSERT_TAIL(&http->clients, client, link);
    http->count++;
    bufferevent_setcb(client->stream, on_input, on_sent, on_end, client);
    bufferevent_enable(client->stream, EV_READ);
    set_phase(client, READING, HEAD_SECONDS);
}

/* After an error such as EMFILE the listener stays readable. Pause it for a second to avoid a busy loop. */
static void on_listener_error(struct evconnlistener *listener, void *context)
{
    struct http *http = context;
    struct error err;
    fail_errno(&err, "cannot take a connection");
    log_message("warning: %s", err.message);
    evconnlistener_disable(listener);
    evtimer_add(http->resume_timer, &(struct timeval){.tv_sec = 1});
}

static void on_resume(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    struct http *http = context;
    if (http->listener)
        evconnlistener_enable(http->listener);
}

static char *format_address(const struct sockaddr *address, socklen_t bytes)
{
    char host[NI_MAXHOST] = "?";
    char port[NI_MAXSERV] = "?";
    getnameinfo(address, bytes, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    return strchr(host, ':') ? text_new("[%s]:%s", host, port) : text_new("%s:%s", host, port);
}

struct http *http_new(struct event_base *events, const struct sockaddr *address, socklen_t address_bytes,
                      http_handler *handle, void *context, struct error *err)
{
    char *name = format_address(address, address_bytes);
    struct http *http = xcheck(malloc(sizeof *http));
    *http = (struct http){
        .resume_timer = xcheck(evtimer_new(events, on_resume, http)), .handle = handle, .context = context};
    http->checks_host = address_is_loopback(address);
    TAILQ_INIT(&http->clients);
    http->listener = evconnlistener_new_bind(
        events, on_connection, http, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, -1,
        address, (int)address_bytes);
    if (http->listener) {
        evconnlistener_set_error_cb(http->listener, on_listener_error);
    } else {
        fail_errno(err, "cannot listen on %s", name);
        http_free(http);
        http = NULL;
    }
    free(name);
    return http;
}

char *http_address(const struct http *http)
{
    struct sockaddr_storage address = {0};
    socklen_t bytes = sizeof address;
    getsockname(evconnlistener_get_fd(http->listener), (struct sockaddr *)&address, &bytes);
    return format_address((struct sockaddr *)&address, bytes);
}

static void close_down(struct http *http, bool drops_all)
{
    if (http->listener)
        evconnlistener_free(http->listener);
    http->listener = NULL;
    for (struct http_client *client = TAILQ_FIRST(&http->clients), *next; client; client = next) {
        next = TAILQ_NEXT(client, link);
        if (drops_all || client->phase == READING)
            close_client(client);
    }
}

void http_stop_listening(struct http *http)
{
    close_down(http, false);
}

void http_free(struct http *http)
{
    if (!http)
        return;
    close_down(http, true);
    event_free(http->resume_timer);
    free(http);
}
