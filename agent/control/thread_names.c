#include "agent/control/thread_names.h"

#include <unistd.h>

#include "jvmti/jvm.h"

static bool fill_and_send(void *java_vm, FILE *names, int socket, struct error *err)
{
    if (!jvm_print_thread_names(java_vm, names, err))
        return false;
    struct message message = {.kind = MESSAGE_FILE, .file = fileno(names)};
    if (fflush(names) != 0 || !sealed_file_seal(message.file) || !control_socket_send(socket, &message))
        return fail_errno(err, "cannot send the names");
    return true;
}

bool thread_names_send(struct control_request *request, void *java_vm)
{
    struct error err;
    int file = sealed_file_new();
    FILE *names = file < 0 ? NULL : fdopen(file, "w");
    if (!names) {
        fail_errno(&err, "cannot make a file for the names");
        if (file >= 0)
            close(file);
        return request_refuse(request, &err);
    }
    bool sent = fill_and_send(java_vm, names, request->socket, &err);
    fclose(names);
    reply_send(&request->reply, sent ? NULL : &err);
    return sent;
}
