/* The native methods of LoaderLock.java and RacingLoads.java, in java-test/process/. */
#include <dlfcn.h>
#include <fcntl.h>
#include <jni.h>
#include <link.h>
#include <unistd.h>

static int wait_while_file_exists(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    close(open("held", O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    while (access("held", F_OK) == 0)
        usleep(10000);
    return 1;
}

JNIEXPORT void JNICALL Java_LoaderLock_holdWhileFileExists(JNIEnv *env, jclass type)
{
    (void)env, (void)type;
    dl_iterate_phdr(wait_while_file_exists, NULL);
}

/* The JVM ends soon, so the strings are not released. */
JNIEXPORT void JNICALL Java_RacingLoads_attach(JNIEnv *env, jclass type, jstring library, jstring options)
{
    (void)type;
    JavaVM *vm = NULL;
    (*env)->GetJavaVM(env, &vm);
    jint (*on_attach)(JavaVM *, const char *, void *) = NULL;
    void *agent = dlopen((*env)->GetStringUTFChars(env, library, NULL), RTLD_NOW);
    *(void **)&on_attach = agent ? dlsym(agent, "Agent_OnAttach") : NULL;
    if (!on_attach || on_attach(vm, (*env)->GetStringUTFChars(env, options, NULL), NULL) != 0)
        (*env)->FatalError(env, "the agent did not load");
}
