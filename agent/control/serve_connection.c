#include "agent/control/serve_connection.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/control/commands.h"
#include "agent/control/control_lock.h"
#include "agent/control/service_thread.h"
#include "base/clock.h"
#include "base/thread.h"
#include "jvmti/jvm.h"

/* Each connection has a thread, which counts toward the limit of jvm_attach_agent_thread. */
enum { MAX_CONNECTIONS = 8 };

static atomic_int connection_count;

struct serve_connection {
    int socket;
    sigset_t jvm_mask; /* the signals that the JVM's threads block */
};

/* The process that sends these requests parses HTTP, so it may not make the JVM write any file. */
static bool check_request(const struct control_request *request, struct error *err)
{
    if (request->kind != MESSAGE_REQUEST || request->options.action != ACTION_START ||
        request->flags != REQUEST_OWNS || request->options.log)
        return fail(err, "this connection may only make recordings of its own");
    return true;
}

static bool attach_to_jvm(struct error *err)
{
    control_lock();
    bool is_exiting = service_thread_has_exited();
    control_unlock();
    if (is_exiting)
        return fail(err, "the JVM is exiting");
    return jvm_attach_agent_thread(err);
}

/* The thread is attached only during a request, because an exiting JVM waits for attached threads, and
 * because detaching frees the request's JNI local references. */
static void execute_attached(struct control_request *request)
{
    struct error err;
    if (!check_request(request, &err) || !attach_to_jvm(&err)) {
        request_refuse(request, &err);
        return;
    }
    commands_execute(request);
    jvm_detach_agent_thread();
}

static bool has_hung_up(int socket)
{
    struct pollfd state = {.fd = socket};
    return poll(&state, 1, 0) > 0;
}

/* Takes over socket. */
static void serve_request(const struct serve_connection *connection, int socket)
{
    struct control_request request;
    if (!request_receive(&request, socket))
        return;
    /* A start picks a sampling signal that the calling thread does not block, so use the mask of a JVM
     * thread. */
    sigset_t own_mask;
    pthread_sigmask(SIG_SETMASK, &connection->jvm_mask, &own_mask);
    /* Requests pile up while the JVM is stopped. Skip those whose senders have timed out. */
    if (!has_hung_up(socket))
        execute_attached(&request);
    pthread_sigmask(SIG_SETMASK, &own_mask, NULL);
    request_close(&request);
}

/* Waits for one message and handles it. False if the connection has ended. */
static bool serve_next(const struct serve_connection *connection)
{
    struct message message;
    if (control_socket_receive(connection->socket, -1, &message)) {
        if (message.kind == MESSAGE_CALL && message.file >= 0) {
            serve_request(connection, message.file);
            message.file = -1;
        }
        message_clear(&message);
        return true;
    }
    /* EBADMSG means that the JVM had no descriptor left for the request's socket. */
    if (errno != EBADMSG && errno != EAGAIN && errno != ENOMEM)
        return false;
    struct timespec pause = timespec_of(10 * NS_PER_MS);
    nanosleep(&pause, NULL);
    return true;
}

static void *run(void *argument)
{
    struct serve_connection *connection = argument;
    control_socket_send(connection->socket, &(struct message){.kind = MESSAGE_ANSWER});
    while (serve_next(connection))
        continue;
    close(connection->socket);
    free(connection);
    connection_count--;
    return NULL;
}

static bool start_thread(int socket, struct error *err)
{
    struct serve_connection *connection = malloc(sizeof *connection);
    if (!connection)
        return fail(err, "out of memory");
    connection->socket = socket;
    pthread_sigmask(SIG_SETMASK, NULL, &connection->jvm_mask);
    pthread_t thread;
    if (!thread_start(&thread, "wallprof-serve", run, connection, err)) {
        free(connection);
        return false;
    }
    pthread_detach(thread);
    return true;
}

bool serve_connection_start(struct control_request *request)
{
    struct error err;
    if (++connection_count > MAX_CONNECTIONS) {
        fail(&err, "%d servers are connected to this JVM, which is the most; stop one first",
             MAX_CONNECTIONS);
    } else if (start_thread(request->socket, &err)) {
        request_take_socket(request); /* the thread has it now */
        return true;
    }
    connection_count--;
    return request_refuse(request, &err);
}
