#include "agent/control/registry.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/control/cli_client.h"
#include "agent/control/disk.h"
#include "agent/control/dump.h"
#include "agent/control/reply.h"
#include "agent/control/service_thread.h"
#include "agent/engine/registry.h"
#include "base/clock.h"
#include "base/control_socket.h"
#include "base/log.h"

enum { MAX_JOBS = 2 * MAX_FILTERS }; /* with those that have ended and are not written */
enum { MAX_ORPHANS = 3 };            /* each may hold its memlimit */

static struct job *jobs;

static struct job *find_named(const char *name)
{
    struct job *job = jobs;
    while (job && strcmp(job->name, name) != 0)
        job = job->next;
    return job;
}

static struct job *latest_orphan(void)
{
    struct job *latest = NULL;
    for (struct job *job = jobs; job; job = job->next)
        if (job_is_orphan(job) && (!latest || job->expiry_ns > latest->expiry_ns))
            latest = job;
    return latest;
}

struct job *jobs_find(const char *name)
{
    struct job *found = find_named(name ? name : DEFAULT_NAME);
    if (found || name)
        return found;
    for (struct job *job = jobs; job; job = job->next) {
        if (!job->is_unnamed || job_is_orphan(job))
            continue;
        if (found)
            return NULL;
        found = job;
    }
    return found ? found : latest_orphan();
}

/* NULL if the recording gets a name from us. */
static const char *wanted_name(const struct options *options, bool is_owned)
{
    if (options->name)
        return options->name;
    return is_owned ? NULL : DEFAULT_NAME;
}

bool jobs_check_name(const struct options *options, bool is_owned, struct error *err)
{
    const char *name = wanted_name(options, is_owned);
    const struct job *same = name ? find_named(name) : NULL;
    if (!same || job_is_orphan(same))
        return true;
    if (recording_is_finished(same->recording))
        return fail(err, "the last recording has ended but is not written yet; send stop to get it");
    return fail(err, "a recording is already running; stop it first, or give this one another name= than %s",
                name);
}

static void give_unused_name(struct job *job)
{
    static unsigned serial;
    char name[MAX_NAME_BYTES];
    do
        snprintf(name, sizeof name, "record-%u", ++serial);
    while (find_named(name));
    memcpy(job->name, name, sizeof name);
    job->is_unnamed = true;
}

/* For a job that is not in the list yet. An orphan that has the name makes way. */
static void give_name(struct job *job, const char *name)
{
    snprintf(job->name, sizeof job->name, "%s", name);
    struct job *orphan = find_named(name);
    if (orphan)
        give_unused_name(orphan);
}

struct job *jobs_start(struct options *options, bool is_owned, struct error *err)
{
    struct job **end = &jobs;
    int count = 0;
    for (; *end; end = &(*end)->next)
        count++;
    struct job *job = count < MAX_JOBS ? malloc(sizeof *job) : NULL;
    if (!job) {
        fail(err, count < MAX_JOBS ? "out of memory"
                                   : "too many recordings are not written yet; send stop to get them");
        return NULL;
    }
    const char *name = wanted_name(options, is_owned); /* lives on in the recording */
    *job = (struct job){.owner = -1, .recording = recording_start(options, err)};
    if (!job->recording) {
        free(job);
        return NULL;
    }
    if (name)
        give_name(job, name);
    else
        give_unused_name(job);
    delivery_reserve_files(true);
    *end = job;
    return job;
}

static void disown(struct job *job)
{
    if (job->owner >= 0)
        close(job->owner);
    job->owner = -1;
}

void job_discard(struct job *job)
{
    struct job **link = &jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    recording_free(job->recording);
    engine_registry_sweep();
    delivery_reserve_files(jobs != NULL);
    disown(job);
    free(job);
}

struct outcome {
    struct reply *reply;
    const struct error *failure;
};

static void log_outcome(void *context)
{
    const struct outcome *outcome = context;
    reply_send(outcome->reply, outcome->failure);
}

static bool finish_into_log(struct job *job, bool is_kept_on_failure)
{
    struct reply reply;
    struct error err;
    recording_finish(job->recording);
    if (!reply_open(&reply, NULL))
        return false;
    bool written = delivery_write(job->recording, NULL, reply.lines, &err);
    if (!written && is_kept_on_failure)
        fputs(KEPT_MESSAGE, reply.lines);
    disk_run(log_outcome, &(struct outcome){&reply, written ? NULL : &err});
    return written;
}

/* Keeps a recording that its owner has not saved, if it is worth keeping. An owner that has been sent the
 * profile stays connected, to say when it has saved it. */
static void make_orphan(struct job *job, bool keeps_owner)
{
    recording_finish(job->recording);
    if (!job->is_recoverable || !recording_has_matched(job->recording)) {
        job_discard(job);
        return;
    }
    if (!keeps_owner)
        disown(job);
    job->expiry_ns = monotonic_ns() + NS_PER_S * 60 * ORPHAN_MINUTES;
}

/* Not a part of make_orphan, whose callers are walking the list. */
static void discard_old_orphans(void)
{
    for (;;) {
        struct job *oldest = NULL;
        int count = 0;
        for (struct job *job = jobs; job; job = job->next) {
            if (!job_is_orphan(job))
                continue;
            count++;
            if (!oldest || job->expiry_ns < oldest->expiry_ns)
                oldest = job;
        }
        if (!oldest || (count <= MAX_ORPHANS && monotonic_ns() < oldest->expiry_ns))
            return;
        job_discard(oldest);
    }
}

void job_end(struct job *job)
{
    recording_finish(job->recording);
    if (job->owner >= 0) {
        make_orphan(job, owner_deliver(job->owner, job->recording, 0, job->is_recoverable));
    } else if (!job->held && finish_into_log(job, true)) {
        job_discard(job);
    }
}

bool jobs_exist(void)
{
    return jobs != NULL;
}

bool jobs_open_log(const char *path, struct error *err)
{
    bool is_in_use = false;
    for (const struct job *job = jobs; job; job = job->next) {
        if (job_is_orphan(job))
            continue;
        const char *its_log = recording_options(job->recording)->log;
        if (!path || (its_log && strcmp(its_log, path) == 0))
            return true;
        is_in_use = true;
    }
    if (is_in_use)
        return fail(err, "another recording has the log, which holds for all; leave log= out");
    return log_begin_trial(path, err);
}

void jobs_print_others(const struct job *but, FILE *out)
{
    bool any = false;
    for (const struct job *job = jobs; job; job = job->next) {
        if (job != but)
            fprintf(out, "%s %s", any ? "," : "other recordings:", job->name);
        any = any || job != but;
    }
    fputs(any ? "\n" : "", out);
}

void jobs_print_orphans(FILE *out)
{
    for (const struct job *job = jobs; job; job = job->next)
        if (job_is_orphan(job))
            fprintf(
                out,
                "kept: for %" PRId64
                " s more, since its command has not saved it; fetch it with `wallprof stop PID --name %s`\n",
                (job->expiry_ns - monotonic_ns()) / NS_PER_S, job->name);
}

void jobs_mind_owners(void)
{
    for (struct job *job = jobs, *next; job; job = next) {
        next = job->next;
        enum owner_wish wish = job->owner >= 0 ? owner_listen(job->owner, job->recording) : OWNER_WAITS;
        if (wish == OWNER_STOPS && !job_is_orphan(job))
            job_end(job);
        else if (wish == OWNER_HAS_SAVED)
            job_discard(job);
        else if (wish == OWNER_GONE)
            make_orphan(job, false);
    }
    discard_old_orphans();
}

int64_t jobs_keep(void)
{
    const int64_t owner_period_ns = 80 * NS_PER_MS;
    const int64_t saving_period_ns = 5 * NS_PER_MS; /* the owner waits for us to free the profile */
    jobs_mind_owners();
    for (struct job *job = jobs, *next; job; job = next) {
        next = job->next;
        delivery_upkeep(job->recording);
        if (monotonic_ns() >= recording_end_ns(job->recording))
            job_end(job);
    }
    delivery_reserve_files(jobs != NULL);
    discard_old_orphans();
    int64_t due_ns = INT64_MAX;
    if (engine_registry_sweep()) {
        int64_t poll_period_ns = service_thread_poll();
        due_ns = monotonic_ns() + poll_period_ns;
    }
    int64_t now_ns = monotonic_ns();
    for (const struct job *job = jobs; job; job = job->next) {
        due_ns = earlier_of(due_ns, recording_end_ns(job->recording));
        if (!recording_is_finished(job->recording))
            due_ns = earlier_of(due_ns, recording_period_end_ns(job->recording));
        if (job->owner >= 0)
            due_ns = earlier_of(due_ns, now_ns + (job_is_orphan(job) ? saving_period_ns : owner_period_ns));
        if (job_is_orphan(job))
            due_ns = earlier_of(due_ns, job->expiry_ns);
    }
    return due_ns > now_ns + NS_PER_MS ? due_ns : now_ns + NS_PER_MS; /* others get a turn */
}

void jobs_exit(void)
{
    disk_stop_polling();
    for (struct job *job = jobs; job; job = job->next)
        recording_finish(job->recording);
    for (struct job *job = jobs; job; job = job->next) {
        if (job_is_orphan(job)) /* its paths are its command's, not the JVM's */
            continue;
        if (job->owner >= 0)
            owner_deliver(job->owner, job->recording, ANSWER_EXITING, false);
        else
            finish_into_log(job, false);
    }
}
