/* A thread's name reaches us in four ways that race with each other: the start event, the first scan, the
 * rename hook and the poll. We cannot order them with a lock, because the JVM can stop a thread forever
 * inside a JNI call. So each takes a sequence number before it reads the name, and a name is reported only if
 * no name with a higher number has been reported. */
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
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/threads/native_threads.h"

/* Only the control functions drop entries, so they may keep a pointer to an entry after they release `lock`.
 * Other threads must pin the entry. */
struct thread_entry {
    struct jvm_thread thread;
    jthread object;            /* a global reference; NULL if the entry only records an end */
    _Atomic uint64_t sequence; /* of the latest reported name; ENDED once the thread has ended */
    jstring polled_name;       /* a global reference to the String that the poll last saw */
    uint64_t polled_sequence;  /* the sequence number at that time */
    struct thread_entry *next; /* in new_entries or polled_entries */
    bool in_map;
    unsigned references; /* one for the poll and one for each pin; guarded by lock */
    UT_hash_handle hh;
};

#define ENDED UINT64_MAX

static _Atomic uint64_t last_sequence;
static _Atomic bool has_listener; /* written under lock; read without it only to save work */
static _Atomic bool end_event_is_off;
static _Atomic bool has_exit_key;
static pthread_key_t exit_key;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next three */
static struct jvm_listener listener;
/* An ended thread stays in this map until the next poll, so that a scan that races with the end does not add
 * it. */
static struct thread_entry *by_id;
static struct thread_entry *new_entries; /* not yet moved to polled_entries */

static struct thread_entry *polled_entries; /* used only by the control functions */

static uint64_t next_sequence(void)
{
    return ++last_sequence;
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
    if (has_listener && entry->sequence != ENDED)
        listener.ended(&entry->thread);
    entry->sequence = ENDED;
}

static void remove_locked(struct thread_entry *entry)
{
    if (!entry->in_map)
        return;
    end_locked(entry);
    HASH_DEL(by_id, entry); // NOLINT(clang-analyzer-core.NullDereference): in_map says that the map has it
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
    entry->sequence = object ? next_sequence() : ENDED;
    entry->in_map = true;
    entry->references = 1;
    entry->next = new_entries;
    new_entries = entry;
    return true;
}

static void set_name(JNIEnv *jni, uintptr_t id, uint64_t sequence, jstring string)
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
    if (has_listener && name && entry && sequence > entry->sequence) {
        entry->sequence = sequence;
        listener.named(&entry->thread, name);
    }
    pthread_mutex_unlock(&lock);
    free(name);
}

/* A start event replaces any entry with the same id, since ids are reused. The scan does not, because what it
 * has read may be older than the entry. */
static void add_thread(JNIEnv *jni, jthread object, struct jvm_thread thread, bool starting)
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
    bool added = false;
    if (has_listener && (starting || !known))
        added = insert_locked(thread, global);
    pthread_mutex_unlock(&lock);
    if (!added)
        (*jni)->DeleteGlobalRef(jni, global);
    uint64_t sequence = next_sequence();
    jstring name = (*jni)->GetObjectField(jni, object, jvm_env.thread_name);
    set_name(jni, thread.id, sequence, name);
    (*jni)->DeleteLocalRef(jni, name);
}

/* The destructor of exit_key. The JavaThread has been freed by now, and a new thread may have its address, so
 * the tid is checked too. */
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
    add_thread(jni, thread, (struct jvm_thread){.id = id, .tid = (pid_t)syscall(SYS_gettid)}, true);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti;
    uintptr_t id = id_of(jni, thread);
    pthread_mutex_lock(&lock);
    struct thread_entry *entry = find_locked(id);
    if (entry)
        end_locked(entry);
    else if (has_listener)
        insert_locked((struct jvm_thread){.id = id}, NULL);
    pthread_mutex_unlock(&lock);
}

void thread_events_set_callbacks(jvmtiEventCallbacks *events)
{
    events->ThreadStart = on_thread_start;
    events->ThreadEnd = on_thread_end;
}

void thread_events_renamed(JNIEnv *jni, jthread thread, jstring name)
{
    if (!has_listener)
        return;
    uint64_t sequence = next_sequence();
    set_name(jni, id_of(jni, thread), sequence, name);
}

/* The JVM's oldest threads never send a start event, so the scan is needed at launch as well as at attach. */
static void scan_thread(JNIEnv *jni, jthread thread, void *unused)
{
    (void)unused;
    zgc_heal_lock(jni, thread);
    uintptr_t id = id_of(jni, thread);
    pid_t tid = id && jvm_env.knows_tids ? java_thread_tid(id) : 0;
    if (id_of(jni, thread) == id) /* otherwise the thread has ended, and we read freed memory */
        add_thread(jni, thread, (struct jvm_thread){.id = id, .tid = tid}, false);
}

/* On some JDKs the ThreadEnd event costs memory for each virtual thread (see jdk_table.h). Once it is off, a
 * thread that starts later reports its own end from a pthread key's destructor. For older threads, the
 * sampler asks jvm_has_ended, and the poll reports the end. */
static void disable_end_event_if_expensive(void)
{
    if (end_event_is_off || !layout.jdk || !layout.jdk->thread_end_is_expensive || !jvm_virtual_in_use())
        return;
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    end_event_is_off = true;
    jvmti_disable_event(JVMTI_EVENT_THREAD_END);
}

bool jvm_has_ended(const struct jvm_thread *thread)
{
    return end_event_is_off && jvm_is_java_thread(thread->id) &&
           (safe_read_u32(thread->id + layout.thread.terminated) != layout.thread.not_terminated ||
            java_thread_tid(thread->id) != thread->tid);
}

bool thread_events_start(const struct jvm_listener *new_listener, bool native, struct error *err)
{
    pthread_mutex_lock(&lock);
    listener = native ? native_threads_begin(new_listener) : *new_listener;
    has_listener = true;
    pthread_mutex_unlock(&lock);
    if (!native)
        native_threads_end();
    disable_end_event_if_expensive();
    /* Enable ends first, so that no start is reported without its end. */
    if (!end_event_is_off && !jvmti_enable_event(JVMTI_EVENT_THREAD_END, err))
        return false;
    if (!jvmti_enable_event(JVMTI_EVENT_THREAD_START, err))
        return false;
    if (!jni_each_thread(current_jni(), scan_thread, NULL, err))
        return false;
    native_threads_poll();
    return true;
}

static void take_new_entries(void)
{
    pthread_mutex_lock(&lock);
    struct thread_entry *taken = new_entries;
    new_entries = NULL;
    pthread_mutex_unlock(&lock);
    while (taken) {
        struct thread_entry *next = taken->next;
        taken->next = polled_entries;
        polled_entries = taken;
        taken = next;
    }
}

bool thread_events_have_listener(void)
{
    return has_listener;
}

struct thread_entry *thread_entry_pin(const struct jvm_thread *thread)
{
    pthread_mutex_lock(&lock);
    struct thread_entry *entry = find_locked(thread->id);
    if (entry && (entry->sequence == ENDED || entry->thread.tid != thread->tid))
        entry = NULL;
    if (entry)
        entry->references++;
    pthread_mutex_unlock(&lock);
    return entry;
}

jthread thread_entry_object(const struct thread_entry *entry)
{
    return entry->object;
}

void thread_entry_unpin(JNIEnv *jni, struct thread_entry *entry)
{
    pthread_mutex_lock(&lock);
    bool is_unused = --entry->references == 0;
    pthread_mutex_unlock(&lock);
    if (!is_unused)
        return;
    (*jni)->DeleteGlobalRef(jni, entry->object);
    (*jni)->DeleteGlobalRef(jni, entry->polled_name);
    free(entry);
}

static void drop_entry(JNIEnv *jni, struct thread_entry **link)
{
    struct thread_entry *entry = *link;
    *link = entry->next;
    pthread_mutex_lock(&lock);
    remove_locked(entry);
    pthread_mutex_unlock(&lock);
    thread_entry_unpin(jni, entry);
}

void thread_events_drop_listener(void)
{
    pthread_mutex_lock(&lock);
    has_listener = false;
    pthread_mutex_unlock(&lock);
    native_threads_end();
}

void thread_events_disable(void)
{
    jvmti_disable_event(JVMTI_EVENT_THREAD_START);
    jvmti_disable_event(JVMTI_EVENT_THREAD_END);
}

void thread_events_free(void)
{
    take_new_entries();
    JNIEnv *jni = current_jni();
    while (polled_entries)
        drop_entry(jni, &polled_entries);
}

/* Reports the thread's name if it may have changed. Comparing the String's identity is much cheaper than
 * reading its text. */
static void check_name(JNIEnv *jni, struct thread_entry *entry)
{
    uint64_t sequence = next_sequence();
    jstring name = (*jni)->GetObjectField(jni, entry->object, jvm_env.thread_name);
    if (entry->sequence != entry->polled_sequence || !(*jni)->IsSameObject(jni, name, entry->polled_name)) {
        (*jni)->DeleteGlobalRef(jni, entry->polled_name);
        entry->polled_name = (*jni)->NewGlobalRef(jni, name);
        entry->polled_sequence = sequence;
        set_name(jni, entry->thread.id, sequence, name);
    }
    (*jni)->DeleteLocalRef(jni, name);
}

int64_t thread_events_poll(JNIEnv *jni)
{
    /* The period grows with the number of threads. A rename is seen within 100 ms at up to 1,000 threads, and
     * within 1 s at 10,000. */
    const int64_t shortest_ns = 80 * NS_PER_MS;
    const int64_t per_thread_ns = 80 * NS_PER_US;
    static int64_t due_ns;
    int64_t now_ns = monotonic_ns();
    disable_end_event_if_expensive();
    if (now_ns < due_ns && polled_entries)
        return due_ns - now_ns;

    native_threads_poll();
    take_new_entries();
    int64_t period_ns = 0;
    for (struct thread_entry **link = &polled_entries; *link;) {
        struct thread_entry *entry = *link;
        /* The scan can add a thread that had already passed the point where it sends its end event. */
        if (entry->sequence == ENDED || id_of(jni, entry->object) != entry->thread.id) {
            drop_entry(jni, link);
            continue;
        }
        check_name(jni, entry);
        period_ns += per_thread_ns;
        link = &entry->next;
    }
    due_ns = now_ns + (period_ns > shortest_ns ? period_ns : shortest_ns);
    return due_ns - monotonic_ns();
}
