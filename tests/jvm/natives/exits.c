/* The native methods of java-test/support/Natives.java that end a process behind the JVM's back. */
#include <jni.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

JNIEXPORT void JNICALL Java_Natives_exit(JNIEnv *env, jclass natives, jint code)
{
    (void)env, (void)natives;
    exit(code);
}

JNIEXPORT jint JNICALL Java_Natives_forkAndExit(JNIEnv *env, jclass natives, jint code)
{
    (void)env, (void)natives;
    pid_t child = fork();
    if (child == 0)
        exit(code);
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
