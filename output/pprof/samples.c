#include "output/pprof/samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/request/context.h"

/* A sample as pprof has it. The profile's samples that differ only in the owner's stack become one, since
 * that stack has no label. */
struct standard_sample {
    uint32_t stack;
    uint32_t label_set; /* in sample_writer.label_sets */
    uint64_t ticks;
};

struct sample_writer {
    struct pprof_writer *writer;
    struct intern_table samples;
    struct intern_table label_sets; /* values as from pprof_label_values */
    uint64_t *path;                 /* one sample's locations */
    size_t later_bytes;             /* about what the samples in the table, and their frames, will take */
};

static bool merge_sample(struct sample_writer *samples, const struct sample *sample)
{
    const size_t bytes_per_frame = 2;
    const size_t bytes_of_labels = 64;
    uint32_t values[LABEL_COUNT];
    pprof_label_values(samples->writer, &sample->labels, values);
    struct standard_sample key = {sample->stack, table_intern(&samples->label_sets, values, NO_BUDGET), 0};
    uint32_t id = key.label_set == NO_ID ? NO_ID : table_intern(&samples->samples, &key, NO_BUDGET);
    if (id == NO_ID)
        return no_memory();
    struct standard_sample *row = table_row(&samples->samples, id);
    if (row->ticks == 0)
        samples->later_bytes +=
            node_at(samples->writer->profile, sample->stack)->depth * bytes_per_frame + bytes_of_labels;
    row->ticks += sample->ticks;
    return true;
}

/* Puts the stack's location ids in samples->path, leaf first, and returns their number. */
static size_t fill_path(struct sample_writer *samples, uint32_t stack)
{
    const struct profile *profile = samples->writer->profile;
    size_t depth = 0;
    for (; stack != STACK_ROOT; stack = node_at(profile, stack)->parent)
        samples->path[depth++] = pprof_location(samples->writer, node_at(profile, stack)->frame);
    return depth;
}

static int64_t part_of_text(struct pprof_writer *writer, const char *text, size_t length)
{
    char part[MAX_REQUEST_TEXT_BYTES + 1];
    snprintf(part, sizeof part, "%.*s", (int)min_u64(length, MAX_REQUEST_TEXT_BYTES), text);
    return pprof_text(writer, part);
}

/* Adds a label for each entry of the context, which may be NULL. */
static void add_context(struct pprof_writer *writer, struct pprof_labels *labels, const char *context)
{
    char copy[MAX_REQUEST_TEXT_BYTES + 1]; /* the context may lie in the string table, which grows */
    snprintf(copy, sizeof copy, "%s", context ? context : "");
    const char *rest = copy;
    struct context_entry entry;
    for (int i = 0; i < MAX_CONTEXT_KEYS && context_next(&rest, &entry); i++) {
        int64_t key_text = part_of_text(writer, entry.key, entry.key_length);
        pprof_labels_add(labels, key_text, part_of_text(writer, entry.value, entry.value_length));
    }
}

static void add_id(struct pprof_writer *writer, struct pprof_labels *labels, const char *key, const char *id)
{
    if (!id)
        return;
    int64_t key_text = pprof_text(writer, key);
    pprof_labels_add(labels, key_text, pprof_text(writer, id));
}

/* request is NULL, or the one whose ticks these are. */
static bool put_sample(struct sample_writer *samples, const struct standard_sample *sample,
                       const struct request *request)
{
    struct pprof_writer *writer = samples->writer;
    uint32_t values[LABEL_COUNT];
    memcpy(values, table_row(&samples->label_sets, sample->label_set), sizeof values);
    uint32_t context = values[LABEL_CONTEXT];
    values[LABEL_CONTEXT] = NO_ID;
    struct pprof_labels labels;
    pprof_labels_fill(writer, values, &labels);
    if (request) {
        add_context(writer, &labels, request->texts[REQUEST_CONTEXT]);
        add_id(writer, &labels, "trace_id", request->texts[REQUEST_TRACE_ID]);
        add_id(writer, &labels, "span_id", request->texts[REQUEST_SPAN_ID]);
    } else if (context != NO_ID) {
        add_context(writer, &labels, strings_text(&writer->strings, context));
    }
    uint64_t wall_ns = sample->ticks * (uint64_t)writer->profile->times.interval_ns;
    Pprof__Sample message = PPROF__SAMPLE__INIT;
    message.n_location_ids = fill_path(samples, sample->stack);
    message.location_ids = samples->path;
    message.n_values = 2;
    message.values = (int64_t[]){(int64_t)sample->ticks, (int64_t)wall_ns};
    message.n_labels = labels.count;
    message.labels = labels.present;

    Pprof__Profile outer = PPROF__PROFILE__INIT;
    outer.n_samples = 1;
    outer.samples = (Pprof__Sample *[]){&message};
    writer->sample_count++;
    return pprof_put(writer, &outer);
}

/* The row of the sample that has the step's ticks, or NO_ID. */
static uint32_t find_sample(struct sample_writer *samples, const struct request_step *step)
{
    struct sample sample;
    request_step_read(samples->writer->profile, step, &sample);
    uint32_t values[LABEL_COUNT];
    pprof_label_values(samples->writer, &sample.labels, values);
    struct standard_sample key = {sample.stack, table_find(&samples->label_sets, values), 0};
    return table_find(&samples->samples, &key);
}

/* Takes the request's ticks out of the samples in the table, and writes them as samples with its ids. */
static bool put_samples_of_request(struct sample_writer *samples, const struct request *request)
{
    uint32_t rows[MAX_REQUEST_STEPS];
    uint64_t ticks[MAX_REQUEST_STEPS] = {0};
    size_t count = 0;
    int64_t end_tick = request_end_tick(request);
    for (uint32_t step = request->step_count; step-- > 0 && end_tick > 0;) {
        rows[count] = find_sample(samples, &request->steps[step]);
        size_t same = 0;
        while (rows[same] != rows[count])
            same++;
        count += same == count;
        ticks[same] += min_u64(request->steps[step].ticks, (uint64_t)end_tick);
        end_tick -= request->steps[step].ticks;
    }
    for (size_t i = 0; i < count; i++) {
        if (rows[i] == NO_ID)
            continue;
        struct standard_sample *row = table_row(&samples->samples, rows[i]);
        struct standard_sample part = {row->stack, row->label_set, min_u64(row->ticks, ticks[i])};
        row->ticks -= part.ticks;
        if (part.ticks > 0 && !put_sample(samples, &part, request))
            return false;
    }
    return true;
}

/* Whether the request has a label that the samples lack. */
static bool has_own_labels(const struct profile *profile, const struct request *request)
{
    if (request->texts[REQUEST_TRACE_ID])
        return true;
    struct sample last;
    request_step_read(profile, &request->steps[request->step_count - 1], &last);
    return request->texts[REQUEST_CONTEXT] &&
           (!last.labels.context || strcmp(last.labels.context, request->texts[REQUEST_CONTEXT]) != 0);
}

static bool has_room_for(const struct sample_writer *samples, const struct request *request)
{
    const struct pprof_writer *writer = samples->writer;
    const size_t margin_bytes = 64 << 10;
    size_t string_bytes = writer->strings.text_bytes + (size_t)2 * writer->strings.index.count;
    size_t bytes = writer->bytes + string_bytes + samples->later_bytes + margin_bytes;
    for (uint32_t i = 0; i < request->step_count; i++)
        bytes += (size_t)2 * node_at(writer->profile, request->steps[i].stack)->depth;
    size_t count = writer->sample_count + samples->samples.count + request->step_count;
    return bytes <= PYROSCOPE_BYTES && count <= PYROSCOPE_SAMPLES;
}

/* Gives ids to as many requests as Pyroscope's limits allow, roughly the slowest first. */
static bool put_samples_of_requests(struct sample_writer *samples)
{
    const struct profile *profile = samples->writer->profile;
    for (uint64_t bound = UINT64_C(1) << 32; bound > 1; bound /= 2) {
        struct request request;
        for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);) {
            if (request.ticks >= bound || request.ticks < bound / 2 || !has_own_labels(profile, &request))
                continue;
            if (has_room_for(samples, &request) && !put_samples_of_request(samples, &request))
                return false;
        }
    }
    return true;
}

static bool put_all(struct sample_writer *samples)
{
    struct sample sample;
    for (size_t cursor = 0; profile_next_kept_sample(samples->writer->profile, &cursor, &sample);)
        if (!merge_sample(samples, &sample))
            return false;
    if (!put_samples_of_requests(samples))
        return false;
    for (uint32_t id = 0; id < samples->samples.count; id++) {
        const struct standard_sample *row = table_row(&samples->samples, id);
        if (row->ticks > 0 && !put_sample(samples, row, NULL))
            return false;
    }
    return true;
}

bool pprof_put_samples(struct pprof_writer *writer)
{
    const size_t bytes_per_location = 32; /* with its function */
    const struct call_tree *tree = &writer->profile->tree;
    struct sample_writer samples = {
        .writer = writer,
        .samples = EMPTY_TABLE(struct standard_sample, 2),
        .label_sets = EMPTY_TABLE(uint32_t[LABEL_COUNT], LABEL_COUNT),
        .path = calloc(tree->max_depth, sizeof(uint64_t)),
        .later_bytes = tree->names.text_bytes + tree->frames.count * bytes_per_location,
    };
    bool ok = samples.path ? put_all(&samples) : no_memory();
    table_clear(&samples.samples);
    table_clear(&samples.label_sets);
    free(samples.path);
    return ok;
}
