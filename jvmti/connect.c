/* Gets the JVMTI environment, and registers the callbacks for its events. */
#include "jvmti/connect.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <pthread.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/attach_gate.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/jvm.h"
#include "jvmti/pauses/gc_pauses.h"
#include "jvmti/threads/thread_events.h"

static struct jvm_callbacks agent_callbacks;

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti, (void)jni, (void)thread;
    jvm_env.starting = true;
    agent_callbacks.started();
    jvm_env.starting = false;
}

void connect_report_exit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, agent_callbacks.exiting);
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
    (void)jvmti, (void)jni;
    jvm_env.is_dead = true;
    connect_report_exit();
}

/* A launcher may have loaded libjvm with RTLD_LOCAL, where RTLD_DEFAULT does not look. So we find the library
 * by the address of the JavaVM, which is one of its variables. */
bool connect_open_libjvm(void)
{
    Dl_info library;
    if (!jvm_env.libjvm && dladdr(jvm_env.vm, &library))
        jvm_env.libjvm = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return jvm_env.libjvm && vm_structs_open(jvm_env.libjvm);
}

/* Bypasses a preloaded libjsig. Its sigaction would chain our handler behind the JVM's, in a single slot that
 * the next library overwrites. */
static sigaction_function *sigaction_of_libc(void)
{
    sigaction_function *function = NULL;
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    *(void **)&function = libc ? dlsym(libc, "sigaction") : NULL;
    return function ? function : sigaction;
}

/* -Xcheck:jni would complain of a changed SIGSEGV handler, on the application's stdout, so safe_read is told
 * of that flag. */
void connect_prepare_safe_read(void)
{
    safe_read_init(sigaction_of_libc(), vm_flag_state("CheckJNICalls") == FLAG_ON);
}

static bool get_jvmti(struct error *err)
{
    if ((*jvm_env.vm)->GetEnv(jvm_env.vm, (void **)&jvm_env.jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return fail(err, "this JVM has no JVMTI");
    return true;
}

static bool may_have_virtual_threads(JNIEnv *jni)
{
    const jint jni_version_19 = 0x00130000;
    return (*jni)->GetVersion(jni) >= jni_version_19 && vm_flag_state("VMContinuations") != FLAG_OFF;
}

/* A running JVM with virtual threads can crash when it is first asked for JVMTI: see attach_gate.h. */
static bool get_jvmti_safely(struct error *err)
{
    void *jni = NULL;
    bool is_running = (*jvm_env.vm)->GetEnv(jvm_env.vm, &jni, JNI_VERSION_1_6) == JNI_OK;
    if (!is_running || !connect_open_libjvm() || !may_have_virtual_threads(jni))
        return get_jvmti(err);
    connect_prepare_safe_read();
    bool got = attach_gate_close(jvm_env.vm, jni, err);
    if (got)
        got = get_jvmti(err);
    attach_gate_open(jvm_env.vm);
    return got;
}

/* An agent that was loaded at launch is connected before the JVM has started, which is too early for an
 * attach. */
static bool has_started(struct error *err)
{
    jvmtiPhase phase = JVMTI_PHASE_LIVE;
    (*jvm_env.jvmti)->GetPhase(jvm_env.jvmti, &phase);
    if (phase == JVMTI_PHASE_PRIMORDIAL || phase == JVMTI_PHASE_START)
        return fail(err, "the JVM is still starting; try again");
    return true;
}

static bool register_events(struct error *err)
{
    jvmtiEventCallbacks events = {.VMInit = on_vm_init, .VMDeath = on_vm_death};
    thread_events_set_callbacks(&events);
    gc_pauses_set_callbacks(&events);
    jvmtiError code = (*jvm_env.jvmti)->SetEventCallbacks(jvm_env.jvmti, &events, sizeof events);
    if (!jvmti_check(code, "take callbacks", err))
        return false;
    if (!jvmti_enable_event(JVMTI_EVENT_VM_INIT, err))
        return false;
    return jvmti_enable_event(JVMTI_EVENT_VM_DEATH, err);
}

static bool connect_locked(void *java_vm, const struct jvm_callbacks *callbacks, struct error *err)
{
    static bool connected;
    if (connected)
        return has_started(err);
    jvm_env.vm = java_vm;
    agent_callbacks = *callbacks;
    if (!jvm_env.jvmti && !get_jvmti_safely(err))
        return false;
    connected = register_events(err);
    return connected;
}

/* Takes a lock because, although the JVM's attach thread serves one request at a time, any thread can load an
 * agent through JMX. */
bool jvm_connect(void *java_vm, const struct jvm_callbacks *callbacks, struct error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool connected = connect_locked(java_vm, callbacks, err);
    pthread_mutex_unlock(&lock);
    return connected;
}
