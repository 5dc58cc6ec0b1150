/* The native methods of java-test/threads/Peers.java: a library that has sockets of its own. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <jni.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

JNIEXPORT jint JNICALL Java_Peers_connectInLibrary(JNIEnv *env, jclass peers, jint port)
{
    (void)env, (void)peers;
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? fd : -1;
}

JNIEXPORT void JNICALL Java_Peers_readInLibrary(JNIEnv *env, jclass peers, jint fd, jboolean polls)
{
    (void)env, (void)peers;
    char byte = 0;
    /* A change of user interrupts every thread. */
    if (polls)
        TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1));
    else
        TEMP_FAILURE_RETRY(recv(fd, &byte, 1, 0));
}

JNIEXPORT jint JNICALL Java_Peers_openInLibrary(JNIEnv *env, jclass peers)
{
    (void)env, (void)peers;
    return open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
}

JNIEXPORT void JNICALL Java_Peers_replace(JNIEnv *env, jclass peers, jint fd, jint other)
{
    (void)env, (void)peers;
    dup2(other, fd);
}

/* The files in /proc of a process that is not dumpable belong to root, so root must also change its user. */
JNIEXPORT jboolean JNICALL Java_Peers_setDumpable(JNIEnv *env, jclass peers, jboolean dumpable)
{
    enum { NOBODY = 65534 };
    (void)env, (void)peers;
    if (getuid() == 0 && seteuid(dumpable ? 0 : NOBODY) != 0)
        return JNI_FALSE;
    return prctl(PR_SET_DUMPABLE, dumpable) == 0;
}
