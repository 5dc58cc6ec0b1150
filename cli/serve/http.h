/* An HTTP/1 server for GET only, with one request on each connection. It uses libevent's listener and buffers
 * but not evhttp, because evhttp 2.1 can neither limit its connections nor report that a client has left
 * before the reply. */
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
struct http_client;

/* A handler must reply, or call client_hold. path and query are valid only during the call. The query is not
 * decoded. */
typedef void http_handler(void *context, struct http_client *client, const char *path, const char *query);

/* Returns NULL, with err set, on failure. */
struct http *http_new(struct event_base *events, const struct sockaddr *address, socklen_t address_bytes,
                      http_handler *handle, void *context, struct error *err);
void http_free(struct http *http); /* accepts NULL */

/* Returns the listening address, as in "127.0.0.1:6060" or "[::1]:6060". The caller frees it. */
char *http_address(const struct http *http);

/* Accepts no more connections, and closes those that have not sent a whole request. */
void http_stop_listening(struct http *http);

/* Keeps the client waiting for a reply. release is called once, from the event loop or from http_free, when
 * the reply has been sent or the client is gone. The client must not be used after that. */
void client_hold(struct http_client *client, void (*release)(void *holder), void *holder);

/* Takes ownership of body. */
void client_reply(struct http_client *client, enum reply_status status, const char *type, char *body,
                  size_t length);

/* Replies with reason as plain text. */
void client_refuse(struct http_client *client, enum reply_status status, const char *reason);
