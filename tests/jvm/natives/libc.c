/* The native methods of java-test/support/Natives.java that do what a careless signal handler would upset. */
#include <dlfcn.h>
#include <errno.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "agent/sample/signal_slot_internal.h"

JNIEXPORT _Thread_local int thread_local_word;

JNIEXPORT void JNICALL Java_Natives_mallocAndFree(JNIEnv *env, jclass natives, jint rounds)
{
    (void)env, (void)natives;
    for (int i = 0; i < rounds; i++) {
        void *volatile block = malloc(2048 + (size_t)i % 4096); /* too large for the cache that has no lock */
        free(block);
    }
}

JNIEXPORT void JNICALL Java_Natives_loadLibraries(JNIEnv *env, jclass natives, jint count)
{
    (void)natives;
    void *libraries[count];
    for (int i = 0; i < count; i++) {
        char path[32];
        snprintf(path, sizeof path, "./tls-%d.so", i + 1);
        libraries[i] = dlopen(path, RTLD_NOW);
        if (!libraries[i] || !dlsym(libraries[i], "thread_local_word"))
            (*env)->FatalError(env, "cannot load a library");
    }
    for (int i = 0; i < count; i++) {
        if (libraries[i])
            dlclose(libraries[i]);
    }
}

JNIEXPORT jint JNICALL Java_Natives_watchErrno(JNIEnv *env, jclass natives, jint signal)
{
    (void)env, (void)natives;
    volatile int *watched = &errno;
    int changes = 0;
    for (int i = 0; i < 100; i++) {
        *watched = EXDEV;
        raise(signal);
        pthread_sigqueue(pthread_self(), signal, (union sigval){.sival_ptr = (void *)(uintptr_t)COOKIE_MARK});
        for (int spins = 0; spins < 200000 && *watched == EXDEV; spins++)
            continue;
        changes += *watched != EXDEV;
    }
    return changes;
}

JNIEXPORT jint JNICALL Java_Natives_epollWait(JNIEnv *env, jclass natives, jint ms)
{
    (void)env, (void)natives;
    int poller = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event;
    int result = 0;
    do
        result = epoll_wait(poller, &event, 1, ms);
    while (result < 0 && errno == EINTR);
    close(poller);
    return result;
}
