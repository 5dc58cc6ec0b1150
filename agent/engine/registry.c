#include "agent/engine/registry.h"

#include <pthread.h>

#include "agent/sample/sampler_lock.h"
#include "agent/sample/signal_slot.h"
#include "base/log.h"

/* A feed that has lost its last seat is stopped, and is swept before the next one is started. */
static struct row {
    struct engine *engine;
    int seats;
} rows[MAX_FILTERS];

static pthread_mutex_t lock =
    PTHREAD_MUTEX_INITIALIZER; /* held to change a row's feed, and by the listener */
static bool watching;
static bool watching_native;

static struct thread_set *threads_for(const struct row *row, const struct jvm_thread *thread)
{
    return row->engine && (engine_wants_native(row->engine) || jvm_is_java_thread(thread->id))
               ? engine_threads(row->engine)
               : NULL;
}

/* name is NULL at its end. */
static void on_named(const struct jvm_thread *thread, const char *name)
{
    pthread_mutex_lock(&lock);
    for (const struct row *row = rows; row < rows + MAX_FILTERS; row++) {
        struct thread_set *threads = threads_for(row, thread);
        if (threads && name)
            thread_set_name(threads, thread->id, thread->tid, name);
        else if (threads)
            thread_set_end(threads, thread->id);
    }
    pthread_mutex_unlock(&lock);
}

static void on_ended(const struct jvm_thread *thread)
{
    on_named(thread, NULL);
}

static void put_feed(struct row *row, struct engine *engine)
{
    pthread_mutex_lock(&lock);
    row->engine = engine;
    pthread_mutex_unlock(&lock);
}

static bool any_wants_native(void)
{
    for (const struct row *row = rows; row < rows + MAX_FILTERS; row++)
        if (row->engine && engine_wants_native(row->engine))
            return true;
    return false;
}

static int count_seats(void)
{
    int seats = 0;
    for (const struct row *row = rows; row < rows + MAX_FILTERS; row++)
        seats += row->seats;
    return seats;
}

static bool watch(struct error *err)
{
    watching = true;
    watching_native = any_wants_native();
    return jvm_subscribe(&(struct jvm_listener){.named = on_named, .ended = on_ended}, watching_native, err);
}

static void check_fault_handlers(void)
{
    static bool has_logged;
    if (jvm_check_fault_handlers() || has_logged)
        return;
    has_logged = true;
    log_message("a library, or the JVM as it reports a crash, has replaced the handler for SIGSEGV or "
                "SIGBUS; the JVM's memory is now read with system calls, and sampling costs more");
}

bool engine_registry_sweep(void)
{
    for (struct row *row = rows; row < rows + MAX_FILTERS; row++) {
        struct engine *engine = row->engine;
        if (engine && row->seats == 0) {
            put_feed(row, NULL);
            engine_free(engine);
        }
    }
    signal_slots_log_change();
    check_fault_handlers();
    bool any = count_seats() > 0;
    if (any && watching_native != any_wants_native())
        watch(&(struct error){0});
    if (!any && watching) {
        jvm_unsubscribe();
        jvm_forget_libraries();
    }
    return watching = any;
}

static bool open_mailboxes(int signal, struct error *err)
{
    sampler_lock_acquire();
    int in_use = count_seats() > 0 ? signal_slots_check_signal() : 0;
    bool open =
        !in_use ? signal_slots_open(signal, err)
                : !signal || signal == in_use ||
                      fail(err, "another recording uses signal %d, which holds for all; leave signal= out",
                           in_use);
    sampler_lock_release();
    return open;
}

static bool take_seat(struct row *row, const struct options *options, struct subscription *subscription,
                      struct error *err)
{
    bool is_new = !row->engine;
    if (is_new)
        put_feed(row, engine_new(options, err));
    /* The scan of the JVM's threads holds up thread starts, so it comes first and meets no regex. */
    if (!row->engine || (is_new && !watch(err)))
        return false;
    *subscription = (struct subscription){
        row->engine, thread_set_add_filter(engine_threads(row->engine), options->filter, options->skip, err)};
    if (subscription->slot < 0)
        return false;
    if (!is_new)
        engine_count_virtual_threads(row->engine);
    return !is_new || engine_start(row->engine, err);
}

bool engine_registry_join(const struct options *options, struct subscription *subscription, struct error *err)
{
    engine_registry_sweep();
    if (count_seats() == MAX_FILTERS)
        return fail(err, "%d recordings are running, which is the most; stop one first", MAX_FILTERS);
    struct row *chosen = NULL;
    for (struct row *row = rows; row < rows + MAX_FILTERS; row++)
        if (row->engine ? engine_suits(row->engine, options) : !chosen)
            chosen = row;
    bool seated =
        chosen && open_mailboxes(options->signal, err) && take_seat(chosen, options, subscription, err);
    if (seated)
        chosen->seats++;
    else
        engine_registry_sweep();
    return seated;
}

void engine_registry_leave(const struct subscription *subscription)
{
    struct row *row = rows;
    while (row->engine != subscription->engine)
        row++;
    if (--row->seats > 0)
        thread_set_remove_filter(engine_threads(row->engine), subscription->slot);
    else
        engine_stop(row->engine);
    if (count_seats() == 0)
        jvm_stop_listening();
}
