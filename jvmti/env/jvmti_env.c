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

struct hotspot hotspot;

static struct jvm_callbacks life;
static _Atomic bool dead; /* from VMDeath on */

JNIEnv *hotspot_jni(void)
{
    void *jni = NULL;
    /* The exit waits only briefly for our threads, and a JVM that is destroyed gives none. A late thread then
     * stands still for good, as any daemon does at its next call. */
    while ((*hotspot.vm)->GetEnv(hotspot.vm, &jni, JNI_VERSION_1_6) != JNI_OK && dead)
        pause();
    return jni;
}

bool hotspot_check(jvmtiError code, const char *what, struct error *err)
{
    return code == JVMTI_ERROR_NONE || fail(err, "the JVM refused to %s (JVMTI error %d)", what, (int)code);
}

bool hotspot_enable(jvmtiEvent event, struct error *err)
{
    return hotspot_check((*hotspot.jvmti)->SetEventNotificationMode(hotspot.jvmti, JVMTI_ENABLE, event, NULL),
                         "send events", err);
}

void hotspot_disable(jvmtiEvent event)
{
    (*hotspot.jvmti)->SetEventNotificationMode(hotspot.jvmti, JVMTI_DISABLE, event, NULL);
}

void hotspot_release(void *memory)
{
    (*hotspot.jvmti)->Deallocate(hotspot.jvmti, memory);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti, (void)jni, (void)thread;
    hotspot.starting = true;
    life.started();
    hotspot.starting = false;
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
    if (!hotspot.libjvm && dladdr(hotspot.vm, &library))
        hotspot.libjvm = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return hotspot.libjvm && vm_structs_open(hotspot.libjvm);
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
    return (*hotspot.vm)->GetEnv(hotspot.vm, (void **)&hotspot.jvmti, JVMTI_VERSION_1_2) == JNI_OK ||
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
    bool is_running = (*hotspot.vm)->GetEnv(hotspot.vm, &jni, JNI_VERSION_1_6) == JNI_OK;
    if (!is_running || !hotspot_open_libjvm() || !may_have_virtual_threads(jni))
        return get_jvmti(err);
    hotspot_prepare_to_peek();
    bool got = attach_gate_close(hotspot.vm, jni, err) && get_jvmti(err);
    attach_gate_open(hotspot.vm);
    return got;
}

/* An agent that was given at launch is connected before an attach can use it. */
static bool has_started(struct error *err)
{
    jvmtiPhase phase = JVMTI_PHASE_LIVE;
    (*hotspot.jvmti)->GetPhase(hotspot.jvmti, &phase);
    return (phase != JVMTI_PHASE_PRIMORDIAL && phase != JVMTI_PHASE_START) ||
           fail(err, "the JVM is still starting; try again");
}

static bool connect_locked(void *java_vm, const struct jvm_callbacks *callbacks, struct error *err)
{
    static bool connected;
    if (connected)
        return has_started(err);
    hotspot.vm = java_vm;
    life = *callbacks;
    if (!hotspot.jvmti && !get_jvmti_safely(err))
        return false;
    jvmtiEventCallbacks events = {.VMInit = on_vm_init, .VMDeath = on_vm_death};
    threads_set_callbacks(&events);
    gc_pauses_set_callbacks(&events);
    connected = hotspot_check((*hotspot.jvmti)->SetEventCallbacks(hotspot.jvmti, &events, sizeof events),
                              "take callbacks", err) &&
                hotspot_enable(JVMTI_EVENT_VM_INIT, err) && hotspot_enable(JVMTI_EVENT_VM_DEATH, err);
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
