/* Reads the standard fields of pprof. wallprof's own are read in extension.c. */
#include "input/pprof/read.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "filter/pool_namer.h"
#include "filter/regex.h"
#include "input/pprof/extension.h"
#include "input/pprof/migrate.h"
#include "input/reader/foreign_frame.h"

static const char LOST_NOTE[] = PROFILE_NOTE
    "another tool rewrote the file, so it has no timeline, chains, requests or stacks of lock owners";

enum { MAX_COMMENTS = 1 << 16 };

struct pprof_parser {
    struct pprof_file file;
    struct profile_times times;
    uint64_t period;
    int64_t period_unit_ns;      /* 0 if the period is not a time */
    long version;                /* 0 if the file is not ours */
    enum comment_kind next_kind; /* of the comment that follows */
    size_t measures;             /* how many values a sample has */
    size_t column;               /* which of those values is read */
    int column_rank;             /* see rank_of_measure; 0 until a column is chosen */
    int64_t unit_ns;             /* of that column; 0 if it counts periods */
    char first_measure[100];     /* as "inuse_space/bytes", for a message */
    struct pool_namer *namer;    /* for another tool's threads */
};

/* 0 if unit is not a unit of time. */
static int64_t unit_in_ns(const char *unit)
{
    static const char *const names[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    int64_t unit_ns = 1;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++, unit_ns *= 1000)
        if (strcmp(unit, names[i]) == 0)
            return unit_ns;
    return 0;
}

/* Wall time is best, then any other time, then a count of samples. 0 for anything else, such as bytes.
 * async-profiler's converter names a count of samples "cpu", also in wall-clock mode. */
static int rank_of_measure(const char *name, const char *unit)
{
    if (unit_in_ns(unit) != 0)
        return strcmp(name, "wall") == 0 ? 3 : 2;
    if (strcmp(name, "samples") == 0)
        return 1;
    bool is_of_time = strcmp(name, "cpu") == 0 || strcmp(name, "wall") == 0;
    return is_of_time && (strcmp(unit, "count") == 0 || strcmp(unit, "samples") == 0) ? 1 : 0;
}

static bool read_measure(struct pprof_parser *parser, const struct field *field)
{
    Pprof__Measure *measure = field_unpack(parser->file.reader, field, &pprof__measure__descriptor);
    if (!measure)
        return false;
    const char *name = pprof_string(&parser->file, measure->name_text);
    const char *unit = name ? pprof_string(&parser->file, measure->unit_text) : NULL;
    field_free(measure);
    if (!unit)
        return false;
    if (field->number == FIELD_PERIOD_MEASURE) {
        parser->period_unit_ns = unit_in_ns(unit);
        return true;
    }
    if (parser->measures == 0)
        snprintf(parser->first_measure, sizeof parser->first_measure, "%.40s/%.40s", name, unit);
    int rank = rank_of_measure(name, unit);
    if (rank > parser->column_rank) {
        parser->column = parser->measures;
        parser->column_rank = rank;
        parser->unit_ns = unit_in_ns(unit);
    }
    parser->measures++;
    return true;
}

/* Reads a comment that carries one of our fields (see schema.h). False if the comment is ordinary text. */
static bool read_field_comment(struct pprof_parser *parser, const char *text)
{
    struct profile_sampling sampling = {0};
    if (starts_with(text, PPROF_KIND_COMMENT)) {
        unsigned long kind = strtoul(text + strlen(PPROF_KIND_COMMENT), NULL, 10);
        parser->next_kind = kind < COMMENT_KINDS ? (enum comment_kind)kind : COMMENT_PLAIN;
    } else if (starts_with(text, PPROF_MAX_WEIGHT_COMMENT)) {
        sampling.max_weight = strtoull(text + strlen(PPROF_MAX_WEIGHT_COMMENT), NULL, 10);
    } else if (strcmp(text, PPROF_STATES_LEFT_OUT_COMMENT) == 0) {
        sampling.states_left_out = true;
    } else {
        return false;
    }
    profile_add_sampling(parser->file.reader->profile, &sampling);
    return true;
}

static bool is_application_comment(const char *text)
{
    struct error ignored;
    return starts_with(text, PROFILE_APPLICATION) &&
           regex_check("app", text + strlen(PROFILE_APPLICATION), &ignored);
}

static bool read_comment(struct pprof_parser *parser, uint64_t index)
{
    struct reader *reader = parser->file.reader;
    const char *text = pprof_string(&parser->file, (int64_t)index);
    if (!text)
        return false;
    if (starts_with(text, PPROF_VERSION_COMMENT)) {
        parser->file.is_ours = true;
        parser->version = strtol(text + strlen(PPROF_VERSION_COMMENT), NULL, 10);
        if (parser->version > PPROF_VERSION)
            return reader_fail(reader,
                               "the file has format %ld, and this wallprof reads up to %d; use a later one",
                               parser->version, PPROF_VERSION);
        return true;
    }
    if (starts_with(text, PPROF_LIMITS_COMMENT) || read_field_comment(parser, text))
        return true;
    enum comment_kind kind = parser->next_kind;
    parser->next_kind = COMMENT_PLAIN;
    if (parser->version == 1 || parser->version == 2)
        kind = pprof_migrate_note(reader->profile, text);
    if (kind == COMMENT_APPLICATION && !is_application_comment(text))
        return reader_fail(reader, "the application's regex is corrupt");
    if (reader->profile->comment_count == MAX_COMMENTS)
        return reader_fail(reader, "there are more than %d comments", MAX_COMMENTS);
    reader->table_bytes += strlen(text);
    if (reader->table_bytes > reader->max_bytes ||
        !profile_comment_of_kind(reader->profile, kind, text, reader->err))
        return reader_fail_full(reader);
    return true;
}

static bool read_comments(struct pprof_parser *parser, const struct field *field)
{
    if (!field->bytes)
        return read_comment(parser, field->value);
    for (const uint8_t *at = field->bytes, *end = at + field->length; at < end;) {
        uint64_t index;
        if (!take_varint(&at, end, &index))
            return reader_fail(parser->file.reader, "the list of comments is corrupt");
        if (!read_comment(parser, index))
            return false;
    }
    return true;
}

static bool read_time(struct pprof_parser *parser, uint64_t value, int64_t unit_ns, int64_t *time_ns)
{
    if (value >= (uint64_t)(MAX_TIME_NS / unit_ns))
        return reader_fail(parser->file.reader, "a time is negative, or more than 146 years");
    *time_ns = (int64_t)value * unit_ns;
    return true;
}

static bool read_header(void *context, const struct field *field)
{
    struct pprof_parser *parser = context;
    switch (field->number) {
    case FIELD_MEASURE:
    case FIELD_PERIOD_MEASURE:
        return read_measure(parser, field);
    case FIELD_START:
        return read_time(parser, field->value, 1, &parser->times.start_unix_ns);
    case FIELD_DURATION:
        return read_time(parser, field->value, 1, &parser->times.duration_ns);
    case FIELD_PERIOD:
        parser->period = field->value;
        return true;
    case FIELD_COMMENT:
        return read_comments(parser, field);
    default:
        return true;
    }
}

/* Sets *value to the chosen column, in nanoseconds if it is a time. Free the sample with field_free. NULL,
 * with err set, on failure. */
static Pprof__Sample *unpack_sample(struct pprof_parser *parser, const struct field *field, int64_t *value)
{
    struct reader *reader = parser->file.reader;
    Pprof__Sample *sample = field_unpack(reader, field, &pprof__sample__descriptor);
    if (!sample)
        return NULL;
    if (sample->n_values != parser->measures)
        reader_fail(reader, "a sample has %zu values for %zu types", sample->n_values, parser->measures);
    else if (sample->values[parser->column] < 0)
        reader_fail(reader, "a sample is negative; give a profile, not the difference of two");
    else if (__builtin_mul_overflow(sample->values[parser->column], parser->unit_ns ? parser->unit_ns : 1,
                                    value))
        reader_fail(reader, "a sample has more than 292 years");
    else
        return sample;
    field_free(sample);
    return NULL;
}

/* Shortens the interval until it divides the sample's time. A file that was merged from several may have
 * times that are not multiples of its period. */
static bool fit_interval(void *context, const struct field *field)
{
    struct pprof_parser *parser = context;
    if (field->number != FIELD_SAMPLE)
        return true;
    int64_t time_ns = 0;
    Pprof__Sample *sample = unpack_sample(parser, field, &time_ns);
    if (!sample)
        return false;
    parser->times.interval_ns = common_interval(parser->times.interval_ns, time_ns);
    field_free(sample);
    return true;
}

/* For another tool's sample, which names its thread, perhaps as "[web-1 tid=12]", but no pool. */
static bool add_in_pool_of_thread(struct pprof_parser *parser, struct profile_labels labels, uint32_t stack,
                                  uint64_t ticks)
{
    struct reader *reader = parser->file.reader;
    char *text = strdup(labels.thread);
    const char *thread = text ? foreign_thread_name(text) : NULL;
    if (thread)
        labels.thread = thread;
    char *pool = pool_namer_name(parser->namer, labels.thread);
    labels.pool = pool;
    uint32_t id;
    bool ok = text && pool ? reader_add(reader, &labels, stack, ticks, &id) : reader_fail_full(reader);
    free(pool);
    free(text);
    return ok;
}

static bool add_sample(struct pprof_parser *parser, const Pprof__Sample *sample, uint64_t ticks)
{
    uint32_t stack = STACK_ROOT;
    for (size_t i = sample->n_location_ids; i-- > 0;)
        if (!pprof_push(&parser->file, &stack, sample->location_ids[i]))
            return false;
    struct profile_labels labels;
    if (!pprof_read_labels(&parser->file, sample->labels, sample->n_labels, &labels))
        return false;
    reader_infer_state(parser->file.reader, &labels, stack);
    if (parser->namer && labels.thread && strcmp(labels.pool, UNNAMED_POOL) == 0)
        return add_in_pool_of_thread(parser, labels, stack, ticks);
    uint32_t id;
    return reader_add(parser->file.reader, &labels, stack, ticks, &id);
}

static bool read_sample(void *context, const struct field *field)
{
    struct pprof_parser *parser = context;
    if (field->number != FIELD_SAMPLE)
        return true;
    int64_t value = 0;
    Pprof__Sample *sample = unpack_sample(parser, field, &value);
    if (!sample)
        return false;
    uint64_t ticks = (uint64_t)(parser->unit_ns ? value / parser->times.interval_ns : value);
    bool ok = true;
    if (ticks > 0)
        ok = add_sample(parser, sample, ticks);
    field_free(sample);
    return ok;
}

static bool prepare_for_foreign(struct pprof_parser *parser, struct reader *reader)
{
    parser->namer = pool_namer_new(NULL, reader->err);
    if (!parser->namer)
        return reader_fail_full(reader);
    if (!reader_expect_foreign(reader))
        return false;
    if (parser->unit_ns || (parser->period && parser->period_unit_ns))
        return true;
    return reader_note(reader,
                       "the file does not say what time a sample stands for, so it is taken as %g ms; "
                       "--interval changes that",
                       (double)parser->times.interval_ns / NS_PER_MS);
}

static bool parse(struct pprof_parser *parser, struct reader *reader)
{
    if (!fields_visit(reader, read_header, parser))
        return false;
    if (parser->column_rank == 0)
        return reader_fail(
            reader,
            "no sample type is a time or a count of samples (the first is '%s'); this is no profile of time",
            text_printable(parser->first_measure));
    if (!parser->file.is_ours && !prepare_for_foreign(parser, reader))
        return false;
    if (parser->period && parser->period_unit_ns &&
        !read_time(parser, parser->period, parser->period_unit_ns, &parser->times.interval_ns))
        return false;
    profile_set_times(reader->profile, &parser->times);
    reader->keeps_idle = parser->version >= 3;
    bool has_extension = false;
    if (parser->version >= 2 && !pprof_read_extension(&parser->file, &has_extension))
        return false;
    if (has_extension)
        return true;
    if (parser->version >= 2 && !profile_comment(reader->profile, LOST_NOTE, reader->err))
        return false;
    if (parser->unit_ns && !fields_visit(reader, fit_interval, parser))
        return false;
    profile_set_times(reader->profile, &parser->times);
    return fields_visit(reader, read_sample, parser);
}

bool reader_parse_pprof(struct reader *reader)
{
    struct pprof_parser parser = {.times = profile_times(reader->profile)};
    bool ok = pprof_index(&parser.file, reader) && parse(&parser, reader);
    pool_namer_free(parser.namer);
    pprof_clear(&parser.file);
    return ok;
}
