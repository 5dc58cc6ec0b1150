/* The native methods of java-test/process/JvmtiRequests.java. */
#include <jvmti.h>
#include <stdint.h>
#include <unistd.h>

static struct JNIInvokeInterface_ real_table, counting_table;
static _Atomic jint requests;
static useconds_t delay_us;

static jint JNICALL get_env(JavaVM *vm, void **env, jint version)
{
    if ((version & JVMTI_VERSION_MASK_INTERFACE_TYPE) == JVMTI_VERSION_INTERFACE_JVMTI) {
        requests++;
        usleep(delay_us);
    }
    return real_table.GetEnv(vm, env, version);
}

JNIEXPORT void JNICALL Java_JvmtiRequests_beginCounting(JNIEnv *env, jclass type, jint delay_ms)
{
    (void)type;
    delay_us = 1000 * (useconds_t)delay_ms;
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

static struct jvmtiInterface_1_ real_functions;
static _Atomic jint method_lookups;

static jvmtiError JNICALL get_declaring_class(jvmtiEnv *jvmti, jmethodID method, jclass *holder)
{
    method_lookups++;
    return real_functions.GetMethodDeclaringClass(jvmti, method, holder);
}

static jvmtiError JNICALL get_method_name(jvmtiEnv *jvmti, jmethodID method, char **name, char **signature,
                                          char **generic)
{
    method_lookups++;
    return real_functions.GetMethodName(jvmti, method, name, signature, generic);
}

/* All of HotSpot's JVMTI environments share one table of functions, which is writable. */
JNIEXPORT void JNICALL Java_JvmtiRequests_beginCountingMethodLookups(JNIEnv *env, jclass type)
{
    (void)type;
    JavaVM *vm = NULL;
    jvmtiEnv *jvmti = NULL;
    (*env)->GetJavaVM(env, &vm);
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0);
    struct jvmtiInterface_1_ *functions = (struct jvmtiInterface_1_ *)(uintptr_t)*jvmti;
    real_functions = *functions;
    functions->GetMethodDeclaringClass = get_declaring_class;
    functions->GetMethodName = get_method_name;
}

JNIEXPORT jint JNICALL Java_JvmtiRequests_methodLookups(JNIEnv *env, jclass type)
{
    (void)env, (void)type;
    return method_lookups;
}
