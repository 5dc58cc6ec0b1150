/* The native methods of java-test/process/JvmtiRequests.java. */
#include <jvmti.h>

static struct JNIInvokeInterface_ real_table, counting_table;
static _Atomic jint requests;

static jint JNICALL get_env(JavaVM *vm, void **env, jint version)
{
    if ((version & JVMTI_VERSION_MASK_INTERFACE_TYPE) == JVMTI_VERSION_INTERFACE_JVMTI)
        requests++;
    return real_table.GetEnv(vm, env, version);
}

JNIEXPORT void JNICALL Java_JvmtiRequests_beginCounting(JNIEnv *env, jclass type)
{
    (void)type;
    JavaVM *vm = NULL;
    (*env)->GetJavaVM(env, &vm);
    real_table = counting_table = **vm;
    counting_table.GetEnv = get_env;
    *vm = &counting_table;
}

JNIEXPORT jint JNICALL Java_JvmtiRequests_count(JNIEnv *env, jclass type)
{
    (void)env, (void)type;
    return requests;
}
