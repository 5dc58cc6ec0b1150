#include "agent/control/commands.h"

#include "agent/control/disk.h"
#include "agent/control/dump.h"
#include "agent/control/registry.h"
#include "agent/control/reply.h"
#include "agent/control/serve_connection.h"
#include "agent/control/service_thread.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

/* Keeps requests apart also while service_thread_start gives up the keeper's lock. Taken before that lock. */
static pthread_mutex_t request_lock = PTHREAD_MUTEX_INITIALIZER;

static void begin_request(void)
{
    pthread_mutex_lock(&request_lock);
    control_lock();
}

static void end_request(void)
{
    control_unlock();
    pthread_mutex_unlock(&request_lock);
}

struct file_check {
    const struct options *options;
    bool checks_profiles;
    bool opens_log;
    struct error *err;
    bool passed;
};

static void check_files(void *context)
{
    struct file_check *check = context;
    if (check->checks_profiles && !delivery_check_files(check->options, check->err))
        return;
    check->passed = !check->opens_log || jobs_open_log(check->options->log, check->err);
}

static bool run_check(struct file_check check)
{
    disk_run(check_files, &check);
    return check.passed;
}

/* NULL, with err set, on failure. */
static struct job *start(struct options *options, struct client *client, FILE *answer, struct error *err)
{
    bool owns = client->flags & REQUEST_OWNS;
    bool holds = owns || (client->channel >= 0 && options->default_file);
    if (holds && options->loop_ns) {
        fail(err, "with loop, the JVM writes the files; use `wallprof start` with -o");
        return NULL;
    }
    if (!jobs_check_name(options, owns, err) ||
        !run_check((struct file_check){
            .options = options, .checks_profiles = !holds, .opens_log = true, .err = err}))
        return NULL;
    struct job *job = NULL;
    if (jvm_init(err) && service_thread_start(err))
        job = jobs_start(options, owns, err);
    log_end_trial(job != NULL);
    if (!job)
        return NULL;
    job->held = holds;
    job->is_recoverable = client->flags & REQUEST_RECOVERABLE;
    if (owns) {
        job->owner = client->channel;
        client->channel = -1;
    }
    recording_print_start(job->recording, answer);
    return job;
}

/* Whether the files of a stop or dump go back to the client, and not to the JVM's file system. A period's
 * file is written only once. */
static bool goes_to_client(const struct job *job, const struct options *request, const struct client *client)
{
    const struct options *own = recording_options(job->recording);
    bool has_own_files =
        own->loop_ns ? request->action == ACTION_STOP && !request->last_ns : !job->held && !own->default_file;
    return client->channel >= 0 && !((client->flags & REQUEST_DEFAULT_FILE) && has_own_files);
}

static bool dump(struct job *job, const struct options *request, const struct client *client, FILE *answer,
                 struct error *err)
{
    bool loops = recording_options(job->recording)->loop_ns != 0;
    bool stops = request->action == ACTION_STOP;
    bool sends = goes_to_client(job, request, client);
    if (sends || (client->channel < 0 && request->file_count > 0)) {
        bool done = sends ? delivery_send(job->recording, request, client->channel, answer, err)
                          : delivery_write(job->recording, request, answer, err);
        /* The last period gets its own file too. */
        return done && (!loops || !stops || delivery_write(job->recording, NULL, answer, err));
    }
    if (job->owner >= 0) /* the recording's own paths are not the JVM's */
        return stops || fail(err, "this recording's files belong to a wallprof command; give dump a file=");
    if (job_is_orphan(job))
        return fail(err, "this recording's files belonged to a wallprof command; give %s a file=",
                    stops ? "stop" : "dump");
    if (loops && (!stops || request->last_ns))
        return fail(
            err, "this recording's files are those of its periods; give %s a file=", stops ? "stop" : "dump");
    return delivery_write(job->recording,
                          &(struct options){.busy = request->busy, .last_ns = request->last_ns}, answer, err);
}

static bool stop(struct job *job, const struct options *request, const struct client *client, FILE *answer,
                 struct error *err)
{
    if (client->channel < 0 &&
        !run_check((struct file_check){.options = request, .checks_profiles = true, .err = err}))
        return false;
    recording_finish(job->recording);
    bool written = dump(job, request, client, answer, err);
    if (written)
        job->is_recoverable = false;
    if (job->owner >= 0 && !job_is_orphan(job))
        job_end(job);
    else if (written)
        job_discard(job);
    else
        fputs(KEPT_MESSAGE, answer);
    return written;
}

static bool print_status(struct job *job, FILE *answer, struct error *err)
{
    struct recording_stats stats;
    struct profile *snapshot = job ? recording_snapshot(job->recording, TOTALS_ONLY, &stats, err) : NULL;
    if (job && !snapshot)
        return false;
    fprintf(answer, "state: %s\n",
            !job                                    ? "idle"
            : recording_is_finished(job->recording) ? "stopped, not written"
                                                    : "recording");
    if (job) {
        fprintf(answer, "name: %s\n", job->name);
        recording_stats_print(&stats, snapshot, answer);
    }
    jobs_print_others(job, answer);
    jobs_print_orphans(answer);
    profile_free(snapshot);
    return true;
}

/* Adds answer_flags to flags. */
static bool carry_out(struct options *options, struct client *client, FILE *answer, uint32_t *flags,
                      struct error *err)
{
    if (service_thread_has_exited())
        return fail(err, "the JVM is exiting");
    jobs_mind_owners();
    if (options->action == ACTION_START) {
        struct job *started = start(options, client, answer, err);
        if (started)
            recording_print_no_match(started->recording, answer);
        return started != NULL;
    }
    struct job *job = jobs_find(options->name);
    if (options->action == ACTION_STATUS)
        return print_status(job, answer, err);
    if (!job) {
        jobs_print_others(NULL, answer);
        return fail(err, "no recording is running%s%s", jobs_exist() ? " under the name " : "",
                    !jobs_exist()   ? ""
                    : options->name ? options->name
                                    : DEFAULT_NAME);
    }
    *flags |= recording_has_matched(job->recording) ? 0 : ANSWER_UNMATCHED;
    return options->action == ACTION_STOP ? stop(job, options, client, answer, err)
                                          : dump(job, options, client, answer, err);
}

bool control_request(struct options *options, FILE *answer, struct error *err)
{
    uint32_t unused_flags = 0;
    begin_request();
    bool done = carry_out(options, &(struct client){.channel = -1}, answer, &unused_flags, err);
    end_request();
    return done;
}

/* These two answer under the lock, so that an owner hears of the start before it hears of the end. */

bool control_call(struct call *call)
{
    if (call->kind == MESSAGE_STAY)
        return connection_keep(call);
    struct reply reply;
    struct error err;
    if (!reply_open_channel(&reply, call->client.channel))
        return false;
    begin_request();
    bool done = carry_out(&call->options, &call->client, reply.lines, &reply.flags, &err);
    reply_send(&reply, done ? NULL : &err);
    end_request();
    return done;
}

void control_start_at_launch(struct call *call)
{
    struct reply reply;
    struct error err;
    int channel = call->client.channel;
    if (!(channel >= 0 ? reply_open_channel(&reply, channel) : reply_open(&reply, call->options.reply)))
        return;
    begin_request();
    bool started = start(&call->options, &call->client, reply.lines, &err) != NULL;
    reply_send(&reply, started ? NULL : &err);
    end_request();
}

static void *write_at_exit(void *unused)
{
    (void)unused;
    bool has_lock = service_thread_lock_or_take_over();
    jobs_exit();
    if (has_lock) {
        service_thread_exit();
        control_unlock();
    }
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
