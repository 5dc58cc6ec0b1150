/* The native methods of LoaderLock.java and RacingLoads.java, in java-test/process/. */
#include <dlfcn.h>
#include <fcntl.h>
#include <jvmti.h>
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

static struct JNIInvokeInterface_ real_table, slow_table;
static _Atomic jint requests;

static jint JNICALL get_env_slowly(JavaVM *vm, void **env, jint version)
{
    if ((version & JVMTI_VERSION_MASK_INTERFACE_TYPE) == JVMTI_VERSION_INTERFACE_JVMTI) {
        requests++;
        usleep(200000);
    }
    return real_table.GetEnv(vm, env, version);
}

JNIEXPORT void JNICALL Java_RacingLoads_slowDownRequests(JNIEnv *env, jclass type)
{
    (void)type;
    JavaVM *vm = NULL;
    (*env)->GetJavaVM(env, &vm);
    real_table = slow_table = **vm;
    slow_table.GetEnv = get_env_slowly;
    *vm = &slow_table;
}

JNIEXPORT jint JNICALL Java_RacingLoads_requests(JNIEnv *env, jclass type)
{
    (void)env, (void)type;
    return requests;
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
