/* Writes the standard fields of pprof. Its samples are written in samples.c, and wallprof's own fields in
 * extension.c. */
#include "output/pprof/write.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/pprof/extension.h"
#include "output/pprof/samples.h"

enum {
    MAPPING_ID = 1,
    TRAILER_BYTES = 64, /* at most */
};

struct function_key {
    uint32_t name; /* in call_tree.names */
    uint32_t file;
};

static int64_t name_index(struct pprof_writer *writer, uint32_t name)
{
    return pprof_text(writer, strings_text(&writer->profile->tree.names, name));
}

static Pprof__Measure measure(struct pprof_writer *writer, const char *name, const char *unit)
{
    Pprof__Measure result = PPROF__MEASURE__INIT;
    result.name_text = pprof_text(writer, name);
    result.unit_text = pprof_text(writer, unit);
    return result;
}

static bool put_header(struct pprof_writer *writer)
{
    pprof_text(writer, "");
    Pprof__Measure samples = measure(writer, "samples", "count");
    Pprof__Measure wall = measure(writer, "wall", "nanoseconds");
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.file_text = pprof_text(writer, "java");
    mapping.knows_functions = mapping.knows_files = mapping.knows_lines = mapping.knows_inlining = true;

    Pprof__Profile outer = PPROF__PROFILE__INIT;
    outer.n_measures = 2;
    outer.measures = (Pprof__Measure *[]){&samples, &wall};
    outer.default_measure_text = wall.name_text;
    outer.n_mappings = 1;
    outer.mappings = (Pprof__Mapping *[]){&mapping};
    outer.period_measure = &wall;
    outer.period = writer->profile->times.interval_ns;
    outer.start_unix_ns = writer->profile->times.start_unix_ns;
    outer.duration_ns = writer->profile->times.duration_ns;
    return pprof_put(writer, &outer);
}

static bool put_comment(struct pprof_writer *writer, const char *text)
{
    Pprof__Profile outer = PPROF__PROFILE__INIT;
    outer.n_comments_text = 1;
    outer.comments_text = (int64_t[]){pprof_text(writer, text)};
    return pprof_put(writer, &outer);
}

static bool put_number_comment(struct pprof_writer *writer, const char *start, uint64_t number)
{
    char text[64];
    snprintf(text, sizeof text, "%s%" PRIu64, start, number);
    return put_comment(writer, text);
}

static bool put_comments(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    if (!put_number_comment(writer, PPROF_VERSION_COMMENT, PPROF_VERSION))
        return false;
    for (size_t i = 0; i < profile->comment_count; i++) {
        const struct comment *comment = &profile->comments[i];
        if (comment->kind != COMMENT_PLAIN && !put_number_comment(writer, PPROF_KIND_COMMENT, comment->kind))
            return false;
        if (!put_comment(writer, comment->text))
            return false;
    }
    if (profile->sampling.states_left_out && !put_comment(writer, PPROF_STATES_LEFT_OUT_COMMENT))
        return false;
    if (profile->sampling.max_weight <= 1)
        return true;
    return put_number_comment(writer, PPROF_MAX_WEIGHT_COMMENT, profile->sampling.max_weight);
}

static bool put_location(struct pprof_writer *writer, uint32_t id)
{
    const struct frame *frame = frame_at(writer->profile, writer->frame_of_location[id]);
    uint32_t row =
        table_intern(&writer->functions, &(struct function_key){frame->function, frame->file}, NO_BUDGET);
    if (row == NO_ID)
        return no_memory();
    Pprof__Line line = PPROF__LINE__INIT;
    line.function_id = row + 1;
    line.number = frame->line;
    Pprof__Location message = PPROF__LOCATION__INIT;
    message.id = id;
    message.mapping_id = MAPPING_ID;
    message.n_lines = 1;
    message.lines = (Pprof__Line *[]){&line};

    Pprof__Profile outer = PPROF__PROFILE__INIT;
    outer.n_locations = 1;
    outer.locations = (Pprof__Location *[]){&message};
    return pprof_put(writer, &outer);
}

static bool put_function(struct pprof_writer *writer, uint32_t row)
{
    const struct function_key *function = table_row(&writer->functions, row);
    Pprof__Function message = PPROF__FUNCTION__INIT;
    message.id = row + 1;
    message.name_text = name_index(writer, function->name);
    message.file_text = name_index(writer, function->file);

    Pprof__Profile outer = PPROF__PROFILE__INIT;
    outer.n_functions = 1;
    outer.functions = (Pprof__Function *[]){&message};
    return pprof_put(writer, &outer);
}

static bool put_string(struct pprof_writer *writer, uint32_t id)
{
    Pprof__Profile outer = PPROF__PROFILE__INIT;
    outer.n_strings = 1;
    outer.strings = (char *[]){(char *)strings_text(&writer->strings, id)};
    return pprof_put(writer, &outer);
}

static bool has_too_deep_stack(const struct profile *profile)
{
    if (profile->tree.max_depth <= PYROSCOPE_DEPTH)
        return false;
    struct sample sample;
    for (size_t cursor = 0; profile_next_kept_sample(profile, &cursor, &sample);)
        if (node_at(profile, sample.stack)->depth > PYROSCOPE_DEPTH)
            return true;
    return false;
}

static const char *find_warning(const struct pprof_writer *writer)
{
    if (writer->sample_count > PYROSCOPE_SAMPLES)
        return PPROF_LIMITS_COMMENT "more than 16,000 samples";
    if (writer->bytes + TRAILER_BYTES > PYROSCOPE_BYTES)
        return PPROF_LIMITS_COMMENT "more than 2 MiB uncompressed";
    if (has_too_deep_stack(writer->profile))
        return PPROF_LIMITS_COMMENT "stacks of more than 1,000 frames, which it cuts";
    return NULL;
}

/* The warning depends on the file's size, so it comes last, and its string follows all others. */
static bool put_warning(struct pprof_writer *writer)
{
    writer->warning = find_warning(writer);
    if (!writer->warning)
        return true;
    uint32_t written_strings = writer->strings.index.count;
    if (!put_comment(writer, writer->warning))
        return false;
    if (writer->strings.index.count == written_strings)
        return true;
    return put_string(writer, written_strings);
}

/* The order matters: samples give ids to locations, locations to functions, and all of them to strings. */
static bool put_all(struct pprof_writer *writer)
{
    if (!put_header(writer) || !put_comments(writer))
        return false;
    if (!pprof_put_extension(writer))
        return false;
    if (!writer->is_compact && !pprof_put_samples(writer))
        return false;
    for (uint32_t id = 1; id <= writer->location_count; id++)
        if (!put_location(writer, id))
            return false;
    for (uint32_t row = 0; row < writer->functions.count; row++)
        if (!put_function(writer, row))
            return false;
    for (uint32_t id = 0; id < writer->strings.index.count; id++)
        if (!put_string(writer, id))
            return false;
    if (!put_warning(writer))
        return false;
    return pprof_put_trailer(writer);
}

static bool run_writer(const struct profile *profile, gzFile out, bool is_compact, const char **warning)
{
    struct pprof_writer writer = {
        .profile = profile,
        .out = out,
        .is_compact = is_compact,
        .strings = strings_empty(),
        .functions = EMPTY_TABLE(struct function_key, 2),
        .location_of_frame = calloc(profile->tree.frames.count, sizeof(uint32_t)),
        .frame_of_location = calloc((size_t)profile->tree.frames.count + 1, sizeof(uint32_t)),
    };
    bool ok = writer.location_of_frame && writer.frame_of_location ? put_all(&writer) : no_memory();
    *warning = writer.warning;
    strings_clear(&writer.strings);
    table_clear(&writer.functions);
    free(writer.location_of_frame);
    free(writer.frame_of_location);
    free(writer.buffer);
    return ok;
}

bool pprof_write(const struct profile *profile, gzFile out, const char **warning)
{
    return run_writer(profile, out, false, warning);
}

bool pprof_write_compact(const struct profile *profile, gzFile out)
{
    const char *ignored;
    return run_writer(profile, out, true, &ignored);
}
