/* An agent from the future: it greets with another version of the channel. */
#include <string.h>
#include <unistd.h>

#include "base/control_socket.h"

#define EXPORTED __attribute__((visibility("default")))

typedef int entry_point(void *java_vm, char *text, void *reserved);
EXPORTED entry_point Agent_OnLoad;
EXPORTED entry_point Agent_OnAttach;

int Agent_OnLoad(void *java_vm, char *text, void *reserved)
{
    (void)java_vm, (void)text, (void)reserved;
    return 0;
}

int Agent_OnAttach(void *java_vm, char *text, void *reserved)
{
    (void)java_vm, (void)reserved;
    static char version[] = "99.0\033[2J";
    int channel = control_socket_connect(text + strlen(CONTROL_SOCKET_OPTION));
    control_socket_send(channel, &(struct message){MESSAGE_GREETING, CONTROL_PROTOCOL_VERSION + 1, version,
                                                   strlen(version), -1});
    close(channel);
    return 0;
}
