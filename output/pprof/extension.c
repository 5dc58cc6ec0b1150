#include "output/pprof/extension.h"

#include <stdlib.h>

#include "output/pprof/hangs.h"
#include "output/pprof/hops.h"
#include "output/pprof/requests.h"
#include "output/run_encoding.h"
#include "output/stack_numbering.h"
#include "profile/time/figures.h"

enum { STACK_WORDS_PER_MESSAGE = 2048 };

struct extension_writer {
    struct pprof_writer *writer;
    const struct profile *profile;
    struct intern_table label_sets; /* values as from pprof_label_values */
    struct stack_numbering stacks;
    struct hop_writer hops;
    struct runs *runs;
    uint64_t *triples; /* the runs of one sample */
};

/* Whether the sample's stack is left out as idle. A stack with a bracketed leaf, such as "[no Java frames]",
 * is kept, since it tells analyses that the thread was not seen waiting for work. */
static bool drops_stack(const struct profile *profile, const struct sample *sample)
{
    return profile->drops_idle && sample->labels.idle && sample->stack != STACK_ROOT &&
           *function_at(profile, sample->stack) != '[';
}

static bool put_stacks(struct extension_writer *extension)
{
    const struct profile *profile = extension->profile;
    struct sample sample;
    for (size_t cursor = 0; profile_next_stored_sample(profile, &cursor, &sample);) {
        stack_numbering_mark(&extension->stacks, drops_stack(profile, &sample) ? STACK_ROOT : sample.stack);
        stack_numbering_mark_owners(&extension->stacks, &sample.labels);
    }
    pprof_mark_hang_stacks(profile, &extension->stacks);
    pprof_mark_request_stacks(profile, &extension->stacks);
    uint32_t words[STACK_WORDS_PER_MESSAGE];
    Pprof__WallprofExtension message = PPROF__WALLPROF_EXTENSION__INIT;
    message.stacks = words;
    for (struct numbered_stack stack; stack_numbering_next(&extension->stacks, &stack);) {
        words[message.n_stacks++] = stack.caller_distance;
        words[message.n_stacks++] = pprof_location(extension->writer, stack.frame);
        if (message.n_stacks < STACK_WORDS_PER_MESSAGE)
            continue;
        if (!pprof_put_extension_message(extension->writer, &message))
            return false;
        message.n_stacks = 0;
    }
    if (message.n_stacks == 0)
        return true;
    return pprof_put_extension_message(extension->writer, &message);
}

static bool put_ext_sample(struct extension_writer *extension, const struct sample *sample)
{
    if (!pprof_put_chain(&extension->hops, sample->labels.chain))
        return false;
    Pprof__ExtSample ext_sample = PPROF__EXT_SAMPLE__INIT;
    ext_sample.chain = extension->hops.numbers[sample->labels.chain];
    ext_sample.stack_dropped = drops_stack(extension->profile, sample);
    ext_sample.stack = ext_sample.stack_dropped ? 0 : extension->stacks.numbers[sample->stack];
    ext_sample.owner_stack = extension->stacks.numbers[sample->labels.lock.owner_stack];
    ext_sample.ticks = extension->profile->timeline.bucket_ticks ? 0 : sample->ticks;
    ext_sample.runs = extension->triples;
    size_t count = 0;
    const struct run *runs = runs_of(extension->runs, sample, &count);
    for (size_t i = 0; i < count; i++)
        run_encode(runs, i, &ext_sample.runs[i * NUMBERS_PER_RUN]);
    ext_sample.n_runs = count * NUMBERS_PER_RUN;
    Pprof__WallprofExtension message = PPROF__WALLPROF_EXTENSION__INIT;
    message.sample = &ext_sample;
    if (!pprof_put_label_set(extension->writer, &extension->label_sets, &sample->labels,
                             &ext_sample.label_set))
        return false;
    return pprof_put_extension_message(extension->writer, &message);
}

static bool put_pool(struct pprof_writer *writer, const struct pool_row *row)
{
    const struct string_table *names = &writer->profile->labels[LABELS_POOL].names;
    Pprof__Pool pool = PPROF__POOL__INIT;
    pool.name_text = pprof_text(writer, strings_text(names, row->name));
    pool.has_home = row->home != NO_ID;
    pool.home_text = pool.has_home ? pprof_text(writer, strings_text(names, row->home)) : 0;
    struct pool_facts facts = profile_facts_of_row(writer->profile, row);
    pool.filtered_out_ticks = facts.filtered_out_ticks;
    pool.left_filter_ticks = facts.left_filter_ticks;
    pool.ran_ns = facts.ran_ns;
    pool.queued_ns = facts.queued_ns;
    pool.evidence = (uint32_t)facts.evidence;
    Pprof__WallprofExtension message = PPROF__WALLPROF_EXTENSION__INIT;
    message.pool = &pool;
    return pprof_put_extension_message(writer, &message);
}

static bool put_figure(struct pprof_writer *writer, const struct figure_entry *entry)
{
    Pprof__Figure figure = PPROF__FIGURE__INIT;
    figure.name_text = pprof_text(writer, entry->key.name);
    figure.detail_text = entry->key.detail ? pprof_text(writer, entry->key.detail) : 0;
    figure.has_pool = entry->key.pool != NULL;
    figure.pool_text = figure.has_pool ? pprof_text(writer, entry->key.pool) : 0;
    figure.first_tick = entry->when.first_tick;
    figure.ticks = entry->when.length;
    figure.count = entry->figure.count;
    figure.sum = entry->figure.sum;
    figure.max = entry->figure.max;
    Pprof__WallprofExtension message = PPROF__WALLPROF_EXTENSION__INIT;
    message.figure = &figure;
    return pprof_put_extension_message(writer, &message);
}

/* Samples are written without the homes of their pools, since the pools follow with those. */
static bool put_contents(struct extension_writer *extension)
{
    const struct profile *profile = extension->profile;
    if (!put_stacks(extension))
        return false;
    struct sample sample;
    for (size_t cursor = 0; profile_next_stored_sample(profile, &cursor, &sample);)
        if (!put_ext_sample(extension, &sample))
            return false;
    for (uint32_t id = 0; id < profile->pools.count; id++)
        if (!put_pool(extension->writer, table_row(&profile->pools, id)))
            return false;
    if (!pprof_put_hangs(extension->writer, &extension->stacks))
        return false;
    if (!pprof_put_requests(&extension->hops, &extension->label_sets))
        return false;
    struct figure_entry entry;
    for (size_t cursor = 0; profile_next_figure(profile, &cursor, &entry);)
        if (!put_figure(extension->writer, &entry))
            return false;
    return true;
}

bool pprof_put_extension(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    struct extension_writer extension = {
        .writer = writer,
        .profile = profile,
        .label_sets = EMPTY_TABLE(uint32_t[LABEL_COUNT], LABEL_COUNT),
        .hops = {.writer = writer,
                 .stacks = &extension.stacks,
                 .numbers = calloc((size_t)profile->hops.count + 1, sizeof(uint32_t))},
        .runs = runs_new(profile),
        .triples = calloc((size_t)profile->timeline.buckets + 1, NUMBERS_PER_RUN * sizeof(uint64_t)),
    };
    bool has_numbering = stack_numbering_init(&extension.stacks, profile);
    bool has_memory = has_numbering && extension.hops.numbers && extension.runs && extension.triples;
    bool ok = has_memory ? put_contents(&extension) : no_memory();
    table_clear(&extension.label_sets);
    stack_numbering_clear(&extension.stacks);
    runs_free(extension.runs);
    free(extension.hops.numbers);
    free(extension.triples);
    return ok;
}

bool pprof_put_trailer(struct pprof_writer *writer)
{
    if (!pprof_flush(writer))
        return false;
    const struct profile *profile = writer->profile;
    Pprof__Trailer trailer = PPROF__TRAILER__INIT;
    trailer.version = PPROF_VERSION;
    trailer.checksum = writer->checksum;
    trailer.bucket_ticks = profile->timeline.bucket_ticks;
    trailer.drops_idle = profile->drops_idle;
    trailer.matching_threads = profile->threads.matching;
    trailer.total_threads = profile->threads.total;
    Pprof__WallprofExtension message = PPROF__WALLPROF_EXTENSION__INIT;
    message.trailer = &trailer;
    if (!pprof_put_extension_message(writer, &message))
        return false;
    return pprof_flush(writer);
}
