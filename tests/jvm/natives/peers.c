/* The native methods of java-test/threads/Peers.java: a library that has sockets of its own. */
#include <arpa/inet.h>
#include <jni.h>
#include <poll.h>
#include <unistd.h>

JNIEXPORT void JNICALL Java_Peers_readInLibrary(JNIEnv *env, jclass peers, jint port, jboolean polls)
{
    (void)env, (void)peers;
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char byte = 0;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0) {
        if (polls)
            poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
        else
            recv(fd, &byte, 1, 0);
    }
    close(fd);
}
