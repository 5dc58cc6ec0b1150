#include "input/pprof/extension.h"

#include <zlib.h>

#include "input/pprof/hangs.h"
#include "input/pprof/requests.h"
#include "profile/time/figures.h"
#include "profile/time/timeline.h"
#include "profile/wait/chain.h"

/* Replaces the stacks of idle time that the writer left out. The name has no brackets, so that analyses take
 * it for a wait for work. */
static const struct profile_frame dropped_frame = {"idle", "", 0};

/* The file numbers its stacks, label sets and hops. These map the numbers to what they stand for. */
struct stack_row {
    uint32_t number;
    uint32_t stack;
};

struct labels_row {
    uint32_t number;
    struct profile_labels labels;
};

struct hop_row {
    uint32_t number;
    uint32_t chain;
    uint32_t length;
};

struct step_labels_row {
    uint32_t number;
    uint32_t labels; /* as in struct request_step */
};

struct extension_reader {
    struct pprof_file *file;
    struct reader *reader;
    struct field last_field; /* of the extension; it must hold the trailer */
    size_t last_position;    /* 0 if the file has no extension */
    struct intern_table stacks, label_sets, hops, step_labels;
    uint32_t request_source; /* see pprof_read_request */
};

static bool fail_corrupt(struct extension_reader *extension, const char *what)
{
    return reader_fail(extension->reader, "%s is corrupt", what);
}

static bool append(struct extension_reader *extension, struct intern_table *table, const void *row)
{
    if (table_intern(table, row, reader_budget(extension->reader)) == NO_ID)
        return reader_fail_full(extension->reader);
    return true;
}

static uint32_t stack_numbered(const struct extension_reader *extension, uint32_t number)
{
    return ((const struct stack_row *)table_row(&extension->stacks, number))->stack;
}

static bool read_stacks(struct extension_reader *extension, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i += 2) {
        uint32_t number = extension->stacks.count;
        if (i + 1 == count || words[i] == 0 || words[i] > number)
            return fail_corrupt(extension, "the tree of stacks");
        struct stack_row row = {number, stack_numbered(extension, number - words[i])};
        if (!pprof_push(extension->file, &row.stack, words[i + 1]) ||
            !append(extension, &extension->stacks, &row))
            return false;
    }
    return true;
}

static bool read_label_set(struct extension_reader *extension, const Pprof__LabelSet *set)
{
    struct labels_row row = {.number = extension->label_sets.count};
    if (!pprof_read_labels(extension->file, set->labels, set->n_labels, &row.labels))
        return false;
    if (row.labels.context == extension->file->context) /* labels of a later version */
        row.labels.context = NULL;
    return append(extension, &extension->label_sets, &row);
}

static bool read_hop(struct extension_reader *extension, const Pprof__Hop *message)
{
    if (message->previous >= extension->hops.count || message->stack >= extension->stacks.count ||
        message->kind >= HOP_KINDS || message->end >= CHAIN_ENDS)
        return fail_corrupt(extension, "a chain of waits");
    struct profile_labels labels;
    if (!pprof_read_labels(extension->file, message->labels, message->n_labels, &labels))
        return false;
    const struct hop_row *previous = table_row(&extension->hops, message->previous);
    if (previous->length == MAX_HOPS || !labels.lock.owner_pool)
        return fail_corrupt(extension, "a chain of waits");
    struct hop hop = {
        .kind = (enum hop_kind)message->kind,
        .target = labels.lock,
        .is_inferred = message->inferred,
        .total = message->total,
        .end = (enum chain_end)message->end,
    };
    hop.target.owner_stack = stack_numbered(extension, message->stack);
    struct profile *profile = extension->reader->profile;
    struct hop_row row = {.number = extension->hops.count,
                          .chain = chain_append(profile, previous->chain, &hop),
                          .length = previous->length + 1};
    if (row.chain == NO_CHAIN || !profile_fits_read_limit(profile))
        return reader_fail_full(extension->reader);
    return append(extension, &extension->hops, &row);
}

/* 0 if the sample is corrupt. */
static uint64_t ticks_of(const Pprof__ExtSample *sample, bool has_timeline)
{
    if (!has_timeline)
        return sample->n_runs == 0 ? sample->ticks : 0;
    uint64_t ticks = 0;
    uint64_t end = 0;
    for (size_t i = 0; sample->n_runs % 3 == 0 && i < sample->n_runs; i += 3) {
        const uint64_t *triple = sample->runs + i;
        if (triple[0] > MAX_BUCKETS || triple[1] == 0 || triple[1] > MAX_BUCKETS || triple[2] > MAX_TICKS)
            return 0;
        end += triple[0] + triple[1];
        ticks += triple[1] * triple[2];
    }
    return end <= MAX_BUCKETS ? ticks : 0;
}

/* False if one of the numbers is not known. */
static bool find_labels(const struct extension_reader *extension, uint32_t label_set, uint32_t owner_stack,
                        uint32_t chain, struct profile_labels *labels)
{
    if (label_set >= extension->label_sets.count || owner_stack >= extension->stacks.count ||
        chain >= extension->hops.count)
        return false;
    *labels = ((const struct labels_row *)table_row(&extension->label_sets, label_set))->labels;
    labels->chain = ((const struct hop_row *)table_row(&extension->hops, chain))->chain;
    if (labels->lock.owner_pool)
        labels->lock.owner_stack = stack_numbered(extension, owner_stack);
    return true;
}

static bool read_ext_sample(struct extension_reader *extension, const Pprof__ExtSample *sample)
{
    struct reader *reader = extension->reader;
    uint64_t ticks = ticks_of(sample, reader->profile->timeline.bucket_ticks > 0);
    struct profile_labels labels;
    if (ticks == 0 || sample->stack >= extension->stacks.count ||
        !find_labels(extension, sample->label_set, sample->owner_stack, sample->chain, &labels))
        return fail_corrupt(extension, "a part of the recording");
    uint32_t stack = stack_numbered(extension, sample->stack);
    uint32_t sample_id;
    if (sample->stack_dropped && !reader_push(reader, &stack, &dropped_frame, &(uint32_t){NO_ID}))
        return false;
    if (!pprof_charge(extension->file, node_at(reader->profile, stack)->depth))
        return false;
    if (!reader_add(reader, &labels, stack, ticks, &sample_id))
        return false;
    struct run run = {0};
    for (size_t i = 0; i < sample->n_runs; i += 3) {
        run = (struct run){run.first_bucket + run.buckets + (uint32_t)sample->runs[i],
                           (uint32_t)sample->runs[i + 1], sample->runs[i + 2]};
        if (!timeline_restore(reader->profile, sample_id, run))
            return reader_fail_full(reader);
    }
    return true;
}

static bool read_pool(struct extension_reader *extension, const Pprof__Pool *pool)
{
    struct profile *profile = extension->reader->profile;
    const char *name = pprof_string(extension->file, pool->name_text);
    const char *home = pprof_string(extension->file, pool->home_text);
    if (!name || !home)
        return false;
    struct pool_facts known = profile_facts_of_pool(profile, name);
    if (pool->filtered_out_ticks > MAX_TICKS || pool->left_filter_ticks > MAX_TICKS || known.ran_ns ||
        known.queued_ns)
        return fail_corrupt(extension, "a pool");
    if (pool->has_home)
        profile_set_home(profile, name, home);
    profile_add_filtered_out(profile, name, true, pool->filtered_out_ticks);
    profile_add_filtered_out(profile, name, false, pool->left_filter_ticks);
    profile_add_cpu(profile, name, pool->ran_ns, pool->queued_ns);
    profile_add_evidence(profile, name, pool->evidence);
    if (!profile_fits_read_limit(profile))
        return reader_fail_full(extension->reader);
    return true;
}

static bool read_figure(struct extension_reader *extension, const Pprof__Figure *figure)
{
    struct profile *profile = extension->reader->profile;
    const char *name = pprof_string(extension->file, figure->name_text);
    const char *detail = pprof_string(extension->file, figure->detail_text);
    const char *pool = pprof_string(extension->file, figure->pool_text);
    if (!name || !detail || !pool)
        return false;
    if (figure->ticks == 0 || figure->ticks > MAX_TICKS || figure->first_tick > MAX_TICKS)
        return fail_corrupt(extension, "a figure");
    struct figure_entry entry = {
        .key = {.name = name, .detail = *detail ? detail : NULL, .pool = figure->has_pool ? pool : NULL},
        .when = {figure->first_tick, figure->ticks},
        .figure = {figure->count, figure->sum, figure->max},
    };
    /* A figure past the end would widen the buckets of the others, and could overflow when it is merged. */
    if (figure_entry_clip(&entry, (struct tick_range){0, duration_in_ticks(&profile->times)}))
        profile_add_figure_entry(profile, &entry);
    if (!profile_fits_read_limit(profile))
        return reader_fail_full(extension->reader);
    return true;
}

static bool read_hang(struct extension_reader *extension, Pprof__Hang *hang)
{
    for (size_t i = 0; i < hang->n_rows; i++) {
        if (hang->rows[i]->stack >= extension->stacks.count)
            return fail_corrupt(extension, "the stack of a deadlocked or stuck thread");
        hang->rows[i]->stack = stack_numbered(extension, hang->rows[i]->stack);
    }
    return pprof_read_hang(extension->file, hang);
}

static bool read_step_labels(struct extension_reader *extension, const Pprof__StepLabels *encoded)
{
    struct profile_labels labels;
    if (!find_labels(extension, encoded->label_set, encoded->owner_stack, encoded->chain, &labels))
        return fail_corrupt(extension, "a step of a request");
    struct profile *profile = extension->reader->profile;
    struct step_labels_row row = {.number = extension->step_labels.count,
                                  .labels = request_step_make(profile, &labels, STACK_ROOT, 1).labels};
    if (!profile_fits_read_limit(profile))
        return reader_fail_full(extension->reader);
    return append(extension, &extension->step_labels, &row);
}

static bool read_request(struct extension_reader *extension, Pprof__Request *request)
{
    for (size_t i = 0; i < request->n_steps; i += PPROF_WORDS_PER_STEP) {
        uint32_t *words = request->steps + i;
        if (request->n_steps - i < PPROF_WORDS_PER_STEP || words[0] >= extension->step_labels.count ||
            words[1] >= extension->stacks.count)
            return fail_corrupt(extension, "a step of a request");
        words[0] = ((const struct step_labels_row *)table_row(&extension->step_labels, words[0]))->labels;
        words[1] = stack_numbered(extension, words[1]);
        if (!pprof_charge(extension->file, node_at(extension->reader->profile, words[1])->depth))
            return false;
    }
    return pprof_read_request(extension->file, request, &extension->request_source);
}

static bool read_message(struct extension_reader *extension, const Pprof__WallprofExtension *message)
{
    if (!read_stacks(extension, message->stacks, message->n_stacks))
        return false;
    if (message->label_set && !read_label_set(extension, message->label_set))
        return false;
    if (message->hop && !read_hop(extension, message->hop))
        return false;
    if (message->sample && !read_ext_sample(extension, message->sample))
        return false;
    if (message->hang && !read_hang(extension, message->hang))
        return false;
    if (message->step_labels && !read_step_labels(extension, message->step_labels))
        return false;
    if (message->request && !read_request(extension, message->request))
        return false;
    if (message->latency && !pprof_read_latency(extension->file, message->latency))
        return false;
    if (message->pool && !read_pool(extension, message->pool))
        return false;
    if (message->figure && !read_figure(extension, message->figure))
        return false;
    return true;
}

static bool read_field(void *context, const struct field *field)
{
    struct extension_reader *extension = context;
    if (field->number != FIELD_EXTENSION)
        return true;
    Pprof__WallprofExtension *message =
        field_unpack(extension->reader, field, &pprof__wallprof_extension__descriptor);
    if (!message)
        return false;
    bool ok = read_message(extension, message);
    field_free(message);
    return ok;
}

static bool find_last_field(void *context, const struct field *field)
{
    struct extension_reader *extension = context;
    if (field->number == FIELD_EXTENSION) {
        extension->last_field = *field;
        extension->last_position = extension->reader->position;
    }
    return true;
}

/* Reads the extension only if the trailer's checksum is right. Another tool may have kept our fields while it
 * changed the samples or renumbered the strings. */
static bool read_with_trailer(struct extension_reader *extension, const Pprof__Trailer *trailer,
                              bool *was_read)
{
    struct reader *reader = extension->reader;
    if (!trailer)
        return reader_fail(reader, "the file is cut short after this field");
    if (trailer->version < 2 || trailer->version > PPROF_VERSION || trailer->bucket_ticks > MAX_TICKS)
        return fail_corrupt(extension, "the trailer");
    *was_read = trailer->checksum == crc32_z(0, (const Bytef *)reader->bytes, extension->last_position);
    if (!*was_read)
        return true;
    struct profile_times times = profile_times(reader->profile);
    if (trailer->bucket_ticks > 0 &&
        (uint64_t)(times.duration_ns / times.interval_ns) > trailer->bucket_ticks * MAX_BUCKETS)
        return fail_corrupt(extension, "the timeline");
    profile_begin_timeline(reader->profile, trailer->bucket_ticks);
    profile_set_threads(reader->profile,
                        &(struct profile_threads){trailer->matching_threads, trailer->total_threads});
    if (trailer->drops_idle)
        profile_drop_idle(reader->profile);
    if (!append(extension, &extension->stacks, &(struct stack_row){0, STACK_ROOT}))
        return false;
    if (!append(extension, &extension->hops, &(struct hop_row){.chain = NO_CHAIN}))
        return false;
    return fields_visit(reader, read_field, extension);
}

bool pprof_read_extension(struct pprof_file *file, bool *was_read)
{
    struct extension_reader extension = {
        .file = file,
        .reader = file->reader,
        .stacks = EMPTY_TABLE(struct stack_row, 1),
        .label_sets = EMPTY_TABLE(struct labels_row, 1),
        .hops = EMPTY_TABLE(struct hop_row, 1),
        .step_labels = EMPTY_TABLE(struct step_labels_row, 1),
    };
    if (!fields_visit(file->reader, find_last_field, &extension))
        return false;
    if (extension.last_position == 0)
        return true;
    file->reader->position = extension.last_position;
    Pprof__WallprofExtension *last =
        field_unpack(file->reader, &extension.last_field, &pprof__wallprof_extension__descriptor);
    if (!last)
        return false;
    bool ok = read_with_trailer(&extension, last->trailer, was_read);
    field_free(last);
    table_clear(&extension.stacks);
    table_clear(&extension.label_sets);
    table_clear(&extension.hops);
    table_clear(&extension.step_labels);
    return ok;
}
