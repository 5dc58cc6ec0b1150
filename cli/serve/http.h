/* An HTTP/1 server for GET alone, with one request on each connection. It stands on libevent's listener and
 * buffers: evhttp 2.1 can neither limit its connections nor tell that a client has left before the reply. */
#pragma once

#include <event2/event.h>

#include "base/error.h"

enum reply_status {
    REPLY_OK = 200,
    REPLY_BAD_REQUEST = 400,
    REPLY_FORBIDDEN = 403,
    REPLY_NOT_FOUND = 404,
    REPLY_BAD_METHOD = 405,
    REPLY_TOO_SLOW = 408,
    REPLY_UNMATCHED = 422,
    REPLY_HEAD_TOO_LARGE = 431,
    REPLY_FAILED = 500,
    REPLY_NO_JVM = 502,
    REPLY_BUSY = 503,
    REPLY_JVM_TOO_SLOW = 504,
};

struct http;
struct client;

/* Must reply, or call client_hold. The texts last only for the call; the query is not decoded. */
typedef void http_handler(void *context, struct client *client, const char *path, const char *query);

/* NULL, with err set, on failure. */
struct http *http_new(struct event_base *events, const struct sockaddr *address, socklen_t address_bytes,
                      http_handler *handle, void *context, struct error *err);
void http_free(struct http *http); /* accepts NULL */

/* As "127.0.0.1:6060" or "[::1]:6060". The caller frees it. */
char *http_address(const struct http *http);

/* Takes no more connections, and drops those that have asked for nothing. */
void http_stop_listening(struct http *http);

/* Keeps the client waiting for a reply. release is called once, from the event loop or http_free: when the
 * reply has been sent, or the client is gone. It may not be used after that. */
void client_hold(struct client *client, void (*release)(void *holder), void *holder);

/* Frees body when it is sent. */
void client_reply(struct client *client, enum reply_status status, const char *type, char *body,
                  size_t length);

/* With lines of plain text. */
void client_refuse(struct client *client, enum reply_status status, const char *reason);
