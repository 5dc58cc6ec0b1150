#include "agent/control/dump.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/control/disk.h"
#include "agent/control/profile_file.h"
#include "agent/control/spare_fds.h"
#include "agent/recording/rotation.h"
#include "agent/recording/snapshot.h"
#include "base/clock.h"
#include "base/control_socket.h"
#include "base/log.h"
#include "base/minmax.h"
#include "base/text.h"
#include "output/atomic_file.h"
#include "profile/focus.h"
#include "profile/memory_limit.h"
#include "profile/trigger_reasons.h"

/* A profile that is being written or sent. */
struct dump {
    struct profile *profile;
    const struct options *destination; /* names the files */
    bool is_period;                    /* of `loop` */
    uint64_t number;                   /* of the period or incident */
    struct written_files *written;     /* NULL unless it is one of those */

    /* The rest is not used for a period that has ended by itself. */
    struct recording_stats stats;
    int64_t last_ns; /* as requested; 0 for all */
    FILE *answer;
    struct error *err; /* the first failure */
    bool has_failed;
    unsigned done; /* a bit for each of the destination's files that is written */
};

bool dump_check_files(const struct options *options, struct error *err)
{
    for (size_t i = 0; i < options->file_count; i++) {
        char *path = file_option_path(&options->files[i], 0, clock_ns(CLOCK_REALTIME), err);
        if (!path)
            return false;
        bool is_writable = atomic_file_check(path, err);
        free(path);
        if (!is_writable)
            return false;
    }
    return true;
}

void dump_warn_of_full_disk(const struct options *options, FILE *answer)
{
    if (!options->loop_ns && options->trigger_count == 0)
        return;
    for (size_t i = 0; i < options->file_count; i++) {
        struct error err;
        char *path = file_option_path(&options->files[i], 0, clock_ns(CLOCK_REALTIME), &err);
        bool lacks_room = path && !written_files_check_room(path, &err);
        free(path);
        if (lacks_room) {
            fprintf(answer, "warning: %s; %s get no files until there is room\n", err.message,
                    options->loop_ns ? "periods" : "incidents");
            return;
        }
    }
}

/* answer may be NULL. */
static void set_top(struct profile *profile, uint32_t top, FILE *answer)
{
    if (top > MAX_TOP_IN_JVM && answer)
        fprintf(answer,
                "the JVM lists at most %d rows; for more, use `wallprof report --top` on a pprof file\n",
                MAX_TOP_IN_JVM);
    profile_set_top(profile, top < MAX_TOP_IN_JVM ? top : MAX_TOP_IN_JVM);
}

/* unix_ns is the time for %t. */
static bool write_file(const struct dump *dump, const struct file_option *option, int64_t unix_ns,
                       const char **warning, struct error *err)
{
    struct profile_file file = {
        .option = option, .number = dump->number, .unix_ns = unix_ns, .written = dump->written};
    char *path = profile_file_write(&file, dump->profile, err);
    if (!path)
        return false;
    if (warning)
        *warning = file.warning;
    if (dump->answer)
        fprintf(dump->answer, "wrote %s\n", text_printable(path));
    free(path);
    return true;
}

/* A task for disk_run. */
static void write_period_files(void *context)
{
    const struct dump *dump = context;
    int64_t unix_ns = profile_times(dump->profile).start_unix_ns;
    written_files_begin_set(dump->written);
    for (size_t i = 0; i < dump->destination->file_count; i++) {
        struct error err;
        uint64_t refused = dump->written->refused_in_a_row;
        if (write_file(dump, &dump->destination->files[i], unix_ns, NULL, &err))
            continue;
        if (dump->written->refused_in_a_row == refused)
            log_message("error: %s; that period's file is lost, and the recording goes on", err.message);
        else if (refused == 0)
            log_message("error: %s; periods get no files until there is room", err.message);
    }
}

static void write_period(void *context, struct profile *period, uint64_t number)
{
    const struct options *options = recording_options(context);
    if (options->busy)
        profile_drop_idle(period);
    set_top(period, options->top, NULL);
    struct error err;
    if (options->app && !profile_set_application(period, options->app, &err))
        log_message("error: %s; that period's file is written without app=", err.message);
    if (!profile_focus(period, (struct focus){options->focus, options->ignore}, &err))
        log_message("error: %s; that period's file has all stacks", err.message);
    spare_fds_release();
    struct dump dump = {.profile = period,
                        .destination = options,
                        .is_period = true,
                        .number = number,
                        .written = recording_written_files(context)};
    disk_run(write_period_files, &dump);
}

void dump_ended_period(struct recording *recording)
{
    recording_poll(recording, &(struct period_sink){.context = recording, .take = write_period});
}

/* A task for disk_run. */
static void write_files(void *context)
{
    struct dump *dump = context;
    int64_t unix_ns = dump->is_period ? profile_times(dump->profile).start_unix_ns : clock_ns(CLOCK_REALTIME);
    const char *warning = NULL;
    if (dump->written && !dump->done) /* the rest of a set must not displace its first files */
        written_files_begin_set(dump->written);
    for (size_t i = 0; i < dump->destination->file_count; i++) {
        if (dump->done >> i & 1)
            continue;
        struct error ignored;
        const char *own_warning = NULL;
        if (write_file(dump, &dump->destination->files[i], unix_ns, &own_warning,
                       dump->has_failed ? &ignored : dump->err))
            dump->done |= 1U << i;
        else
            dump->has_failed = true;
        if (own_warning)
            warning = own_warning;
    }
    if (warning)
        fprintf(dump->answer, "the profile is %s\n", warning);
}

static bool send_profile(const struct profile *profile, int socket, struct error *err)
{
    int file = sealed_file_new();
    if (file < 0)
        return fail_errno(err, "cannot send the profile to the command");
    bool sent = true;
    if (!profile_write_compact_fd(file, profile) || !sealed_file_seal(file) ||
        !control_socket_send(socket, &(struct message){.kind = MESSAGE_FILE, .file = file}))
        sent = fail_errno(err, "cannot send the profile to the command");
    close(file);
    return sent;
}

/* A failure must not cost the profile, since the recording may be over. */
static void narrow(struct profile *profile, const struct options *own, const struct options *wanted,
                   FILE *answer)
{
    struct focus focus = {.focus = wanted->focus ? wanted->focus : own->focus,
                          .ignore = wanted->ignore ? wanted->ignore : own->ignore};
    struct error err;
    if (!profile_focus(profile, focus, &err))
        fprintf(answer, "the profile has all stacks, because %s\n", err.message);
    else if (profile_is_all_out_of_focus(profile))
        fputs("no stack is in focus\n", answer);
}

/* Takes the snapshot. After a success, call end_dump. */
static bool begin_dump(struct dump *dump, struct recording *recording, const struct options *wanted,
                       FILE *answer, struct error *err)
{
    static const struct options defaults;
    if (!wanted)
        wanted = &defaults;
    const struct options *own = recording_options(recording);
    bool uses_own_files = wanted->file_count == 0;
    dump_ended_period(recording);
    *dump = (struct dump){.destination = uses_own_files ? own : wanted,
                          .is_period = uses_own_files && own->loop_ns,
                          .number = recording_period_number(recording),
                          .last_ns = wanted->last_ns,
                          .answer = answer,
                          .err = err};
    if (dump->is_period)
        dump->written = recording_written_files(recording);
    dump->profile =
        recording_snapshot(recording, dump->is_period ? THIS_PERIOD : wanted->last_ns, &dump->stats, err);
    if (!dump->profile)
        return false;
    const char *app = wanted->app ? wanted->app : own->app;
    if (app && !profile_set_application(dump->profile, app, err)) {
        profile_free(dump->profile);
        return false;
    }
    narrow(dump->profile, own, wanted, answer);
    if (own->busy || wanted->busy)
        profile_drop_idle(dump->profile);
    spare_fds_release();
    return true;
}

/* Prints the warnings and frees the snapshot. */
static void end_dump(struct dump *dump, struct recording *recording)
{
    const struct options *own = recording_options(recording);
    struct profile_times times = profile_times(dump->profile);
    if (times.duration_ns + times.interval_ns <= dump->last_ns)
        fprintf(dump->answer, "the recording holds only the last %" PRId64 " ms%s\n",
                times.duration_ns / NS_PER_MS,
                own->loop_ns && !own->keep_ns ? "; with loop, start it with keep too" : "");
    recording_print_no_match(recording, dump->answer);
    recording_stats_print_warnings(&dump->stats, dump->profile, dump->answer);
    written_files_print_warning(recording_written_files(recording), dump->answer);
    profile_free(dump->profile);
}

bool dump_write(struct recording *recording, const struct options *wanted, FILE *answer, struct error *err)
{
    struct dump dump;
    if (!begin_dump(&dump, recording, wanted, answer, err))
        return false;
    set_top(dump.profile, wanted && wanted->top ? wanted->top : dump.destination->top, answer);
    disk_run(write_files, &dump);
    end_dump(&dump, recording);
    return !dump.has_failed;
}

bool dump_send(struct recording *recording, const struct options *wanted, int socket, FILE *answer,
               struct error *err)
{
    struct dump dump;
    if (!begin_dump(&dump, recording, wanted, answer, err))
        return false;
    bool sent = send_profile(dump.profile, socket, err);
    end_dump(&dump, recording);
    return sent;
}

static bool write_incident(struct recording *recording, struct incident_file *incident,
                           const struct options *wanted, FILE *answer, struct error *err)
{
    struct dump dump;
    if (!begin_dump(&dump, recording, wanted, answer, err))
        return false;
    dump.number = incident->number;
    dump.written = recording_written_files(recording);
    for (size_t i = 0; i < incident->reason_count; i++) /* if memory is short, the samples matter more */
        profile_add_trigger_reason(dump.profile, incident->reasons[i], &(struct error){0});
    set_top(dump.profile, recording_options(recording)->top, NULL);
    dump.done = incident->written;
    uint64_t refused = dump.written->refused;
    uint64_t refused_in_a_row = dump.written->refused_in_a_row;
    disk_run(write_files, &dump);
    incident->written = dump.done;
    if (incident->tries > 1) { /* a file counts as left out only once */
        dump.written->refused = refused;
        dump.written->refused_in_a_row = min_u64(dump.written->refused_in_a_row, refused_in_a_row);
    }
    profile_free(dump.profile);
    return !dump.has_failed;
}

bool dump_incident(struct recording *recording, struct incident_file *incident, struct error *outcome)
{
    const struct options *own = recording_options(recording);
    struct options wanted = {0};
    *outcome = (struct error){0};
    incident->tries++;
    char lines[sizeof outcome->message] = "";
    FILE *answer = fmemopen(lines, sizeof lines - 1, "w");
    bool is_ready = answer != NULL;
    for (const struct file_option *file = own->files; file < own->files + own->file_count; file++) {
        char *pattern = incident_file_pattern(file->pattern, trigger_name(incident->kind), own->loop_ns != 0);
        wanted.files[wanted.file_count++] = (struct file_option){.pattern = pattern, .format = file->format};
        is_ready &= pattern != NULL;
    }
    bool is_written = is_ready ? write_incident(recording, incident, &wanted, answer, outcome)
                               : fail(outcome, "out of memory");
    if (answer)
        fclose(answer);
    options_clear(&wanted);
    for (char *rest = lines, *line; is_written && (line = strsep(&rest, "\n")) && *line;) {
        size_t length = strlen(outcome->message);
        snprintf(outcome->message + length, sizeof outcome->message - length, "%s%s", length ? "; " : "",
                 line);
    }
    return is_written;
}

/* A task for disk_run. */
static void prune_files(void *files)
{
    written_files_prune(files);
}

void dump_delete_expired_files(struct recording *recording)
{
    struct written_files *files = recording_written_files(recording);
    if (written_files_expiry_ns(files) <= monotonic_ns())
        disk_run(prune_files, files);
}
