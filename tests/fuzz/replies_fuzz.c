/* What the command hears from a JVM: HotSpot's reply to an attach, and the agent's messages. */
#include <string.h>
#include <unistd.h>

#include "cli/attach/hotspot_attach.h"
#include "cli/attach/session.h"
#include "tests/fuzz/fuzz.h"

static void hear_from_hotspot(const uint8_t *data, size_t size)
{
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "there is a pair of sockets");
    require(write(ends[1], data, size) == (ssize_t)size, "the reply is sent");
    close(ends[1]);
    struct error err = {0};
    attach_read_failure(ends[0], &(struct process){.pid = 1}, &(bool){false}, &err);
    require(*err.message && !has_control_character(err.message, false), "the reason is fit to print");
    close(ends[0]);
}

/* With an odd size, a packet that calls itself a file brings one. */
static void send_packet(int channel, const uint8_t *data, size_t size)
{
    uint32_t head[2] = {0};
    memcpy(head, data, size < sizeof head ? 0 : sizeof head);
    if (head[0] == MESSAGE_FILE && size % 2) {
        int file = sealed_file_new();
        require(head[1] % 2 || sealed_file_seal(file), "it can be sealed");
        require(control_socket_send(channel, &(struct message){head[0], head[1], .file = file}),
                "it is sent");
        close(file);
    } else {
        require(send(channel, data, size, 0) == (ssize_t)size, "it is sent");
    }
}

/* The byte 0xfe parts the packets. */
static void hear_from_agent(const uint8_t *data, size_t size)
{
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0, "there is a pair of sockets");
    struct session session;
    session_init(&session);
    session.channel = ends[0];
    for (size_t at = 0; at < size && session.channel >= 0;) {
        const uint8_t *end = memchr(data + at, 0xfe, size - at);
        size_t length = end ? (size_t)(end - data) - at : size - at;
        send_packet(ends[1], data + at, length);
        at += length + 1;
        if (session_receive(&session) == SESSION_EVENT_ANSWER)
            require(is_strict_utf8(session.answer) && !has_control_character(session.answer, true),
                    "an answer is fit to print");
        require(session.file < 0 || sealed_file_check(session.file), "only a sealed file is kept");
    }
    session_close(&session);
    close(ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hear_from_hotspot(data, size);
    hear_from_agent(data, size);
    return 0;
}
