#include "agent/control/dump.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/control/disk.h"
#include "base/clock.h"
#include "base/control_socket.h"
#include "base/log.h"
#include "base/text.h"
#include "output/pprof/schema.h"

static int spare_files[2] = {-1, -1};

void delivery_reserve_files(bool wanted)
{
    for (size_t i = 0; i < sizeof spare_files / sizeof *spare_files; i++) {
        if (spare_files[i] >= 0 && !wanted)
            close(spare_files[i]);
        spare_files[i] = !wanted ? -1 : spare_files[i] >= 0 ? spare_files[i] : open("/", O_PATH | O_CLOEXEC);
    }
}

bool delivery_check_files(const struct options *options, struct error *err)
{
    bool good = true;
    for (size_t i = 0; good && i < options->file_count; i++) {
        char *path = options_path(&options->files[i], 0, clock_ns(CLOCK_REALTIME), err);
        good = path && atomic_file_check(path, err);
        free(path);
    }
    return good;
}

static bool is_taken(const char *path)
{
    struct stat file;
    return lstat(path, &file) == 0;
}

/* Takes over path. "a/b.pb.gz" becomes "a/b+1.pb.gz" if it is taken, and so on. NULL if memory is short. */
static char *free_path(char *path)
{
    if (!is_taken(path))
        return path;
    const char *slash = strrchr(path, '/');
    const char *ending = strchrnul(slash ? slash : path, '.');
    char *other = NULL;
    uint64_t number = 0;
    do {
        free(other);
        if (asprintf(&other, "%.*s+%" PRIu64 "%s", (int)(ending - path), path, ++number, ending) < 0)
            other = NULL;
    } while (other && is_taken(other));
    free(path);
    return other;
}

/* Takes over path, which is NULL after a failure. answer may be NULL. */
static bool write_file(const struct profile *snapshot, char *path, enum format format, FILE *answer,
                       struct error *err)
{
    bool written = path && atomic_file_write_profile(snapshot, path, format, err);
    if (written && answer)
        fprintf(answer, "wrote %s\n", text_printable(path));
    free(path);
    return written;
}

/* A period replaces no file: local time recurs when summer time ends, and numbers with each recording. */
static char *path_for(const struct file_option *file, bool is_period, uint64_t number, int64_t unix_ns,
                      struct error *err)
{
    char *path = options_path(file, number, unix_ns, err);
    if (path && is_period && !(path = free_path(path)))
        fail(err, "out of memory for a file's name");
    return path;
}

/* A profile on its way to the files that options names. */
struct writing {
    const struct profile *profile;
    const struct options *options;
    bool is_period;
    uint64_t period_number;
    FILE *answer;      /* these three are not for a period that has ended by itself */
    struct error *err; /* the first failure */
    bool has_failed;
};

static void write_period_files(void *context)
{
    const struct writing *writing = context;
    const struct options *options = writing->options;
    int64_t unix_ns = profile_times(writing->profile).start_unix_ns;
    for (const struct file_option *file = options->files; file < options->files + options->file_count;
         file++) {
        struct error err;
        char *path = path_for(file, true, writing->period_number, unix_ns, &err);
        if (!write_file(writing->profile, path, file->format, NULL, &err))
            log_message("error: %s; that period's file is lost, and the recording goes on", err.message);
    }
}

static void write_period(void *context, struct profile *period, uint64_t number)
{
    const struct options *options = context;
    if (options->busy)
        profile_drop_idle(period);
    delivery_reserve_files(false);
    disk_run(
        write_period_files,
        &(struct writing){.profile = period, .options = options, .is_period = true, .period_number = number});
}

void delivery_upkeep(struct recording *recording)
{
    recording_upkeep(recording, &(struct period_sink){(void *)recording_options(recording), write_period});
}

static bool send_profile(const struct profile *snapshot, int channel, struct error *err)
{
    struct message message = {.kind = MESSAGE_FILE, .file = sealed_file_new()};
    bool sent = message.file >= 0 && profile_write_compact_fd(message.file, snapshot) &&
                sealed_file_seal(message.file) && control_socket_send(channel, &message);
    if (!sent)
        fail_errno(err, "cannot send the profile to the command");
    if (message.file >= 0)
        close(message.file);
    return sent;
}

static void print_pprof_warning(const struct options *files, const struct profile *snapshot, FILE *answer)
{
    bool has_pprof = false;
    for (size_t i = 0; i < files->file_count; i++)
        has_pprof = has_pprof || files->files[i].format == FORMAT_PPROF;
    const char *excess = has_pprof ? pprof_beyond_limits(snapshot) : NULL;
    if (excess)
        fprintf(answer, "the profile is %s\n", excess);
}

/* Tries every file. */
static void write_files(void *context)
{
    struct writing *writing = context;
    const struct options *options = writing->options;
    int64_t unix_ns =
        writing->is_period ? profile_times(writing->profile).start_unix_ns : clock_ns(CLOCK_REALTIME);
    for (const struct file_option *file = options->files; file < options->files + options->file_count;
         file++) {
        struct error later;
        struct error *cause = writing->has_failed ? &later : writing->err;
        char *path = path_for(file, writing->is_period, writing->period_number, unix_ns, cause);
        if (!write_file(writing->profile, path, file->format, writing->answer, cause))
            writing->has_failed = true;
    }
    print_pprof_warning(options, writing->profile, writing->answer);
}

/* To the JVM's file system if channel is -1. */
static bool deliver(struct recording *recording, const struct options *request, int channel, FILE *answer,
                    struct error *err)
{
    const struct options *own = recording_options(recording);
    const struct options *files = request && request->file_count > 0 ? request : own;
    bool is_period = files == own && own->loop_ns;
    struct recording_stats stats;
    delivery_upkeep(recording);
    struct profile *snapshot = recording_snapshot(recording,
                                                  is_period ? THIS_PERIOD
                                                  : request ? request->last_ns
                                                            : WHOLE_RECORDING,
                                                  &stats, err);
    if (!snapshot)
        return false;
    if (own->busy || (request && request->busy))
        profile_drop_idle(snapshot);
    delivery_reserve_files(false);
    struct writing writing = {.profile = snapshot,
                              .options = files,
                              .is_period = is_period,
                              .period_number = recording_period_number(recording),
                              .answer = answer,
                              .err = err};
    if (channel >= 0)
        writing.has_failed = !send_profile(snapshot, channel, err);
    else
        disk_run(write_files, &writing);
    struct profile_times times = profile_times(snapshot);
    if (request && times.duration_ns + times.interval_ns <= request->last_ns)
        fprintf(answer, "the recording holds only the last %" PRId64 " ms%s\n", times.duration_ns / NS_PER_MS,
                own->loop_ns && !own->keep_ns ? "; with loop, start it with keep too" : "");
    recording_print_no_match(recording, answer);
    recording_stats_print_warnings(&stats, snapshot, answer);
    profile_free(snapshot);
    return !writing.has_failed;
}

bool delivery_write(struct recording *recording, const struct options *request, FILE *answer,
                    struct error *err)
{
    return deliver(recording, request, -1, answer, err);
}

bool delivery_send(struct recording *recording, const struct options *request, int channel, FILE *answer,
                   struct error *err)
{
    return deliver(recording, request, channel, answer, err);
}
