#include "agent/control/serve_connection.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/control/commands.h"
#include "agent/control/service_thread.h"
#include "base/clock.h"
#include "base/thread.h"
#include "jvmti/jvm.h"

enum {
    MAX_CONNECTIONS = 8
}; /* each has a thread, which counts toward the limit of jvm_attach_agent_thread */

static atomic_int connection_count;

struct connection {
    int channel;
    sigset_t jvm_mask; /* the signals that the JVM's threads block */
};

/* The process that sends these requests parses HTTP, so it may not make the JVM write any file. */
static bool check_request(const struct call *call, struct error *err)
{
    const struct options *options = &call->options;
    if (call->kind != MESSAGE_REQUEST || options->action != ACTION_START ||
        call->client.flags != REQUEST_OWNS || options->log)
        return fail(err, "this connection may only make recordings of its own");
    return true;
}

static bool attach_to_jvm(struct error *err)
{
    control_lock();
    bool is_exiting = service_thread_has_exited();
    control_unlock();
    return is_exiting ? fail(err, "the JVM is exiting") : jvm_attach_agent_thread(err);
}

/* Calls pile up while the JVM is stopped, and their senders time out. */
static bool has_hung_up(int channel)
{
    struct pollfd state = {.fd = channel};
    return poll(&state, 1, 0) > 0;
}

/* Takes over channel. The thread is attached for the call alone, since an exiting JVM waits for attached
 * threads, and since detaching frees the call's JNI local references. */
static void serve_call(const struct connection *connection, int channel)
{
    struct call call;
    struct error err;
    if (!call_read(&call, channel))
        return;
    /* A start picks a sampling signal that its own thread does not block. */
    sigset_t own_mask;
    pthread_sigmask(SIG_SETMASK, &connection->jvm_mask, &own_mask);
    if (!has_hung_up(channel)) {
        if (check_request(&call, &err) && attach_to_jvm(&err)) {
            control_call(&call);
            jvm_detach_agent_thread();
        } else {
            call_refuse(&call, &err);
        }
    }
    pthread_sigmask(SIG_SETMASK, &own_mask, NULL);
    call_close(&call);
}

/* False once the connection is of no more use. */
static bool serve_next(const struct connection *connection)
{
    struct message message;
    if (control_socket_receive(connection->channel, -1, &message)) {
        if (message.kind == MESSAGE_CALL && message.file >= 0) {
            serve_call(connection, message.file);
            message.file = -1;
        }
        message_clear(&message);
        return true;
    }
    /* EBADMSG: the JVM had no descriptor left for the call's channel. */
    if (errno != EBADMSG && errno != EAGAIN && errno != ENOMEM)
        return false;
    struct timespec pause = timespec_of(10 * NS_PER_MS);
    nanosleep(&pause, NULL);
    return true;
}

static void *run(void *argument)
{
    struct connection *connection = argument;
    control_socket_send(connection->channel, &(struct message){.kind = MESSAGE_ANSWER});
    while (serve_next(connection))
        continue;
    close(connection->channel);
    free(connection);
    connection_count--;
    return NULL;
}

static bool start_thread(int channel, struct error *err)
{
    struct connection *connection = malloc(sizeof *connection);
    if (!connection)
        return fail(err, "out of memory");
    connection->channel = channel;
    pthread_sigmask(SIG_SETMASK, NULL, &connection->jvm_mask);
    pthread_t thread;
    if (!thread_start(&thread, "wallprof-serve", run, connection, err)) {
        free(connection);
        return false;
    }
    pthread_detach(thread);
    return true;
}

bool connection_keep(struct call *call)
{
    struct error err;
    if (++connection_count > MAX_CONNECTIONS) {
        fail(&err, "%d servers are connected to this JVM, which is the most; stop one first",
             MAX_CONNECTIONS);
    } else if (start_thread(call->client.channel, &err)) {
        call->client.channel = -1;
        return true;
    }
    connection_count--;
    call_refuse(call, &err);
    return false;
}
