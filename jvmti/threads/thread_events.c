/* A name reaches us in four ways that race: the thread's start, the first scan, the rename hook and the
 * poll. No lock may span a call into the JVM, which can stop a thread there for ever. So each way draws a
 * ticket before it reads the name, and a name counts only if no later ticket has counted yet. */
#include "jvmti/threads/thread_events.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory/uthash_config.h"
#include "base/oom.h"
#include "base/text.h"
#include "jvmti/env/agent_threads.h"
#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/fallback/snapshots.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/os/proc_task.h"
#include "jvmti/threads/native_threads.h"

/* Only jvm_poll and jvm_unsubscribe drop entries, so they may keep a pointer to one after they release the
 * lock. Other threads must pin it. */
struct thread_entry {
    struct jvm_thread thread;
    jthread object;          /* a global reference; NULL in the mark of an end */
    _Atomic uint64_t ticket; /* of the name that counts; ENDED once the thread has ended */
    jstring polled_name;     /* a global reference to the String that the poll last saw, */
    uint64_t polled_ticket;  /* and the ticket that counted then */
    struct thread_entry *next;
    bool in_map;
    unsigned users; /* the poll, and each pin; guarded by the lock */
    UT_hash_handle hh;
};

#define ENDED UINT64_MAX

static _Atomic uint64_t last_ticket;
static _Atomic bool watching; /* written under the lock; read without it only to save work */
static _Atomic bool ends_unheard;
static _Atomic bool has_exit_key;
static pthread_key_t exit_key;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next three */
static struct jvm_listener listener;
static struct thread_entry
    *by_id; /* an ended thread stays until the next poll, so that the scan sees its mark */
static struct thread_entry *fresh; /* those that the poll has yet to take */

static struct thread_entry *polled;

static uint64_t draw_ticket(void)
{
    return ++last_ticket;
}

static uintptr_t id_of(JNIEnv *jni, jthread thread)
{
    return (uintptr_t)(*jni)->GetLongField(jni, thread, jvm_env.thread_address);
}

static struct thread_entry *find_locked(uintptr_t id)
{
    struct thread_entry *entry = NULL;
    HASH_FIND(hh, by_id, &id, sizeof id, entry);
    return entry;
}

static void end_locked(struct thread_entry *entry)
{
    if (watching && entry->ticket != ENDED)
        listener.ended(&entry->thread);
    entry->ticket = ENDED;
}

static void remove_locked(struct thread_entry *entry)
{
    if (!entry->in_map)
        return;
    end_locked(entry);
    HASH_DEL(by_id, entry);
    entry->in_map = false;
}

static bool insert_locked(struct jvm_thread thread, jthread object)
{
    struct thread_entry *entry = calloc(1, sizeof *entry);
    if (entry) {
        entry->thread = thread;
        HASH_ADD(hh, by_id, thread.id, sizeof thread.id, entry);
    }
    if (!entry || !entry->hh.tbl) {
        free(entry);
        oom_note();
        return false;
    }
    entry->object = object;
    entry->ticket = object ? draw_ticket() : ENDED;
    entry->in_map = true;
    entry->users = 1;
    entry->next = fresh;
    fresh = entry;
    return true;
}

static void set_name(JNIEnv *jni, uintptr_t id, uint64_t ticket, jstring string)
{
    const char *bytes = string ? (*jni)->GetStringUTFChars(jni, string, NULL) : NULL;
    if (!bytes) {
        (*jni)->ExceptionClear(jni);
        return; /* the poll tries again */
    }
    char *name = text_from_java(bytes, strlen(bytes));
    (*jni)->ReleaseStringUTFChars(jni, string, bytes);
    pthread_mutex_lock(&lock);
    struct thread_entry *entry = find_locked(id);
    if (watching && name && entry && ticket > entry->ticket) {
        entry->ticket = ticket;
        listener.named(&entry->thread, name);
    }
    pthread_mutex_unlock(&lock);
    free(name);
}

/* A start replaces what is known under the id; the scan's news may be older than that. */
static void add(JNIEnv *jni, jthread object, struct jvm_thread thread, bool starting)
{
    if (!thread.id || (jvm_env.knows_tids && thread.tid <= 0) || is_agent_thread(&thread))
        return;
    jthread global = (*jni)->NewGlobalRef(jni, object);
    if (!global) {
        oom_note();
        return;
    }
    pthread_mutex_lock(&lock);
    struct thread_entry *known = find_locked(thread.id);
    if (known && starting)
        remove_locked(known);
    bool added = watching && (starting || !known) && insert_locked(thread, global);
    pthread_mutex_unlock(&lock);
    if (!added)
        (*jni)->DeleteGlobalRef(jni, global);
    uint64_t ticket = draw_ticket();
    jstring name = (*jni)->GetObjectField(jni, object, jvm_env.thread_name);
    set_name(jni, thread.id, ticket, name);
    (*jni)->DeleteLocalRef(jni, name);
}

/* The JavaThread is gone by now, and another may have its address. */
static void on_thread_exit(void *id)
{
    pid_t tid = (pid_t)syscall(SYS_gettid);
    pthread_mutex_lock(&lock);
    struct thread_entry *entry = find_locked((uintptr_t)id);
    if (entry && entry->thread.tid == tid)
        end_locked(entry);
    pthread_mutex_unlock(&lock);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti;
    uintptr_t id = id_of(jni, thread);
    if (has_exit_key)
        pthread_setspecific(exit_key, (void *)id);
    add(jni, thread, (struct jvm_thread){.id = id, .tid = (pid_t)syscall(SYS_gettid)}, true);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti;
    uintptr_t id = id_of(jni, thread);
    pthread_mutex_lock(&lock);
    struct thread_entry *entry = find_locked(id);
    if (entry)
        end_locked(entry);
    else if (watching)
        insert_locked((struct jvm_thread){.id = id}, NULL);
    pthread_mutex_unlock(&lock);
}

void threads_set_callbacks(jvmtiEventCallbacks *events)
{
    events->ThreadStart = on_thread_start;
    events->ThreadEnd = on_thread_end;
}

void threads_renamed(JNIEnv *jni, jthread thread, jstring name)
{
    if (!watching)
        return;
    uint64_t ticket = draw_ticket();
    set_name(jni, id_of(jni, thread), ticket, name);
}

/* The JVM's oldest threads never report a start, so a scan is needed at launch as at attach. */
static void scan(JNIEnv *jni, jthread thread, void *unused)
{
    (void)unused;
    zgc_heal_lock(jni, thread);
    uintptr_t id = id_of(jni, thread);
    pid_t tid = id && jvm_env.knows_tids ? java_thread_tid(id) : 0;
    if (id_of(jni, thread) == id) /* else it ended, and what we read was freed */
        add(jni, thread, (struct jvm_thread){.id = id, .tid = tid}, false);
}

/* From then on, a thread that starts reports its end as it exits. The ticker sees the ends of the others for
 * itself, and the poll reports those. */
static void stop_hearing_ends_if_dear(void)
{
    if (ends_unheard || !layout.jdk || !layout.jdk->thread_end_is_expensive || !jvm_virtual_in_use())
        return;
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    ends_unheard = true;
    jvmti_disable_event(JVMTI_EVENT_THREAD_END);
}

bool jvm_has_ended(const struct jvm_thread *thread)
{
    return ends_unheard && jvm_is_java_thread(thread->id) &&
           (safe_read_u32(thread->id + layout.thread.terminated) != layout.thread.not_terminated ||
            java_thread_tid(thread->id) != thread->tid);
}

bool jvm_subscribe(const struct jvm_listener *new_listener, bool native, struct error *err)
{
    if (native && !layout.jdk)
        return fail(err, "native is not available in the fallback: %s", jvm_fallback_cause());
    if (native && !proc_task_check_kernel(err))
        return false;
    if (!layout.jdk && !snapshots_start(err))
        return false;
    pthread_mutex_lock(&lock);
    listener = native ? other_threads_begin(new_listener) : *new_listener;
    watching = true;
    pthread_mutex_unlock(&lock);
    if (!native)
        other_threads_end();
    stop_hearing_ends_if_dear();
    /* Ends first, so that no start is heard without its end. */
    if ((!ends_unheard && !jvmti_enable_event(JVMTI_EVENT_THREAD_END, err)) ||
        !jvmti_enable_event(JVMTI_EVENT_THREAD_START, err) ||
        !jni_each_thread(current_jni(), scan, NULL, err))
        return false;
    other_threads_poll();
    return true;
}

static void take_fresh(void)
{
    pthread_mutex_lock(&lock);
    struct thread_entry *taken = fresh;
    fresh = NULL;
    pthread_mutex_unlock(&lock);
    while (taken) {
        struct thread_entry *next = taken->next;
        taken->next = polled;
        polled = taken;
        taken = next;
    }
}

bool threads_are_watched(void)
{
    return watching;
}

struct thread_entry *threads_pin(const struct jvm_thread *thread)
{
    pthread_mutex_lock(&lock);
    struct thread_entry *entry = find_locked(thread->id);
    if (entry && (entry->ticket == ENDED || entry->thread.tid != thread->tid))
        entry = NULL;
    if (entry)
        entry->users++;
    pthread_mutex_unlock(&lock);
    return entry;
}

jthread threads_object(const struct thread_entry *entry)
{
    return entry->object;
}

void threads_unpin(JNIEnv *jni, struct thread_entry *entry)
{
    pthread_mutex_lock(&lock);
    bool is_unused = --entry->users == 0;
    pthread_mutex_unlock(&lock);
    if (!is_unused)
        return;
    (*jni)->DeleteGlobalRef(jni, entry->object);
    (*jni)->DeleteGlobalRef(jni, entry->polled_name);
    free(entry);
}

static void drop(JNIEnv *jni, struct thread_entry **link)
{
    struct thread_entry *entry = *link;
    *link = entry->next;
    pthread_mutex_lock(&lock);
    remove_locked(entry);
    pthread_mutex_unlock(&lock);
    threads_unpin(jni, entry);
}

void jvm_stop_listening(void)
{
    pthread_mutex_lock(&lock);
    watching = false;
    pthread_mutex_unlock(&lock);
    other_threads_end();
    snapshots_quit();
}

void jvm_unsubscribe(void)
{
    jvmti_disable_event(JVMTI_EVENT_THREAD_START);
    jvmti_disable_event(JVMTI_EVENT_THREAD_END);
    jvm_stop_listening();
    snapshots_stop();
    take_fresh();
    JNIEnv *jni = current_jni();
    while (polled)
        drop(jni, &polled);
}

/* Comparing the String's identity is much cheaper than reading it. */
static void check_name(JNIEnv *jni, struct thread_entry *entry)
{
    uint64_t ticket = draw_ticket();
    jstring name = (*jni)->GetObjectField(jni, entry->object, jvm_env.thread_name);
    if (entry->ticket != entry->polled_ticket || !(*jni)->IsSameObject(jni, name, entry->polled_name)) {
        (*jni)->DeleteGlobalRef(jni, entry->polled_name);
        entry->polled_name = (*jni)->NewGlobalRef(jni, name);
        entry->polled_ticket = ticket;
        set_name(jni, entry->thread.id, ticket, name);
    }
    (*jni)->DeleteLocalRef(jni, name);
}

int64_t threads_poll(JNIEnv *jni)
{
    /* A rename is to be seen within 100 ms up to 1,000 threads, and within 1 s at 10,000. */
    const int64_t shortest_ns = 80 * NS_PER_MS;
    const int64_t per_thread_ns = 80 * NS_PER_US;
    static int64_t due_ns;
    int64_t now_ns = monotonic_ns();
    stop_hearing_ends_if_dear();
    if (now_ns < due_ns && polled)
        return due_ns - now_ns;

    other_threads_poll();
    take_fresh();
    int64_t period_ns = 0;
    for (struct thread_entry **link = &polled; *link;) {
        struct thread_entry *entry = *link;
        /* The scan can catch a thread that was already past the point where it would report its end. */
        if (entry->ticket == ENDED || id_of(jni, entry->object) != entry->thread.id) {
            drop(jni, link);
            continue;
        }
        check_name(jni, entry);
        period_ns += per_thread_ns;
        link = &entry->next;
    }
    due_ns = now_ns + (period_ns > shortest_ns ? period_ns : shortest_ns);
    return due_ns - monotonic_ns();
}
