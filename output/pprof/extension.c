/* Writes the fields of pprof that are our own. They keep the order of the profile's stacks and samples, so
 * that whatever is made from the file equals what is made from the profile. */
#include <stdlib.h>

#include "output/pprof/encoder.h"
#include "profile/timeline.h"

enum { STACK_WORDS_PER_PIECE = 2048 };

struct pieces {
    struct pprof_writer *writer;
    struct profile bare; /* shares all but the pools, so that samples come without their pools' homes */
    struct intern_table label_sets; /* values as from pprof_label_values */
    uint32_t *stack_ids; /* for each of the profile's stacks; 0 for the root and for those left out */
    struct runs *runs;
    uint64_t *triples; /* of one part */
};

static bool put_piece(struct pprof_writer *writer, Pprof__Piece *piece)
{
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_pieces = 1;
    part.pieces = &piece;
    return pprof_put(writer, &part);
}

/* A bracketed leaf stays, since it says that the thread was not seen to wait for work. */
static bool drops_stack(const struct profile *profile, const struct sample *sample)
{
    return profile->drops_idle && sample->labels.idle && sample->stack != STACK_ROOT &&
           *function_at(profile, sample->stack) != '[';
}

static void mark_as_used(struct pieces *pieces, uint32_t stack)
{
    for (; stack != STACK_ROOT && !pieces->stack_ids[stack]; stack = node_at(&pieces->bare, stack)->parent)
        pieces->stack_ids[stack] = NO_ID;
}

static bool put_stacks(struct pieces *pieces)
{
    const struct profile *profile = &pieces->bare;
    struct sample sample;
    for (size_t cursor = 0; profile_next_sample(profile, &cursor, &sample);) {
        mark_as_used(pieces, drops_stack(profile, &sample) ? STACK_ROOT : sample.stack);
        mark_as_used(pieces, sample.labels.lock.owner_stack);
    }
    uint32_t words[STACK_WORDS_PER_PIECE];
    Pprof__Piece piece = PPROF__PIECE__INIT;
    piece.stacks = words;
    for (uint32_t stack = 0, id = 0; stack < profile->tree.nodes.count; stack++) {
        if (!pieces->stack_ids[stack])
            continue;
        const struct node *node = node_at(profile, stack);
        pieces->stack_ids[stack] = ++id;
        words[piece.n_stacks++] = id - pieces->stack_ids[node->parent];
        words[piece.n_stacks++] = pprof_location(pieces->writer, node->frame);
        if (piece.n_stacks < STACK_WORDS_PER_PIECE)
            continue;
        if (!put_piece(pieces->writer, &piece))
            return false;
        piece.n_stacks = 0;
    }
    return piece.n_stacks == 0 || put_piece(pieces->writer, &piece);
}

/* Writes the set if it is new. */
static bool number_labels(struct pieces *pieces, const struct sample *sample, uint32_t *id)
{
    uint32_t values[LABEL_COUNT];
    pprof_label_values(pieces->writer, &sample->labels, values);
    uint32_t known = pieces->label_sets.count;
    *id = table_intern(&pieces->label_sets, values, NO_BUDGET);
    if (*id != known)
        return *id != NO_ID || no_memory();
    struct pprof_labels labels;
    pprof_labels_fill(pieces->writer, values, &labels);
    Pprof__LabelSet set = PPROF__LABEL_SET__INIT;
    set.n_labels = labels.count;
    set.labels = labels.present;
    Pprof__Piece piece = PPROF__PIECE__INIT;
    piece.label_set = &set;
    return put_piece(pieces->writer, &piece);
}

static bool put_part(struct pieces *pieces, const struct sample *sample)
{
    Pprof__Part part = PPROF__PART__INIT;
    part.stack_dropped = drops_stack(&pieces->bare, sample);
    part.stack = part.stack_dropped ? 0 : pieces->stack_ids[sample->stack];
    part.owner_stack = pieces->stack_ids[sample->labels.lock.owner_stack];
    part.ticks = pieces->bare.timeline.bucket_ticks ? 0 : sample->ticks;
    part.runs = pieces->triples;
    size_t count = 0;
    const struct run *runs = runs_of(pieces->runs, sample, &count);
    for (uint32_t i = 0, end = 0; i < count; i++) {
        part.runs[part.n_runs++] = runs[i].first_bucket - end;
        part.runs[part.n_runs++] = runs[i].buckets;
        part.runs[part.n_runs++] = runs[i].ticks_each;
        end = runs[i].first_bucket + runs[i].buckets;
    }
    Pprof__Piece piece = PPROF__PIECE__INIT;
    piece.part = &part;
    return number_labels(pieces, sample, &part.label_set) && put_piece(pieces->writer, &piece);
}

static bool put_pool(struct pprof_writer *writer, const struct pool_row *row)
{
    const struct string_table *names = &writer->profile->labels[LABELS_POOL].names;
    Pprof__Pool pool = PPROF__POOL__INIT;
    pool.name_text = pprof_text(writer, strings_text(names, row->name));
    pool.has_home = row->home != NO_ID;
    pool.home_text = pool.has_home ? pprof_text(writer, strings_text(names, row->home)) : 0;
    pool.away_ticks = row->facts.away_ticks;
    pool.gone_ticks = row->facts.gone_ticks;
    pool.ran_ns = row->facts.ran_ns;
    pool.queued_ns = row->facts.queued_ns;
    Pprof__Piece piece = PPROF__PIECE__INIT;
    piece.pool = &pool;
    return put_piece(writer, &piece);
}

bool pprof_put_pieces(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    struct pieces pieces = {
        .writer = writer,
        .bare = *profile,
        .label_sets = EMPTY_TABLE(uint32_t[LABEL_COUNT], LABEL_COUNT),
        .stack_ids = calloc(profile->tree.nodes.count, sizeof(uint32_t)),
        .runs = runs_new(profile),
        .triples = calloc((size_t)profile->timeline.buckets + 1, 3 * sizeof(uint64_t)),
    };
    pieces.bare.pools = EMPTY_TABLE(struct pool_row, 1);
    bool ok = pieces.stack_ids && pieces.runs && pieces.triples ? put_stacks(&pieces) : no_memory();
    struct sample sample;
    for (size_t cursor = 0; ok && profile_next_sample(&pieces.bare, &cursor, &sample);)
        ok = put_part(&pieces, &sample);
    for (uint32_t id = 0; ok && id < profile->pools.count; id++)
        ok = put_pool(writer, table_row(&profile->pools, id));
    table_clear(&pieces.label_sets);
    free(pieces.stack_ids);
    runs_free(pieces.runs);
    free(pieces.triples);
    return ok;
}

bool pprof_put_seal(struct pprof_writer *writer)
{
    if (!pprof_flush(writer))
        return false;
    const struct profile *profile = writer->profile;
    Pprof__Seal seal = PPROF__SEAL__INIT;
    seal.version = PPROF_VERSION;
    seal.checksum = writer->checksum;
    seal.bucket_ticks = profile->timeline.bucket_ticks;
    seal.drops_idle = profile->drops_idle;
    seal.matching_threads = profile->threads.matching;
    seal.total_threads = profile->threads.total;
    Pprof__Piece piece = PPROF__PIECE__INIT;
    piece.seal = &seal;
    return put_piece(writer, &piece) && pprof_flush(writer);
}
