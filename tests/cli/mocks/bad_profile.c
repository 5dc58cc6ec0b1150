/* An agent that answers each request with something other than a profile. $BAD_PROFILE is the path of a file
 * that says what: "sparse", "large", "unsealed", or else the bytes to send. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/control_socket.h"

#define EXPORTED __attribute__((visibility("default")))

typedef int entry_point(void *java_vm, char *text, void *reserved);
EXPORTED entry_point Agent_OnLoad;
EXPORTED entry_point Agent_OnAttach;

static int make_file(void)
{
    char kind[32] = "";
    const char *path = getenv("BAD_PROFILE");
    FILE *in = path ? fopen(path, "re") : NULL;
    if (!in || !fgets(kind, sizeof kind, in))
        abort();
    fclose(in);
    int file = sealed_file_new();
    dprintf(file, "%*s", strcmp(kind, "large") == 0 ? 8 << 20 : 0, kind);
    if (strcmp(kind, "sparse") == 0 && ftruncate(file, 1 << 30) != 0)
        abort();
    if (strcmp(kind, "unsealed") != 0)
        sealed_file_seal(file);
    return file;
}

int Agent_OnLoad(void *java_vm, char *text, void *reserved)
{
    (void)java_vm, (void)text, (void)reserved;
    return 0;
}

int Agent_OnAttach(void *java_vm, char *text, void *reserved)
{
    (void)java_vm, (void)reserved;
    int channel = control_socket_connect(text + strlen(CONTROL_SOCKET_OPTION));
    control_socket_send(channel,
                        &(struct message){.kind = MESSAGE_GREETING, .number = CONTROL_PROTOCOL_VERSION});
    struct message request;
    control_socket_receive(channel, -1, &request);
    if (request.number & REQUEST_OWNS)
        control_socket_send(channel, &(struct message){.kind = MESSAGE_ANSWER});
    message_clear(&request);
    int file = make_file();
    control_socket_send(channel, &(struct message){.kind = MESSAGE_FILE, .file = file});
    control_socket_send(channel, &(struct message){.kind = MESSAGE_ANSWER});
    close(file);
    close(channel);
    return 0;
}
