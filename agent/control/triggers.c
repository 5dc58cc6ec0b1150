#include "agent/control/triggers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/control/disk.h"
#include "agent/control/dump.h"
#include "agent/recording/trigger_window.h"
#include "analysis/trigger/detector.h"
#include "analysis/trigger/incidents.h"
#include "base/log.h"
#include "base/text.h"
#include "output/text/number_text.h"
#include "output/text/symptom_text.h"
#include "profile/small_pools.h"

enum {
    REASON_BYTES = 600,
    LISTED_INCIDENTS = 10,
    HISTORY_DIVISOR = 32, /* of memlimit, for what the detector remembers */
};

#define FIRST_RETRY_NS (2 * NS_PER_S)
#define LONGEST_RETRY_NS (30 * NS_PER_S)

/* Members may be NULL, also for lack of memory. */
struct listed_incident {
    char *line; /* for status */
    struct unwritten_file {
        struct incident_file file;
        char reasons[TRIGGER_KINDS][REASON_BYTES];
    } * unwritten; /* while it is tried again */
};

struct triggers {
    struct detector *detector;
    struct incidents incidents;
    int64_t start_ns;
    int64_t cpu_ns;    /* spent on taking and judging windows */
    int64_t window_ns; /* when the latest window was taken */
    /* Of the pending file: each trigger's symptom that explains it best. */
    struct reason {
        char text[REASON_BYTES]; /* empty if the trigger has not fired */
        struct reason_weight weight;
    } reasons[TRIGGER_KINDS];
    struct listed_incident listed[LISTED_INCIDENTS]; /* by the incident's number modulo this size */
    int64_t retry_ns; /* when unwritten files are next tried; 0 if there are none */
    int64_t retry_gap_ns;
    char left_out[REASON_BYTES]; /* a reason that is yet to be logged */
};

static void copy_reason(char text[REASON_BYTES], const struct profile *window, const struct symptom *symptom)
{
    struct text_line line = symptom_text(window, symptom);
    size_t bytes = min_u64(line.bytes, REASON_BYTES - 1);
    while (bytes > 0 && (line.text[bytes] & 0xc0) == 0x80) /* within a character */
        bytes--;
    memcpy(text, line.text, bytes);
    text[bytes] = '\0';
}

static void take_symptom(void *context, const struct profile *window, const struct symptom *symptom)
{
    struct triggers *triggers = context;
    enum incident_verdict verdict = incidents_add(&triggers->incidents, symptom, triggers->window_ns);
    if (verdict == INCIDENT_LEFT_OUT)
        copy_reason(triggers->left_out, window, symptom);
    if (verdict != INCIDENT_FIRES)
        return;
    struct reason *reason = &triggers->reasons[symptom->kind];
    struct reason_weight weight = reason_weight_of(symptom, triggers->window_ns);
    if (*reason->text && !reason_outweighs(weight, reason->weight))
        return;
    copy_reason(reason->text, window, symptom);
    reason->weight = weight;
}

struct triggers *triggers_new(const struct options *options, struct error *err)
{
    struct triggers *triggers = calloc(1, sizeof *triggers);
    if (!triggers) {
        fail(err, "out of memory");
        return NULL;
    }
    triggers->incidents.keep_ns = options->keep_ns;
    triggers->start_ns = monotonic_ns();
    struct detector_config config = {
        .triggers = options->triggers,
        .trigger_count = options->trigger_count,
        .app = options->app,
        .limit_bytes = options->memlimit_bytes / HISTORY_DIVISOR,
        .context = triggers,
        .report = take_symptom,
    };
    triggers->detector = detector_new(&config, err);
    if (triggers->detector)
        return triggers;
    free(triggers);
    return NULL;
}

void triggers_free(struct triggers *triggers)
{
    if (!triggers)
        return;
    detector_free(triggers->detector);
    for (size_t i = 0; i < LISTED_INCIDENTS; i++) {
        free(triggers->listed[i].line);
        free(triggers->listed[i].unwritten);
    }
    free(triggers);
}

/* A task for disk_run, since the log can be a file. */
static void log_line(void *line)
{
    log_message("%s", (const char *)line);
}

static void log_left_out(void *reason)
{
    log_message("this gets a file only if it lasts, since triggers write %d an hour at most, %d s apart: %s",
                MAX_INCIDENTS_PER_HOUR, MIN_INCIDENT_GAP_S, (const char *)reason);
}

/* Logs the outcome of a write, and keeps it for status. */
static void note_outcome(struct listed_incident *listed, const struct incident_file *file, bool is_written,
                         struct error *outcome)
{
    free(listed->line);
    if (asprintf(&listed->line, "fired: %s; %s%s", file->reasons[0],
                 is_written ? "" : "error: ", text_printable(outcome->message)) < 0)
        listed->line = NULL;
    else
        disk_run(log_line, listed->line);
}

/* NULL if memory is short. */
static struct unwritten_file *unwritten_file_new(const struct incident_file *file)
{
    struct unwritten_file *unwritten = malloc(sizeof *unwritten);
    if (!unwritten)
        return NULL;
    unwritten->file = *file;
    for (size_t i = 0; i < file->reason_count; i++)
        unwritten->file.reasons[i] = memcpy(unwritten->reasons[i], file->reasons[i], REASON_BYTES);
    return unwritten;
}

static void forget_unwritten(struct listed_incident *listed)
{
    free(listed->unwritten);
    listed->unwritten = NULL;
}

/* Shortens the gap, so that several tries fall within the time that is kept. */
static void schedule_retry(struct triggers *triggers, int64_t gap_ns)
{
    int64_t longest_ns = earlier_of(LONGEST_RETRY_NS, triggers->incidents.keep_ns / 8);
    triggers->retry_gap_ns = earlier_of(gap_ns, longest_ns > NS_PER_S ? longest_ns : NS_PER_S);
    triggers->retry_ns = monotonic_ns() + triggers->retry_gap_ns;
}

/* Tries the newest first, and stops at a failure: all go to the same disk, and each try takes a snapshot. */
static void retry_files(struct triggers *triggers, struct recording *recording)
{
    const struct incidents *incidents = &triggers->incidents;
    bool has_failed = false;
    for (uint64_t back = 1; back <= min_u64(incidents->files, LISTED_INCIDENTS); back++) {
        struct listed_incident *listed = &triggers->listed[(incidents->files - back) % LISTED_INCIDENTS];
        if (listed->unwritten &&
            !incidents_is_kept(incidents, listed->unwritten->file.number, monotonic_ns()))
            forget_unwritten(listed);
        if (!listed->unwritten || has_failed)
            continue;
        struct error outcome;
        has_failed = !dump_incident(recording, &listed->unwritten->file, &outcome);
        if (has_failed)
            continue;
        note_outcome(listed, &listed->unwritten->file, true, &outcome);
        forget_unwritten(listed);
    }
    triggers->retry_ns = 0;
    if (has_failed)
        schedule_retry(triggers, 2 * triggers->retry_gap_ns);
}

static void write_incident(struct triggers *triggers, struct recording *recording)
{
    struct incident_file file = {.number = triggers->incidents.files};
    for (enum trigger_kind kind = 0; kind < TRIGGER_KINDS; kind++) {
        if (!*triggers->reasons[kind].text)
            continue;
        if (file.reason_count == 0)
            file.kind = kind;
        file.reasons[file.reason_count++] = triggers->reasons[kind].text;
    }
    struct error outcome;
    bool is_written = dump_incident(recording, &file, &outcome);
    struct listed_incident *listed = &triggers->listed[file.number % LISTED_INCIDENTS];
    note_outcome(listed, &file, is_written, &outcome);
    forget_unwritten(listed);
    if (!is_written) {
        listed->unwritten = unwritten_file_new(&file);
        schedule_retry(triggers, FIRST_RETRY_NS);
    }
    memset(triggers->reasons, 0, sizeof triggers->reasons);
}

static void judge_window(struct triggers *triggers, struct recording *recording)
{
    int64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct profile *window = recording_take_window(recording);
    if (!window)
        return;
    triggers->window_ns = monotonic_ns();
    /* If memory is short, a symptom that lasts is found in the next window. */
    struct pool_joins *joins = pool_joins_find(window, &(struct error){0});
    profile_use_joins(window, joins);
    detector_check(triggers->detector, window);
    profile_free(window);
    pool_joins_free(joins);
    triggers->cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
    if (*triggers->left_out)
        disk_run(log_left_out, triggers->left_out);
    *triggers->left_out = '\0';
}

static void write_if_due(struct triggers *triggers, struct recording *recording, int64_t by_ns)
{
    if (triggers->retry_ns && triggers->retry_ns <= by_ns)
        retry_files(triggers, recording);
    if (!triggers->incidents.due_ns || triggers->incidents.due_ns > by_ns)
        return;
    int64_t now_ns = monotonic_ns();
    write_incident(triggers, recording);
    incidents_end_file(&triggers->incidents, now_ns);
}

void triggers_poll(struct triggers *triggers, struct recording *recording)
{
    if (!triggers)
        return;
    if (recording_window_due_ns(recording) <= monotonic_ns())
        judge_window(triggers, recording);
    write_if_due(triggers, recording, monotonic_ns());
}

int64_t triggers_due_ns(const struct triggers *triggers, const struct recording *recording)
{
    if (!triggers)
        return INT64_MAX;
    int64_t file_ns = triggers->incidents.due_ns ? triggers->incidents.due_ns : INT64_MAX;
    if (triggers->retry_ns)
        file_ns = earlier_of(file_ns, triggers->retry_ns);
    return earlier_of(file_ns, recording_window_due_ns(recording));
}

void triggers_finish(struct triggers *triggers, struct recording *recording)
{
    if (!triggers)
        return;
    write_if_due(triggers, recording, INT64_MAX);
    triggers->retry_ns = 0;
    for (size_t i = 0; i < LISTED_INCIDENTS; i++)
        forget_unwritten(&triggers->listed[i]);
}

/* In whole seconds, or else in milliseconds. */
static void print_time(int64_t time_ns, FILE *out)
{
    if (time_ns % NS_PER_S == 0)
        fprintf(out, "%" PRId64 "s", time_ns / NS_PER_S);
    else
        fprintf(out, "%" PRId64 "ms", time_ns / NS_PER_MS);
}

void triggers_print_start(const struct triggers *triggers, const struct recording *recording, FILE *out)
{
    if (!triggers)
        return;
    const struct options *options = recording_options(recording);
    fputs("triggers:", out);
    for (size_t i = 0; i < options->trigger_count; i++) {
        const struct trigger *trigger = &options->triggers[i];
        fprintf(out, "%s %s%s", i > 0 ? "," : "", trigger_name(trigger->kind), trigger->time_ns ? ":" : "");
        if (trigger->time_ns)
            print_time(trigger->time_ns, out);
    }
    fputs("; each incident's last ", out);
    print_time(options->keep_ns, out);
    char *pattern = incident_file_pattern(options->files[0].pattern, "TRIGGER", options->loop_ns != 0);
    if (pattern)
        fprintf(out, " go to %s%s", text_printable(pattern),
                *pattern == '/' ? "" : " in the JVM's working directory");
    free(pattern);
    fputc('\n', out);
}

void triggers_print_status(const struct triggers *triggers, const struct recording *recording, FILE *out)
{
    if (!triggers)
        return;
    const struct incidents *incidents = &triggers->incidents;
    triggers_print_start(triggers, recording, out);
    double share = (double)triggers->cpu_ns / (double)(monotonic_ns() - triggers->start_ns + 1);
    fprintf(out, "trigger cpu: %s of a core\n", number_text_of(100 * share, 2, "%").text);
    fprintf(out, "incidents: %" PRIu64, incidents->files + (incidents->due_ns != 0));
    if (incidents->left_out > 0)
        fprintf(out, ", and %" PRIu64 " over the limit on the rate", incidents->left_out);
    fputc('\n', out);
    for (uint64_t i = incidents->files - min_u64(incidents->files, LISTED_INCIDENTS); i < incidents->files;
         i++) {
        const struct listed_incident *listed = &triggers->listed[i % LISTED_INCIDENTS];
        if (listed->line)
            fprintf(out, "%s%s\n", listed->line, listed->unwritten ? "; it will be tried again" : "");
    }
    for (enum trigger_kind kind = 0; kind < TRIGGER_KINDS; kind++)
        if (*triggers->reasons[kind].text)
            fprintf(out, "fired: %s; its file is pending\n", triggers->reasons[kind].text);
}
