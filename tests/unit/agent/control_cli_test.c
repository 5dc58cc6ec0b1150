/* Requests that come over the control socket. The test plays the wallprof command. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "agent/control/cli_client.h"
#include "agent/control/control_lock.h"
#include "agent/control/lifecycle.h"
#include "base/clock.h"
#include "input/read.h"
#include "tests/unit/agent/fakes/control_fixture.h"
#include "tests/unit/agent/fakes/fake_clock.h"
#include "tests/unit/agent/fakes/fake_process.h"
#include "tests/unit/support/fixtures.h"

#define SOCKET_PATH "command.socket"
#define START "start filter=^in interval=1ms"
#define KEEP_NS (NS_PER_S * 60 * UNSAVED_KEEP_MINUTES)

enum { RECOVERABLE = REQUEST_OWNS | REQUEST_RECOVERABLE, TIMEOUT_MS = 60000 };

/* options are separated by spaces. */
static void send_request(int socket, enum message_kind kind, uint32_t flags, const char *options)
{
    char list[256];
    size_t length = *options ? (size_t)snprintf(list, sizeof list, "%s ", options) : 0;
    for (size_t i = 0; i < length; i++)
        if (list[i] == ' ')
            list[i] = '\0';
    struct message request = {.kind = kind, .number = flags, .text = list, .length = length};
    ck_assert(control_socket_send(socket, &request));
}

static void send_kind(int socket, enum message_kind kind)
{
    ck_assert(control_socket_send(socket, &(struct message){.kind = kind}));
}

static struct message receive(int socket, enum message_kind kind)
{
    struct message message;
    ck_assert(control_socket_receive(socket, TIMEOUT_MS, &message));
    ck_assert_msg(message.kind == kind, "a message of kind %u came: %.1000s", message.kind,
                  message.text ? message.text : "");
    return message;
}

static void expect_answer(int socket, uint32_t flags, const char *part)
{
    struct message answer = receive(socket, MESSAGE_ANSWER);
    const char *text = answer.text ? answer.text : "";
    assert_contains(text, part);
    ck_assert_uint_eq(answer.number, flags);
    message_clear(&answer);
}

/* Receives a profile that has every tick of so many threads, and returns its length. */
static int64_t expect_profile_ms(int socket, uint64_t threads)
{
    struct error err = {{0}};
    struct message message = receive(socket, MESSAGE_FILE);
    ck_assert(sealed_file_check(message.file));
    struct profile *profile = profile_read_compact(message.file, 32 << 20, &err);
    ck_assert_msg(profile, "%s", err.message);
    message_clear(&message);
    return expect_whole_profile_ms(profile, threads);
}

/* Closes the socket. */
static void expect_hang_up(int socket)
{
    struct message message;
    ck_assert(!control_socket_receive(socket, TIMEOUT_MS, &message));
    ck_assert_int_eq(errno, EPIPE);
    close(socket);
}

static void *attach(void *unused)
{
    char text[] = CONTROL_SOCKET_OPTION SOCKET_PATH;
    Agent_OnAttach(NULL, text, NULL);
    return unused;
}

/* Attaches as the command does, and sends one request. Returns the socket, on which the answer waits. */
static int request(enum message_kind kind, uint32_t flags, const char *options)
{
    int listener = control_socket_listen(SOCKET_PATH);
    ck_assert_int_ge(listener, 0);
    pthread_t attach_thread;
    ck_assert_int_eq(pthread_create(&attach_thread, NULL, attach, NULL), 0);
    ck_assert_int_eq(poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, TIMEOUT_MS), 1);
    int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    struct message greeting = receive(socket, MESSAGE_GREETING);
    ck_assert_uint_eq(greeting.number, CONTROL_PROTOCOL_VERSION);
    message_clear(&greeting);
    send_request(socket, kind, flags, options);
    pthread_join(attach_thread, NULL);
    close(listener);
    unlink(SOCKET_PATH);
    return socket;
}

/* Returns the client's socket. */
static int start_as_client(uint32_t flags)
{
    int client = request(MESSAGE_REQUEST, flags, START);
    expect_answer(client, 0, "recording 2 of 3 threads every 1 ms");
    return client;
}

/* Sends a stop or dump that gets the profile back, and returns the profile's length. */
static int64_t fetch_ms(uint32_t flags, const char *options)
{
    int socket = request(MESSAGE_REQUEST, flags, options);
    int64_t length_ms = expect_profile_ms(socket, 2);
    expect_answer(socket, 0, "");
    expect_hang_up(socket);
    return length_ms;
}

static void expect_only_answer(uint32_t request_flags, const char *options, uint32_t flags, const char *part)
{
    int socket = request(MESSAGE_REQUEST, request_flags, options);
    expect_answer(socket, flags, part);
    expect_hang_up(socket);
}

START_TEST(thread_names_come_as_a_sealed_file)
{
    int socket = request(MESSAGE_NAMES, 0, "");
    struct message message = receive(socket, MESSAGE_FILE);
    char names[64];
    ck_assert(sealed_file_check(message.file));
    ck_assert_int_eq(pread(message.file, names, sizeof names, 0), sizeof FAKE_THREAD_NAMES);
    ck_assert_mem_eq(names, FAKE_THREAD_NAMES, sizeof FAKE_THREAD_NAMES);
    message_clear(&message);
    expect_answer(socket, 0, "");
    expect_hang_up(socket);
    ck_assert(!fake_is_connected());
}
END_TEST

START_TEST(a_bad_request_gets_an_error)
{
    expect_only_answer(0, "start colour=red", ANSWER_FAILED, "colour");
    expect_only_answer(0, "stop", ANSWER_FAILED, "error: no recording is running");
    expect_only_answer(REQUEST_OWNS, START " loop=1s file=%n.pprof", ANSWER_FAILED, "with loop");
    int socket = request(MESSAGE_SAVED, 0, "");
    expect_answer(socket, ANSWER_FAILED, "error: the agent does not know this request");
    expect_hang_up(socket);
}
END_TEST

START_TEST(a_stop_without_a_file_writes_the_file_of_the_start)
{
    expect_only_answer(0, START " file=own.pprof", 0, "recording");
    record_for_ms(10);
    ck_assert_int_ge(fetch_ms(0, "dump"), 10);
    expect_only_answer(REQUEST_DEFAULT_FILE, "stop", 0, "wrote own.pprof");
    ck_assert_int_ge(expect_whole_file_ms("own.pprof", 2), 10);
}
END_TEST

START_TEST(a_recording_without_a_file_waits_to_be_fetched)
{
    expect_only_answer(0, START " duration=100ms", 0, "recording");
    do
        expect_done("status", "name: default");
    while (!strstr(last_reply(), "state: stopped, not written") && usleep(5000) == 0);
    ck_assert_int_eq(fetch_ms(REQUEST_DEFAULT_FILE, "stop"), 100);
    ck_assert_int_eq(count_files(), 2); /* the log and the reply */
}
END_TEST

START_TEST(a_client_gets_a_backup_and_then_the_profile)
{
    int client = start_as_client(RECOVERABLE);
    record_for_ms(10);
    send_kind(client, MESSAGE_BACKUP);
    int64_t backup_ms = expect_profile_ms(client, 2);
    ck_assert_int_ge(backup_ms, 10);
    expect_refused("dump", "belong to a wallprof command");

    record_for_ms(10);
    send_kind(client, MESSAGE_STOP);
    ck_assert_int_ge(expect_profile_ms(client, 2), backup_ms + 10);
    expect_answer(client, 0, "");
    expect_done("status", "kept: for ");
    send_kind(client, MESSAGE_SAVED);
    expect_hang_up(client);
}
END_TEST

START_TEST(a_stop_by_someone_else_sends_the_client_its_profile)
{
    int client = start_as_client(RECOVERABLE);
    record_for_ms(10);
    expect_done("stop,file=other.pprof", "wrote other.pprof");
    ck_assert_int_eq(expect_profile_ms(client, 2), expect_whole_file_ms("other.pprof", 2));
    expect_answer(client, 0, "");
    expect_hang_up(client);
}
END_TEST

START_TEST(the_recording_of_a_killed_client_can_be_fetched)
{
    int client = start_as_client(RECOVERABLE);
    record_for_ms(10);
    close(client);
    expect_done("status", "fetch it with `wallprof stop PID --name record-1`");
    expect_refused("stop", "belonged to a wallprof command");
    ck_assert_int_ge(fetch_ms(REQUEST_DEFAULT_FILE, "stop name=record-1"), 10);
}
END_TEST

START_TEST(a_recording_that_is_not_recoverable_ends_with_its_client)
{
    close(start_as_client(REQUEST_OWNS));
    await_no_agent_threads();
    expect_refused("stop", "error: no recording is running\n");
}
END_TEST

START_TEST(only_the_last_three_unsaved_recordings_are_kept)
{
    for (int i = 0; i < 4; i++)
        close(start_as_client(RECOVERABLE));
    expect_done("status", "name: record-4\n");
    assert_contains(last_reply(), "other recordings: record-2, record-3\n");
    for (int i = 0; i < 3; i++)
        fetch_ms(0, "stop");
}
END_TEST

/* Stops the clocks of this thread alone at time_ns. */
static void set_own_clock(int64_t time_ns)
{
    fake_clock_begin();
    fake_clock_advance(time_ns - monotonic_ns());
}

START_TEST(an_unsaved_recording_expires_after_ten_minutes)
{
    int64_t before_ns = monotonic_ns();
    close(start_as_client(RECOVERABLE));
    expect_done("status", "kept: for ");
    int64_t after_ns = monotonic_ns();
    set_own_clock(before_ns + 600 * NS_PER_S);
    expect_done("status", "kept: for ");
    set_own_clock(after_ns + 600 * NS_PER_S);
    expect_done("status", "state: idle\n");
    fake_clock_end();
}
END_TEST

START_TEST(an_unsaved_recording_expires_without_a_request)
{
    int client = start_as_client(RECOVERABLE);
    send_kind(client, MESSAGE_STOP);
    expect_profile_ms(client, 2);
    expect_answer(client, 0, "");
    /* The agent finds that the client has gone, at a time that is almost ten minutes ago. */
    control_lock();
    close(client);
    set_own_clock(monotonic_ns() - KEEP_NS + 50 * NS_PER_MS);
    lifecycle_poll_clients();
    fake_clock_end();
    ck_assert_ptr_nonnull(recording_registry_first());
    control_unlock();
    await_no_agent_threads(); /* the service thread ends with the last recording */
}
END_TEST

START_TEST(the_exit_sends_a_client_its_profile)
{
    int client = start_as_client(RECOVERABLE);
    record_for_ms(10);
    exit_jvm();
    ck_assert_int_ge(expect_profile_ms(client, 2), 10);
    expect_answer(client, ANSWER_EXITING, "");
}
END_TEST

static int connect_as_server(void)
{
    int connection = request(MESSAGE_STAY, 0, "");
    expect_answer(connection, 0, "");
    return connection;
}

/* Returns the socket of the new request. */
static int request_over(int connection, uint32_t flags, const char *options)
{
    int sockets[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets), 0);
    send_request(sockets[0], MESSAGE_REQUEST, flags, options);
    ck_assert(control_socket_send(connection, &(struct message){.kind = MESSAGE_CALL, .file = sockets[1]}));
    close(sockets[1]);
    return sockets[0];
}

START_TEST(a_server_records_many_times_over_one_connection)
{
    int connection = connect_as_server();
    for (int i = 0; i < 2; i++) {
        int client = request_over(connection, REQUEST_OWNS, START " duration=100ms");
        expect_answer(client, 0, "recording 2 of 3");
        ck_assert_int_eq(expect_profile_ms(client, 2), 100);
        expect_answer(client, 0, "");
        expect_hang_up(client);
    }
    close(connection);
}
END_TEST

START_TEST(a_server_may_only_start_recordings_of_its_own)
{
    const struct {
        uint32_t flags;
        const char *options;
    } refused[] = {
        {0, START " file=a.pprof"},
        {RECOVERABLE, START},
        {REQUEST_OWNS, START " log=a.log"},
        {REQUEST_OWNS, "status"},
    };
    int connection = connect_as_server();
    for (int i = 0; i < COUNT_OF(refused); i++) {
        int socket = request_over(connection, refused[i].flags, refused[i].options);
        expect_answer(socket, ANSWER_FAILED, "may only make recordings of its own");
        expect_hang_up(socket);
    }
    ck_assert_int_eq(count_files(), 1); /* the log */
    close(connection);
}
END_TEST

START_TEST(a_ninth_server_is_refused_until_another_leaves)
{
    int connections[8];
    for (int i = 0; i < COUNT_OF(connections); i++)
        connections[i] = connect_as_server();
    int ninth = request(MESSAGE_STAY, 0, "");
    expect_answer(ninth, ANSWER_FAILED, "8 servers are connected");
    expect_hang_up(ninth);
    for (int i = 0; i < COUNT_OF(connections); i++)
        close(connections[i]);
    await_no_agent_threads();
    close(connect_as_server());
}
END_TEST

static Suite *control_cli_suite(void)
{
    TCase *tests = tcase_create("control socket");
    tcase_add_checked_fixture(tests, control_fixture_open, control_fixture_close);
    tcase_add_test(tests, thread_names_come_as_a_sealed_file);
    tcase_add_test(tests, a_bad_request_gets_an_error);
    tcase_add_test(tests, a_stop_without_a_file_writes_the_file_of_the_start);
    tcase_add_test(tests, a_recording_without_a_file_waits_to_be_fetched);
    tcase_add_test(tests, a_client_gets_a_backup_and_then_the_profile);
    tcase_add_test(tests, a_stop_by_someone_else_sends_the_client_its_profile);
    tcase_add_test(tests, the_recording_of_a_killed_client_can_be_fetched);
    tcase_add_test(tests, a_recording_that_is_not_recoverable_ends_with_its_client);
    tcase_add_test(tests, only_the_last_three_unsaved_recordings_are_kept);
    tcase_add_test(tests, an_unsaved_recording_expires_after_ten_minutes);
    tcase_add_test(tests, an_unsaved_recording_expires_without_a_request);
    tcase_add_test(tests, the_exit_sends_a_client_its_profile);
    tcase_add_test(tests, a_server_records_many_times_over_one_connection);
    tcase_add_test(tests, a_server_may_only_start_recordings_of_its_own);
    tcase_add_test(tests, a_ninth_server_is_refused_until_another_leaves);
    Suite *suite = suite_create("control_cli");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(control_cli_suite);
}
