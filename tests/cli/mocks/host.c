/* A program that embeds a JVM and runs Console in it: host LIBJVM OPTION...
 * Built with OWN_HANDLER, it then takes SIGQUIT from the JVM, and prints a line on stdout for each. */
#include <dlfcn.h>
#include <jni.h>
#include <signal.h>
#include <unistd.h>

typedef jint create_function(JavaVM **java_vm, void **env, void *arguments);

#ifdef OWN_HANDLER
static void report(int signal)
{
    (void)signal;
    if (write(STDOUT_FILENO, "SIGQUIT\n", 8) != 8)
        _exit(1);
}
#endif

int main(int count, char **words)
{
    JavaVMOption options[8] = {0};
    JavaVMInitArgs arguments = {.version = JNI_VERSION_1_8, .options = options};
    for (int i = 2; i < count && arguments.nOptions < 8; i++)
        options[arguments.nOptions++].optionString = words[i];
    void *library = dlopen(words[1], RTLD_NOW | RTLD_GLOBAL);
    create_function *create = NULL;
    *(void **)&create = library ? dlsym(library, "JNI_CreateJavaVM") : NULL;
    JavaVM *java_vm;
    JNIEnv *env;
    if (!create || create(&java_vm, (void **)&env, &arguments) != JNI_OK)
        return 1;
#ifdef OWN_HANDLER
    signal(SIGQUIT, report);
#endif
    jclass console = (*env)->FindClass(env, "Console");
    jmethodID run = (*env)->GetStaticMethodID(env, console, "main", "([Ljava/lang/String;)V");
    jobject no_words = (*env)->NewObjectArray(env, 0, (*env)->FindClass(env, "java/lang/String"), NULL);
    (*env)->CallStaticVoidMethod(env, console, run, no_words);
    return (*java_vm)->DestroyJavaVM(java_vm);
}
