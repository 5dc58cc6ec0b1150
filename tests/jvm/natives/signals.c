/* The native methods of java-test/support/Natives.java that act as another user of signals. */
#include <dlfcn.h>
#include <errno.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

static atomic_int raised_and_handled;

static void count_if_raised(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    if (info->si_code == SI_TKILL)
        raised_and_handled++;
    errno = EDOM; /* as a careless handler does */
}

JNIEXPORT void JNICALL Java_Natives_handleSignal(JNIEnv *env, jclass natives, jint signal)
{
    (void)natives;
    struct sigaction action = {.sa_sigaction = count_if_raised, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (sigaction(signal, &action, NULL) != 0)
        (*env)->FatalError(env, "cannot handle the signal");
}

JNIEXPORT void JNICALL Java_Natives_handleSignalWithAllBlocked(JNIEnv *env, jclass natives, jint signal)
{
    (void)env, (void)natives;
    struct sigaction action = {.sa_sigaction = count_if_raised, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    sigaction(signal, &action, NULL);
}

JNIEXPORT jint JNICALL Java_Natives_raiseSignal(JNIEnv *env, jclass natives, jint signal, jint times)
{
    (void)env, (void)natives;
    raised_and_handled = 0;
    for (int i = 0; i < times; i++)
        raise(signal);
    return raised_and_handled;
}

JNIEXPORT void JNICALL Java_Natives_blockSignal(JNIEnv *env, jclass natives, jint signal)
{
    (void)env, (void)natives;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static int (*handler_of_jvm)(int signal, siginfo_t *info, void *context, int crashes_if_unknown);

static void pass_to_jvm(int signal, siginfo_t *info, void *context)
{
    handler_of_jvm(signal, info, context, 1);
}

JNIEXPORT void JNICALL Java_Natives_replaceFaultHandler(JNIEnv *env, jclass natives)
{
    (void)natives;
    *(void **)&handler_of_jvm = dlsym(RTLD_DEFAULT, "JVM_handle_linux_signal");
    struct sigaction action = {.sa_sigaction = pass_to_jvm, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (!handler_of_jvm || sigaction(SIGSEGV, &action, NULL) != 0)
        (*env)->FatalError(env, "cannot handle SIGSEGV");
}

static struct sigaction earlier_fault_action;

static void pass_to_earlier(int signal, siginfo_t *info, void *context)
{
    earlier_fault_action.sa_sigaction(signal, info, context);
}

JNIEXPORT void JNICALL Java_Natives_chainFaultHandler(JNIEnv *env, jclass natives)
{
    (void)natives;
    struct sigaction action = {.sa_sigaction = pass_to_earlier, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (sigaction(SIGSEGV, &action, &earlier_fault_action) != 0)
        (*env)->FatalError(env, "cannot handle SIGSEGV");
}

JNIEXPORT jboolean JNICALL Java_Natives_faultHandlerIsInFront(JNIEnv *env, jclass natives)
{
    (void)env, (void)natives;
    struct sigaction action;
    sigaction(SIGSEGV, NULL, &action);
    return action.sa_sigaction == pass_to_jvm || action.sa_sigaction == pass_to_earlier;
}
