/* The native methods of java-test/support/Natives.java that make threads, and work for them. */
#include <jni.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

struct visit {
    JavaVM *vm;
    JavaVMAttachArgs identity;
    jobject body;
    jmethodID run;
    int times;
};

static void *attach_repeatedly(void *argument)
{
    struct visit *visit = argument;
    JavaVM *vm = visit->vm;
    for (int i = 0; i < visit->times; i++) {
        JNIEnv *env = NULL;
        if ((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &visit->identity) != JNI_OK)
            break; /* the JVM is ending */
        (*env)->CallVoidMethod(env, visit->body, visit->run);
        if ((*env)->ExceptionCheck(env))
            (*env)->FatalError(env, "a visitor's body threw");
        (*vm)->DetachCurrentThread(vm);
    }
    return NULL;
}

JNIEXPORT void JNICALL Java_Natives_visit(JNIEnv *env, jclass natives, jstring name, jobject body, jint times)
{
    (void)natives;
    const char *chars = (*env)->GetStringUTFChars(env, name, NULL);
    struct visit visit = {
        .identity = {.version = JNI_VERSION_1_8, .name = (char *)chars},
        .body = (*env)->NewGlobalRef(env, body),
        .run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, body), "run", "()V"),
        .times = times,
    };
    (*env)->GetJavaVM(env, &visit.vm);

    pthread_t thread;
    if (pthread_create(&thread, NULL, attach_repeatedly, &visit) == 0)
        pthread_join(thread, NULL);
    else
        (*env)->FatalError(env, "cannot start a native thread");
    (*env)->DeleteGlobalRef(env, visit.body);
    (*env)->ReleaseStringUTFChars(env, name, chars);
}

static JavaVM *exiting_vm;

static void attach_at_exit(void)
{
    void *env = NULL;
    (*exiting_vm)->AttachCurrentThread(exiting_vm, &env, NULL);
}

JNIEXPORT void JNICALL Java_Natives_awaitNewTable(JNIEnv *env, jclass natives)
{
    (void)natives;
    (*env)->GetJavaVM(env, &exiting_vm);
    JavaVM table = *exiting_vm;
    while (__atomic_load_n(exiting_vm, __ATOMIC_RELAXED) == table && access("missed", F_OK) != 0)
        usleep(100);
    atexit(attach_at_exit);
}

JNIEXPORT void JNICALL Java_Natives_compute(JNIEnv *env, jclass natives, jint rounds)
{
    (void)env, (void)natives;
    if (rounds < 0)
        usleep((useconds_t)-rounds);
    volatile uint64_t value = 1;
    for (int i = 0; i < rounds; i++)
        value = value * 31 + 7;
}

JNIEXPORT void JNICALL Java_Natives_trimMalloc(JNIEnv *env, jclass natives)
{
    (void)env, (void)natives;
    malloc_trim(0);
}

JNIEXPORT jlong JNICALL Java_Natives_mallocBytes(JNIEnv *env, jclass natives)
{
    (void)env, (void)natives;
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 info = mallinfo2();
#else
    struct mallinfo info = mallinfo();
#endif
    return (jlong)(info.uordblks + info.hblkhd);
}
