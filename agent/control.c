#include "agent/control.h"

#include "agent/recording.h"
#include "agent/reply.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "jvmti/jvm.h"

/* Whoever holds the lock has the turn that jvm.h speaks of. Neither the ticker nor an application thread
 * ever takes it, so it may be held across calls into the JVM. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct recording *recording;
static bool exiting;

static enum { KEEPER_NONE, KEEPER_STARTING, KEEPER_RUNNING } keeper;
static struct error keeper_failure;
static struct bell keeper_wake;

static const char kept_message[] =
    "sampling has stopped, and the profile is kept: send stop with a file= that can be written\n";

static bool finish_into_log(void)
{
    struct reply reply;
    struct error err;
    recording_finish(recording);
    if (!reply_open(&reply, NULL))
        return false;
    bool written = recording_write(recording, NULL, reply.lines, &err);
    if (!written && !exiting)
        fputs(kept_message, reply.lines);
    reply_send(&reply, written ? NULL : &err);
    return written;
}

static void discard_recording(void)
{
    recording_free(recording);
    recording = NULL;
}

/* Returns when it should be called again. */
static int64_t keep_recording(void)
{
    if (!recording || exiting)
        return INT64_MAX;
    int64_t end_ns = recording_end_ns(recording);
    if (monotonic_ns() >= end_ns) {
        if (finish_into_log())
            discard_recording();
        return INT64_MAX;
    }
    int64_t pause_ns = jvm_poll();
    int64_t next_ns = monotonic_ns() + (pause_ns > NS_PER_MS ? pause_ns : NS_PER_MS); /* others get a turn */
    return next_ns < end_ns ? next_ns : end_ns;
}

/* The keeper does a recording's chores that call into the JVM. It sleeps between recordings. */
static void *run_keeper(void *unused)
{
    (void)unused;
    struct error err = {{0}};
    bool attached = jvm_attach_own_thread(&err);
    pthread_mutex_lock(&lock);
    keeper = attached ? KEEPER_RUNNING : KEEPER_NONE;
    keeper_failure = err;
    bell_ring(&keeper_wake);
    while (keeper == KEEPER_RUNNING)
        bell_wait_until(&keeper_wake, &lock, keep_recording());
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* Gives up the lock while it waits. */
static bool start_keeper(struct error *err)
{
    if (keeper == KEEPER_NONE) {
        pthread_t thread;
        if (!thread_start(&thread, "wallprof", run_keeper, NULL, err))
            return false;
        pthread_detach(thread);
        keeper = KEEPER_STARTING;
    }
    while (keeper == KEEPER_STARTING)
        bell_wait_until(&keeper_wake, &lock, INT64_MAX);
    return keeper == KEEPER_RUNNING || fail(err, "%s", keeper_failure.message);
}

static bool start(struct options *options, FILE *answer, struct error *err)
{
    if (!recording && (!recording_check_files(options, err) || !log_open(options->log, err) ||
                       !jvm_prepare(err) || !start_keeper(err)))
        return false;
    if (recording)
        return fail(err, "a recording is already running; stop it first");
    recording = recording_start(options, err);
    if (!recording)
        return false;
    bell_ring(&keeper_wake);
    recording_print_start(recording, answer);
    return true;
}

static bool stop(const struct options *options, FILE *answer, struct error *err)
{
    if (!recording_check_files(options, err))
        return false;
    recording_finish(recording);
    if (!recording_write(recording, options, answer, err)) {
        fputs(kept_message, answer);
        return false;
    }
    discard_recording();
    return true;
}

static bool carry_out(struct options *options, FILE *answer, struct error *err)
{
    if (exiting)
        return fail(err, "the JVM is exiting");
    if (options->action == ACTION_START) {
        if (!start(options, answer, err))
            return false;
        recording_print_no_match(recording, answer);
        return true;
    }
    if (options->action == ACTION_STATUS) {
        if (recording)
            recording_print_status(recording, answer);
        else
            fputs("state: idle\n", answer);
        return true;
    }
    if (!recording)
        return fail(err, "no recording is running");
    return options->action == ACTION_STOP ? stop(options, answer, err)
                                          : recording_write(recording, options, answer, err);
}

bool control_request(struct options *options, FILE *answer, struct error *err)
{
    pthread_mutex_lock(&lock);
    bool done = carry_out(options, answer, err);
    pthread_mutex_unlock(&lock);
    return done;
}

void control_start_at_launch(struct options *options)
{
    struct reply reply;
    struct error err;
    if (!reply_open(&reply, options->reply))
        return;
    pthread_mutex_lock(&lock);
    bool started = start(options, reply.lines, &err);
    pthread_mutex_unlock(&lock);
    reply_send(&reply, started ? NULL : &err);
}

/* Calls nothing in the JVM, and so leaves the recording unfreed. */
static void *write_at_exit(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    exiting = true;
    if (recording)
        finish_into_log();
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* On a thread of its own, so that neither a hung disk nor a holder of the lock that the JVM has suspended
 * can keep the JVM from exiting. */
void control_exit(void)
{
    const int64_t patience_s = 10;
    pthread_t thread;
    struct error err;
    if (!thread_start(&thread, "wallprof-exit", write_at_exit, NULL, &err)) {
        write_at_exit(NULL); /* a JVM that exits for want of threads is the one whose profile is wanted */
        return;
    }
    struct timespec deadline = timespec_of(clock_ns(CLOCK_REALTIME) + patience_s * NS_PER_S);
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        log_message("error: gave up on writing the profile after %d s, to let the JVM exit", (int)patience_s);
}
