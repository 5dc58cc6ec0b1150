/* A request to `serve`, as far as the options of its recording. The server listens on a Unix socket of this
 * process's own. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/serve/http.h"
#include "cli/serve/query.h"
#include "cli/serve/serve.h"
#include "tests/fuzz/fuzz.h"

static struct event_base *events;
static struct sockaddr_un address = {.sun_family = AF_UNIX};

static void on_request(void *context, struct http_client *client, const char *path, const char *query)
{
    (void)context, (void)path;
    struct arguments request;
    struct error err = {"accepted"};
    bool ok = query_to_request(&request, &(struct arguments){.command = &serve_command}, query, &err);
    const struct options *options = &request.options;
    if (ok)
        require(options->action == ACTION_START && options->file_count == 1 && options->files[0].is_stdout &&
                    !options->log && !options->reply && !options->loop_ns && options->duration_ns > 0 &&
                    options->duration_ns <= MAX_SECONDS * NS_PER_S,
                "a query sets nothing but its four parameters");
    client_refuse(client, ok ? REPLY_OK : REPLY_BAD_REQUEST, err.message);
    arguments_clear(&request, &err);
}

static void start_server(void)
{
    static struct http *http;
    struct error err;
    events = event_base_new();
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "wallprof-fuzz-%d", getpid());
    http = http_new(events, (struct sockaddr *)&address, sizeof address, on_request, NULL, &err);
    require(http, err.message);
}

/* In two parts, so that a line may be cut anywhere. */
static void ask(int connection, const uint8_t *data, size_t size)
{
    const size_t bounds[] = {0, size / 2, size};
    for (int i = 0; i < 2; i++) {
        size_t length = bounds[i + 1] - bounds[i];
        require(send(connection, data + bounds[i], length, MSG_NOSIGNAL) == (ssize_t)length, "it is sent");
        event_base_loop(events, EVLOOP_NONBLOCK);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!events)
        start_server();
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    require(connect(connection, (struct sockaddr *)&address, sizeof address) == 0, "the server listens");
    ask(connection, data, size);
    char reply[8192] = {0};
    if (read(connection, reply, sizeof reply - 1) > 0) {
        const char *body = strstr(reply, "\r\n\r\n");
        require(strncmp(reply, "HTTP/1.1 ", 9) == 0 && body, "a reply is HTTP");
        require(is_strict_utf8(body + 4) && !has_control_character(body + 4, true), "it is fit to print");
    } else {
        require(errno == EAGAIN &&
                    (size < 4 || memcmp(data, "GET ", 4) != 0 || !memmem(data, size, "\n\n", 2)),
                "a whole request is answered");
    }
    close(connection);
    event_base_loop(events, EVLOOP_NONBLOCK);
    return 0;
}
