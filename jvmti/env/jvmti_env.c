/* Connects to the JVM, and follows its life. */
#include "jvmti/env/jvmti_env.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <unistd.h>

#include "jvmti/attach_gate.h"
#include "jvmti/fallback/gc_pauses.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/jvm.h"
#include "jvmti/os/safe_read.h"
#include "jvmti/threads/thread_events.h"

struct jvm_env jvm_env;

static struct jvm_callbacks life;
static _Atomic bool dead; /* from VMDeath on */

JNIEnv *current_jni(void)
{
    void *jni = NULL;
    /* The exit waits only briefly for our threads, and a JVM that is destroyed gives none. A late thread then
     * stands still for good, as any daemon does at its next call. */
    while ((*jvm_env.vm)->GetEnv(jvm_env.vm, &jni, JNI_VERSION_1_6) != JNI_OK && dead)
        pause();
    return jni;
}

bool jvmti_check(jvmtiError code, const char *what, struct error *err)
{
    return code == JVMTI_ERROR_NONE || fail(err, "the JVM refused to %s (JVMTI error %d)", what, (int)code);
}

bool jvmti_enable_event(jvmtiEvent event, struct error *err)
{
    return jvmti_check((*jvm_env.jvmti)->SetEventNotificationMode(jvm_env.jvmti, JVMTI_ENABLE, event, NULL),
                       "send events", err);
}

void jvmti_disable_event(jvmtiEvent event)
{
    (*jvm_env.jvmti)->SetEventNotificationMode(jvm_env.jvmti, JVMTI_DISABLE, event, NULL);
}

void jvmti_deallocate(void *memory)
{
    (*jvm_env.jvmti)->Deallocate(jvm_env.jvmti, memory);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti, (void)jni, (void)thread;
    jvm_env.starting = true;
    life.started();
    jvm_env.starting = false;
}

void hotspot_exiting(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, life.exiting);
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
    (void)jvmti, (void)jni;
    dead = true;
    hotspot_exiting();
}

/* A launcher may have loaded libjvm with RTLD_LOCAL, where RTLD_DEFAULT does not look. The JavaVM lies in it.
 */
bool hotspot_open_libjvm(void)
{
    Dl_info library;
    if (!jvm_env.libjvm && dladdr(jvm_env.vm, &library))
        jvm_env.libjvm = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return jvm_env.libjvm && vm_structs_open(jvm_env.libjvm);
}

/* A preloaded libjsig has a sigaction that would put our handler behind the JVM's, into a single slot that
 * the next library takes. */
static sigaction_function *sigaction_of_libc(void)
{
    sigaction_function *function = NULL;
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    *(void **)&function = libc ? dlsym(libc, "sigaction") : NULL;
    return function ? function : sigaction;
}

/* -Xcheck:jni complains, on the application's stdout, of a changed SIGSEGV handler. */
void hotspot_prepare_to_peek(void)
{
    safe_read_prepare(sigaction_of_libc(), vm_flag_state("CheckJNICalls") == FLAG_ON);
}

static bool get_jvmti(struct error *err)
{
    return (*jvm_env.vm)->GetEnv(jvm_env.vm, (void **)&jvm_env.jvmti, JVMTI_VERSION_1_2) == JNI_OK ||
           fail(err, "this JVM has no JVMTI");
}

static bool may_have_virtual_threads(JNIEnv *jni)
{
    const jint jni_version_19 = 0x00130000;
    return (*jni)->GetVersion(jni) >= jni_version_19 && vm_flag_state("VMContinuations") != FLAG_OFF;
}

static bool get_jvmti_safely(struct error *err)
{
    void *jni = NULL;
    bool is_running = (*jvm_env.vm)->GetEnv(jvm_env.vm, &jni, JNI_VERSION_1_6) == JNI_OK;
    if (!is_running || !hotspot_open_libjvm() || !may_have_virtual_threads(jni))
        return get_jvmti(err);
    hotspot_prepare_to_peek();
    bool got = attach_gate_close(jvm_env.vm, jni, err) && get_jvmti(err);
    attach_gate_open(jvm_env.vm);
    return got;
}

/* An agent that was given at launch is connected before an attach can use it. */
static bool has_started(struct error *err)
{
    jvmtiPhase phase = JVMTI_PHASE_LIVE;
    (*jvm_env.jvmti)->GetPhase(jvm_env.jvmti, &phase);
    return (phase != JVMTI_PHASE_PRIMORDIAL && phase != JVMTI_PHASE_START) ||
           fail(err, "the JVM is still starting; try again");
}

static bool connect_locked(void *java_vm, const struct jvm_callbacks *callbacks, struct error *err)
{
    static bool connected;
    if (connected)
        return has_started(err);
    jvm_env.vm = java_vm;
    life = *callbacks;
    if (!jvm_env.jvmti && !get_jvmti_safely(err))
        return false;
    jvmtiEventCallbacks events = {.VMInit = on_vm_init, .VMDeath = on_vm_death};
    threads_set_callbacks(&events);
    gc_pauses_set_callbacks(&events);
    connected = jvmti_check((*jvm_env.jvmti)->SetEventCallbacks(jvm_env.jvmti, &events, sizeof events),
                            "take callbacks", err) &&
                jvmti_enable_event(JVMTI_EVENT_VM_INIT, err) && jvmti_enable_event(JVMTI_EVENT_VM_DEATH, err);
    return connected;
}

/* The JVM's attach thread serves one request at a time, but any thread can load an agent through JMX. */
bool jvm_connect(void *java_vm, const struct jvm_callbacks *callbacks, struct error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool connected = connect_locked(java_vm, callbacks, err);
    pthread_mutex_unlock(&lock);
    return connected;
}
