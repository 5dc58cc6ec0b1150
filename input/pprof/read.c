/* Reads the fields of pprof that every tool writes. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "input/pprof/migrate.h"
#include "input/pprof/tables.h"

#define LOST_NOTE \
    PROFILE_NOTE "another tool rewrote the file, so it has no timeline and no stacks of lock owners"

enum { MAX_COMMENTS = 1 << 16 };

struct parser {
    struct pprof_file file;
    struct profile_times times;
    uint64_t period;
    int64_t period_unit_ns;      /* 0 if it is no time */
    long version;                /* 0 if the file is not ours */
    enum comment_kind next_kind; /* of the comment that follows */
    size_t measures;
    size_t column;   /* of the values that are read */
    int column_rank; /* 0 until one is chosen */
    int64_t unit_ns; /* of those values; 0 if they count periods */
};

/* 0 if it is no unit of time. */
static int64_t unit_in_ns(const char *unit)
{
    static const char *const names[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    int64_t unit_ns = 1;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++, unit_ns *= 1000)
        if (strcmp(unit, names[i]) == 0)
            return unit_ns;
    return 0;
}

/* Prefers wall time to another time, and that to a count of samples. */
static bool read_measure(struct parser *parser, const struct field *field)
{
    Pprof__Measure *measure = field_unpack(parser->file.reader, field, &pprof__measure__descriptor);
    const char *name = measure ? pprof_string(&parser->file, measure->name_text) : NULL;
    const char *unit = name ? pprof_string(&parser->file, measure->unit_text) : NULL;
    field_free(measure);
    if (!unit)
        return false;
    if (field->number == FIELD_PERIOD_MEASURE) {
        parser->period_unit_ns = unit_in_ns(unit);
        return true;
    }
    int rank = unit_in_ns(unit) ? 2 + (strcmp(name, "wall") == 0) : strcmp(name, "samples") == 0;
    if (rank > parser->column_rank) {
        parser->column = parser->measures;
        parser->column_rank = rank;
        parser->unit_ns = unit_in_ns(unit);
    }
    parser->measures++;
    return true;
}

/* True if the comment is one of our fields, and so is no text for people. */
static bool read_field_comment(struct parser *parser, const char *text)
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

static bool read_comment(struct parser *parser, uint64_t index)
{
    struct reader *reader = parser->file.reader;
    const char *text = pprof_string(&parser->file, (int64_t)index);
    if (!text)
        return false;
    if (starts_with(text, PPROF_VERSION_COMMENT)) {
        parser->file.is_ours = true;
        parser->version = strtol(text + strlen(PPROF_VERSION_COMMENT), NULL, 10);
        return parser->version <= PPROF_VERSION ||
               reader_fail(reader,
                           "the file has format %ld, and this wallprof reads up to %d; use a later one",
                           parser->version, PPROF_VERSION);
    }
    if (starts_with(text, PPROF_LIMITS_COMMENT) || read_field_comment(parser, text))
        return true;
    enum comment_kind kind = parser->next_kind;
    parser->next_kind = COMMENT_PLAIN;
    if (parser->version == 1 || parser->version == 2)
        kind = pprof_migrate_note(reader->profile, text);
    if (reader->profile->comment_count == MAX_COMMENTS)
        return reader_fail(reader, "there are more than %d comments", MAX_COMMENTS);
    reader->table_bytes += strlen(text);
    return (reader->table_bytes <= reader_room(reader).ceiling_bytes &&
            profile_comment_of_kind(reader->profile, kind, text, reader->err)) ||
           reader_fail_full(reader);
}

static bool read_comments(struct parser *parser, const struct field *field)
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

static bool read_time(struct parser *parser, uint64_t value, int64_t unit_ns, int64_t *time_ns)
{
    if (value >= (uint64_t)(MAX_TIME_NS / unit_ns))
        return reader_fail(parser->file.reader, "a time is negative, or more than 146 years");
    *time_ns = (int64_t)value * unit_ns;
    return true;
}

static bool read_heading(void *context, const struct field *field)
{
    struct parser *parser = context;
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

/* The caller gives it to field_free. NULL, with err set, on failure. */
static Pprof__Sample *unpack_sample(struct parser *parser, const struct field *field, int64_t *value)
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

/* A file that was merged from several may have times that are no multiples of its period. */
static bool fit_interval(void *context, const struct field *field)
{
    struct parser *parser = context;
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

static bool add_sample(struct parser *parser, const Pprof__Sample *sample, uint64_t ticks)
{
    uint32_t stack = STACK_ROOT;
    for (size_t i = sample->n_location_ids; i-- > 0;)
        if (!pprof_push(&parser->file, &stack, sample->location_ids[i]))
            return false;
    struct profile_labels labels;
    if (!pprof_read_labels(&parser->file, sample->labels, sample->n_labels, &labels))
        return false;
    reader_judge(parser->file.reader, &labels, stack);
    uint32_t id;
    return reader_add(parser->file.reader, &labels, stack, ticks, &id);
}

static bool read_sample(void *context, const struct field *field)
{
    struct parser *parser = context;
    if (field->number != FIELD_SAMPLE)
        return true;
    int64_t value = 0;
    Pprof__Sample *sample = unpack_sample(parser, field, &value);
    uint64_t ticks = (uint64_t)(parser->unit_ns ? value / parser->times.interval_ns : value);
    bool good = sample && (ticks == 0 || add_sample(parser, sample, ticks));
    field_free(sample);
    return good;
}

static bool parse(struct parser *parser, struct reader *reader)
{
    if (!fields_visit(reader, read_heading, parser))
        return false;
    if (parser->column_rank == 0)
        return reader_fail(reader,
                           "no sample type is a time or a count of samples; this is no profile of time");
    if (parser->period && parser->period_unit_ns &&
        !read_time(parser, parser->period, parser->period_unit_ns, &parser->times.interval_ns))
        return false;
    profile_set_times(reader->profile, &parser->times);
    bool restored = false;
    if (parser->version >= 2 && !pprof_restore(&parser->file, &restored))
        return false;
    if (restored)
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
    struct parser parser = {.times = profile_times(reader->profile)};
    bool good = pprof_index(&parser.file, reader) && parse(&parser, reader);
    pprof_clear(&parser.file);
    return good;
}
