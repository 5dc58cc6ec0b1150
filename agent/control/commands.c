#include "agent/control/commands.h"

#include "agent/control/control_lock.h"
#include "agent/control/disk.h"
#include "agent/control/dump.h"
#include "agent/control/lifecycle.h"
#include "agent/control/service_thread.h"
#include "agent/recording/snapshot.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "options/regex_hints.h"

enum { EXIT_TIMEOUT_S = 10 };

/* Keeps requests apart even while service_thread_start releases the control lock. Taken before that lock. */
static pthread_mutex_t request_lock = PTHREAD_MUTEX_INITIALIZER;

struct file_check {
    const struct options *options;
    bool checks_profiles;
    bool opens_log;
    FILE *answer; /* for a warning about the disk; may be NULL */
    struct error *err;
    bool passed;
};

/* A task for disk_run. */
static void run_file_check(void *context)
{
    struct file_check *check = context;
    if (check->checks_profiles && !dump_check_files(check->options, check->err))
        return;
    if (check->opens_log && !recording_registry_open_log(check->options->log, check->err))
        return;
    if (check->answer)
        dump_warn_of_full_disk(check->options, check->answer);
    check->passed = true;
}

static bool check_files(struct file_check check)
{
    disk_run(run_file_check, &check);
    return check.passed;
}

static bool start(struct control_request *request, struct error *err)
{
    struct options *options = &request->options;
    bool has_client = request->flags & REQUEST_OWNS;
    bool awaits_fetch = has_client || (request_is_from_cli(request) && options->default_file);
    if (awaits_fetch && options->loop_ns)
        return fail(err, "with loop, the JVM writes the files; use `wallprof start` with -o");
    bool has_triggers = options->trigger_count > 0;
    if (has_client && has_triggers)
        return fail(err, "with trigger, the JVM writes the files; use `wallprof start`, or -agentpath");
    if (!recording_registry_check_name(options, has_client, err))
        return false;
    if (!check_files((struct file_check){.options = options,
                                         .checks_profiles = !awaits_fetch || has_triggers,
                                         .opens_log = true,
                                         .answer = request->reply.lines,
                                         .err = err}))
        return false;

    struct recording_entry *entry = NULL;
    if (jvm_init(err) && service_thread_start(err))
        entry = recording_registry_start(options, has_client, err);
    log_end_trial(entry != NULL);
    if (!entry)
        return false;
    entry->awaits_fetch = awaits_fetch;
    entry->is_recoverable = request->flags & REQUEST_RECOVERABLE;
    if (has_client)
        entry->client_socket = request_take_socket(request);
    recording_print_start(entry->recording, request->reply.lines);
    triggers_print_start(entry->triggers, entry->recording, request->reply.lines);
    if (!request->is_at_launch) {
        recording_print_no_match(entry->recording, request->reply.lines);
        entry->has_logged_pools = request->reply.sink == REPLY_TO_LOG;
    }
    return true;
}

/* Whether a stop or dump that names no file can write the files that were named at start. With loop those are
 * the files of the periods. Each is written only once, so only a stop that wants the whole period can. */
static bool can_write_own_files(const struct recording_entry *entry, const struct options *wanted)
{
    const struct options *own = recording_options(entry->recording);
    if (own->loop_ns)
        return wanted->action == ACTION_STOP && !wanted->last_ns;
    return !entry->awaits_fetch && !own->default_file;
}

/* Whether the profile of a stop or dump goes back to the command, and not to the JVM's file system. */
static bool goes_to_cli(const struct recording_entry *entry, const struct control_request *request)
{
    if (!request_is_from_cli(request))
        return false;
    return !(request->flags & REQUEST_DEFAULT_FILE) || !can_write_own_files(entry, &request->options);
}

/* For a stop or dump that means the files that were named at start. */
static bool write_own_files(struct recording_entry *entry, struct control_request *request, struct error *err)
{
    const struct options *wanted = &request->options;
    bool stops = wanted->action == ACTION_STOP;
    const char *action = stops ? "stop" : "dump";
    /* The paths of a client's recording were meant for the client, so the JVM must not write them. */
    if (entry_has_client(entry)) {
        if (stops)
            return true; /* lifecycle_end will send the profile to the client */
        return fail(err, "this recording's files belong to a wallprof command; give dump a file=");
    }
    if (entry_is_unsaved(entry))
        return fail(err, "this recording's files belonged to a wallprof command; give %s a file=", action);
    if (recording_options(entry->recording)->loop_ns && !can_write_own_files(entry, wanted))
        return fail(err, "this recording's files are those of its periods; give %s a file=", action);
    return dump_write(entry->recording,
                      &(struct options){.busy = wanted->busy,
                                        .last_ns = wanted->last_ns,
                                        .top = wanted->top,
                                        .app = wanted->app,
                                        .focus = wanted->focus,
                                        .ignore = wanted->ignore},
                      request->reply.lines, err);
}

/* All of a dump, and the main part of a stop. */
static bool dump(struct recording_entry *entry, struct control_request *request, struct error *err)
{
    const struct options *wanted = &request->options;
    FILE *answer = request->reply.lines;
    bool done;
    if (goes_to_cli(entry, request))
        done = dump_send(entry->recording, wanted, request->socket, answer, err);
    else if (!request_is_from_cli(request) && wanted->file_count > 0)
        done = dump_write(entry->recording, wanted, answer, err);
    else
        return write_own_files(entry, request, err);
    if (!done || wanted->action != ACTION_STOP || !recording_options(entry->recording)->loop_ns)
        return done;
    /* With loop, the last period gets its own file too. A disk that is nearly full must not keep the
     * recording from ending. */
    const struct written_files *files = recording_written_files(entry->recording);
    uint64_t refused = files->refused;
    return dump_write(entry->recording, NULL, answer, err) || files->refused > refused;
}

static bool stop(struct recording_entry *entry, struct control_request *request, struct error *err)
{
    /* A file that cannot be written is refused while the recording still runs. */
    if (!request_is_from_cli(request) &&
        !check_files((struct file_check){.options = &request->options, .checks_profiles = true, .err = err}))
        return false;
    recording_finish(entry->recording);
    triggers_finish(entry->triggers, entry->recording);
    bool written = dump(entry, request, err);
    if (written)
        entry->is_recoverable = false;
    if (entry_has_client(entry) && !entry_is_unsaved(entry))
        lifecycle_end(entry);
    else if (written)
        recording_registry_discard(entry);
    else
        fputs(NOT_WRITTEN_MESSAGE, request->reply.lines);
    return written;
}

/* For a status without a name, which must not say idle or stopped while a recording runs. found is the entry
 * that a stop would get, or NULL. */
static struct recording_entry *most_relevant(struct recording_entry *found)
{
    if (found && !entry_is_unsaved(found))
        return found;
    for (struct recording_entry *entry = recording_registry_first(); entry; entry = entry->next)
        if (!recording_is_finished(entry->recording))
            return entry;
    return found ? found : recording_registry_first();
}

/* entry is NULL if no recording has the name. */
static bool status(struct recording_entry *entry, FILE *answer, struct error *err)
{
    if (entry) {
        struct recording_stats stats;
        struct profile *totals = recording_snapshot(entry->recording, TOTALS_ONLY, &stats, err);
        if (!totals)
            return false;
        fprintf(answer, "state: %s\n",
                recording_is_finished(entry->recording) ? "stopped, not written" : "recording");
        fprintf(answer, "name: %s\n", entry->name);
        triggers_print_status(entry->triggers, entry->recording, answer);
        if (entry->triggers || recording_options(entry->recording)->loop_ns)
            written_files_print(recording_written_files(entry->recording), answer);
        recording_stats_print(&stats, totals, answer);
        profile_free(totals);
    } else {
        fputs("state: idle\n", answer);
    }
    recording_registry_print_others(entry, answer);
    recording_registry_print_unsaved(answer);
    return true;
}

static bool fail_not_found(struct control_request *request, struct error *err)
{
    const struct recording_entry *first = recording_registry_first();
    if (!first)
        return fail(err, "no recording is running");
    recording_registry_print_others(NULL, request->reply.lines);
    const char *name = request->options.name;
    return fail(err, "no recording is running under the name %s; %s %s%s", name ? name : DEFAULT_NAME,
                first->next ? "name one, as in" : "give",
                request_is_from_cli(request) ? "--name " : "name=", first->name);
}

static bool execute(struct control_request *request, struct error *err)
{
    if (service_thread_has_exited())
        return fail(err, "the JVM is exiting");
    lifecycle_poll_clients();
    if (!request_is_from_cli(request)) /* the command has done that */
        options_print_regex_warnings(&request->options, request->reply.lines);
    enum action action = request->options.action;
    if (action == ACTION_START)
        return start(request, err);
    struct recording_entry *entry = recording_registry_find(request->options.name);
    if (action == ACTION_STATUS && !request->options.name)
        entry = most_relevant(entry);
    if (action == ACTION_STATUS)
        return status(entry, request->reply.lines, err);
    if (!entry)
        return fail_not_found(request, err);
    if (!recording_has_matched(entry->recording))
        request->reply.flags |= ANSWER_UNMATCHED;
    lifecycle_report_executors();
    if (action == ACTION_STOP)
        return stop(entry, request, err);
    return dump(entry, request, err);
}

bool commands_execute(struct control_request *request)
{
    /* The command is answered under the lock, so that a client hears of the start before it hears of the end.
     * That never waits. A file or the log is written afterwards, since a disk can hang. */
    bool answers_under_lock = request_is_from_cli(request);
    struct error err;
    pthread_mutex_lock(&request_lock);
    control_lock();
    bool done = execute(request, &err);
    if (answers_under_lock)
        reply_send(&request->reply, done ? NULL : &err);
    control_unlock();
    pthread_mutex_unlock(&request_lock);
    if (!answers_under_lock)
        reply_send(&request->reply, done ? NULL : &err);
    return done;
}

static void *write_at_exit(void *unused)
{
    (void)unused;
    bool has_lock = control_lock_or_take_over();
    lifecycle_exit();
    if (has_lock) {
        service_thread_exit();
        control_unlock();
    }
    return NULL;
}

static void *log_giving_up(void *unused)
{
    log_message("error: gave up on writing the profile after %d s, to let the JVM exit", EXIT_TIMEOUT_S);
    return unused;
}

static bool ends_within(pthread_t thread, int seconds)
{
    struct timespec deadline = timespec_of(clock_ns(CLOCK_REALTIME) + seconds * NS_PER_S);
    return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

/* The writing has a thread of its own, so that the JVM can exit even if a disk hangs, or if the JVM has
 * suspended the holder of the control lock. */
void commands_exit(void)
{
    pthread_t thread;
    struct error err;
    if (!thread_start(&thread, "wallprof-exit", write_at_exit, NULL, &err)) {
        /* The profile matters most when the JVM exits because it has run out of threads. */
        write_at_exit(NULL);
        return;
    }
    if (ends_within(thread, EXIT_TIMEOUT_S))
        return;
    /* The log may be on the disk that hangs. */
    if (thread_start(&thread, "wallprof-exit", log_giving_up, NULL, &err))
        ends_within(thread, 1);
}
