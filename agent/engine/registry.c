#include "agent/engine/registry.h"

#include <pthread.h>

#include "agent/sample/sampler_lock.h"
#include "agent/sample/signal_slot.h"
#include "base/log.h"

/* A feed that has lost its last seat is stopped, and is swept before the next one is started. */
static struct row {
    struct feed *feed;
    int seats;
} rows[MAX_FILTERS];

static pthread_mutex_t lock =
    PTHREAD_MUTEX_INITIALIZER; /* held to change a row's feed, and by the listener */
static bool watching;
static bool watching_native;

static struct thread_set *threads_for(const struct row *row, const struct jvm_thread *thread)
{
    return row->feed && (feed_wants_native(row->feed) || jvm_is_java_thread(thread->id))
               ? feed_threads(row->feed)
               : NULL;
}

/* name is NULL at its end. */
static void on_named(void *unused, const struct jvm_thread *thread, const char *name)
{
    (void)unused;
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

static void on_ended(void *unused, const struct jvm_thread *thread)
{
    on_named(unused, thread, NULL);
}

static void put_feed(struct row *row, struct feed *feed)
{
    pthread_mutex_lock(&lock);
    row->feed = feed;
    pthread_mutex_unlock(&lock);
}

static bool any_wants_native(void)
{
    for (const struct row *row = rows; row < rows + MAX_FILTERS; row++)
        if (row->feed && feed_wants_native(row->feed))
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
    return jvm_watch(&(struct jvm_listener){NULL, on_named, on_ended}, watching_native, err);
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

bool feeds_sweep(void)
{
    for (struct row *row = rows; row < rows + MAX_FILTERS; row++) {
        struct feed *feed = row->feed;
        if (feed && row->seats == 0) {
            put_feed(row, NULL);
            feed_free(feed);
        }
    }
    mailboxes_log_change();
    check_fault_handlers();
    bool any = count_seats() > 0;
    if (any && watching_native != any_wants_native())
        watch(&(struct error){0});
    if (!any && watching) {
        jvm_unwatch();
        jvm_forget_libraries();
    }
    return watching = any;
}

static bool open_mailboxes(int signal, struct error *err)
{
    turn_take();
    int in_use = count_seats() > 0 ? mailboxes_check_signal() : 0;
    bool open =
        !in_use ? mailboxes_open(signal, err)
                : !signal || signal == in_use ||
                      fail(err, "another recording uses signal %d, which holds for all; leave signal= out",
                           in_use);
    turn_give();
    return open;
}

static bool take_seat(struct row *row, const struct options *options, struct seat *seat, struct error *err)
{
    bool is_new = !row->feed;
    if (is_new)
        put_feed(row, feed_new(options, err));
    /* The scan of the JVM's threads holds up thread starts, so it comes first and meets no regex. */
    if (!row->feed || (is_new && !watch(err)))
        return false;
    *seat = (struct seat){
        row->feed, thread_set_add_filter(feed_threads(row->feed), options->filter, options->skip, err)};
    if (seat->slot < 0)
        return false;
    if (!is_new)
        feed_count_virtual_threads(row->feed);
    return !is_new || feed_start(row->feed, err);
}

bool feeds_join(const struct options *options, struct seat *seat, struct error *err)
{
    feeds_sweep();
    if (count_seats() == MAX_FILTERS)
        return fail(err, "%d recordings are running, which is the most; stop one first", MAX_FILTERS);
    struct row *chosen = NULL;
    for (struct row *row = rows; row < rows + MAX_FILTERS; row++)
        if (row->feed ? feed_suits(row->feed, options) : !chosen)
            chosen = row;
    bool seated = chosen && open_mailboxes(options->signal, err) && take_seat(chosen, options, seat, err);
    if (seated)
        chosen->seats++;
    else
        feeds_sweep();
    return seated;
}

void feeds_leave(const struct seat *seat)
{
    struct row *row = rows;
    while (row->feed != seat->feed)
        row++;
    if (--row->seats > 0)
        thread_set_remove_filter(feed_threads(row->feed), seat->slot);
    else
        feed_stop(row->feed);
    if (count_seats() == 0)
        jvm_mute();
}
