#include "agent/engine/registry.h"

#include <pthread.h>

#include "agent/sample/sampler_lock.h"
#include "agent/sample/signal_slot.h"
#include "base/clock.h"
#include "base/log.h"

/* An engine whose last subscription has ended is stopped at once, and is freed before another is started. */
static struct engine_entry {
    struct engine *engine; /* NULL in a free entry */
    int subscriptions;
} entries[MAX_FILTERS];

/* The thread events read each entry's engine under this mutex, so it must be held to change one. */
static pthread_mutex_t entries_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool is_listening;
static bool is_listening_to_native; /* threads that are not Java's */

/* name is NULL when the thread ends. */
static void on_thread_named(const struct jvm_thread *thread, const char *name)
{
    pthread_mutex_lock(&entries_mutex);
    for (const struct engine_entry *entry = entries; entry < entries + MAX_FILTERS; entry++) {
        if (!entry->engine)
            continue;
        if (!jvm_is_java_thread(thread->id) && !engine_wants_native(entry->engine))
            continue;
        if (name)
            thread_set_name(engine_threads(entry->engine), thread->id, thread->tid, name);
        else
            thread_set_end(engine_threads(entry->engine), thread->id);
    }
    pthread_mutex_unlock(&entries_mutex);
}

static void on_thread_ended(const struct jvm_thread *thread)
{
    on_thread_named(thread, NULL);
}

static void set_engine(struct engine_entry *entry, struct engine *engine)
{
    pthread_mutex_lock(&entries_mutex);
    entry->engine = engine;
    pthread_mutex_unlock(&entries_mutex);
}

static bool any_wants_native(void)
{
    for (const struct engine_entry *entry = entries; entry < entries + MAX_FILTERS; entry++)
        if (entry->engine && engine_wants_native(entry->engine))
            return true;
    return false;
}

static int count_subscriptions(void)
{
    int count = 0;
    for (const struct engine_entry *entry = entries; entry < entries + MAX_FILTERS; entry++)
        count += entry->subscriptions;
    return count;
}

/* Also reports all existing threads to the engines again. */
static bool listen_to_threads(struct error *err)
{
    is_listening = true;
    is_listening_to_native = any_wants_native();
    struct jvm_listener listener = {.named = on_thread_named, .ended = on_thread_ended};
    return jvm_subscribe(&listener, is_listening_to_native, err);
}

static void log_replaced_fault_handlers(void)
{
    static bool has_logged;
    bool are_ours = jvm_check_fault_handlers();
    if (are_ours || has_logged)
        return;
    has_logged = true;
    log_message("a library has replaced the handler for SIGSEGV or SIGBUS again and again; the JVM's memory "
                "is now read with system calls, and sampling costs more");
}

bool engine_registry_sweep(void)
{
    for (struct engine_entry *entry = entries; entry < entries + MAX_FILTERS; entry++) {
        struct engine *engine = entry->engine;
        if (engine && entry->subscriptions == 0) {
            set_engine(entry, NULL);
            engine_free(engine);
        }
    }
    signal_slots_log_change();
    log_replaced_fault_handlers();
    if (count_subscriptions() > 0) {
        if (is_listening_to_native != any_wants_native())
            listen_to_threads(&(struct error){0});
        return true;
    }
    if (is_listening) {
        jvm_unsubscribe();
        jvm_forget_libraries();
        is_listening = false;
    }
    return false;
}

int64_t engine_registry_read_executors(bool must_report, jvm_caller *call_jvm)
{
    int64_t due_ns = INT64_MAX;
    for (const struct engine_entry *entry = entries; entry < entries + MAX_FILTERS; entry++) {
        if (entry->subscriptions == 0)
            continue;
        engine_poll_requests(entry->engine, call_jvm);
        due_ns =
            earlier_of(due_ns, executor_watch_poll(engine_executors(entry->engine), must_report, call_jvm));
    }
    return due_ns;
}

/* All recordings share one signal. `signal` is 0 if any will do. Call it under the sampler lock. */
static bool choose_signal(int signal, struct error *err)
{
    int in_use = count_subscriptions() > 0 ? signal_slots_check_signal() : 0;
    if (!in_use)
        return signal_slots_open(signal, err);
    if (signal && signal != in_use)
        return fail(err, "another recording uses signal %d, which holds for all; leave signal= out", in_use);
    return true;
}

/* The last entry whose engine suits the options, or else the first free entry. */
static struct engine_entry *choose_entry(const struct options *options)
{
    struct engine_entry *chosen = NULL;
    for (struct engine_entry *entry = entries; entry < entries + MAX_FILTERS; entry++) {
        bool suits = entry->engine && engine_suits(entry->engine, options);
        if (suits || (!entry->engine && !chosen))
            chosen = entry;
    }
    return chosen;
}

/* Creates and starts the entry's engine if it has none. */
static bool subscribe(struct engine_entry *entry, const struct options *options,
                      struct subscription *subscription, struct error *err)
{
    sampler_lock_acquire();
    bool has_signal = choose_signal(options->signal, err);
    sampler_lock_release();
    if (!has_signal)
        return false;
    bool is_new = !entry->engine;
    if (is_new) {
        set_engine(entry, engine_new(options, err));
        /* Listing the JVM's threads holds up the start of new ones. So we list them before the filter is
         * added, when no regex has to run on their names. */
        if (!entry->engine || !listen_to_threads(err))
            return false;
    }
    subscription->engine = entry->engine;
    subscription->slot =
        thread_set_add_filter(engine_threads(entry->engine), options->filter, options->skip, err);
    if (subscription->slot < 0)
        return false;
    if (is_new)
        return engine_start(entry->engine, err);
    engine_count_virtual_threads(entry->engine);
    return true;
}

bool engine_registry_join(const struct options *options, struct subscription *subscription, struct error *err)
{
    engine_registry_sweep();
    if (count_subscriptions() == MAX_FILTERS)
        return fail(err, "%d recordings are running, which is the most; stop one first", MAX_FILTERS);
    struct engine_entry *entry = choose_entry(options);
    if (!entry || !subscribe(entry, options, subscription, err)) {
        engine_registry_sweep();
        return false;
    }
    entry->subscriptions++;
    return true;
}

void engine_registry_leave(const struct subscription *subscription)
{
    struct engine_entry *entry = entries;
    while (entry->engine != subscription->engine)
        entry++;
    if (--entry->subscriptions > 0)
        thread_set_remove_filter(engine_threads(entry->engine), subscription->slot);
    else
        engine_stop(entry->engine);
    if (count_subscriptions() == 0)
        jvm_stop_listening();
}
