/* The native methods of java-test/support/Natives.java that act as an instrumenting agent. */
#include <jvmti.h>

static void require(JNIEnv *env, int error, const char *failure)
{
    if (error != 0 && error != JVMTI_ERROR_WRONG_PHASE) /* a daemon thread runs on while the JVM exits */
        (*env)->FatalError(env, failure);
}

static jvmtiEnv *instrumenter(JNIEnv *env)
{
    static _Thread_local jvmtiEnv *jvmti;
    if (!jvmti) {
        JavaVM *vm = NULL;
        (*env)->GetJavaVM(env, &vm);
        require(env, (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2), "GetEnv failed");
        jvmtiCapabilities wanted = {.can_redefine_classes = 1, .can_retransform_classes = 1};
        require(env, (int)(*jvmti)->AddCapabilities(jvmti, &wanted), "AddCapabilities failed");
    }
    return jvmti;
}

JNIEXPORT void JNICALL Java_Natives_retransform(JNIEnv *env, jclass natives, jclass loaded)
{
    (void)natives;
    jvmtiEnv *jvmti = instrumenter(env);
    require(env, (int)(*jvmti)->RetransformClasses(jvmti, 1, &loaded), "RetransformClasses failed");
}

JNIEXPORT void JNICALL Java_Natives_redefine(JNIEnv *env, jclass natives, jclass loaded, jbyteArray file)
{
    (void)natives;
    jvmtiEnv *jvmti = instrumenter(env);
    jbyte *bytes = (*env)->GetByteArrayElements(env, file, NULL);
    jvmtiClassDefinition definition = {
        .klass = loaded,
        .class_byte_count = (*env)->GetArrayLength(env, file),
        .class_bytes = (const unsigned char *)bytes,
    };
    require(env, (int)(*jvmti)->RedefineClasses(jvmti, 1, &definition), "RedefineClasses failed");
    (*env)->ReleaseByteArrayElements(env, file, bytes, JNI_ABORT);
}
