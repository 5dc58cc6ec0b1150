/* Reads the fields of pprof that are our own. They hold the whole profile, so the samples are not needed. */
#include <zlib.h>

#include "input/pprof/tables.h"
#include "profile/timeline.h"

/* Stands in for the stacks of idle time that were left out. Without brackets, it counts as a wait for work.
 */
static const struct profile_frame dropped_frame = {"idle", "", 0};

struct stack_row {
    uint32_t number;
    uint32_t stack;
};

struct labels_row {
    uint32_t number;
    struct profile_labels labels;
};

struct restorer {
    struct pprof_file *file;
    struct reader *reader;
    struct field last_piece;
    size_t last_place; /* 0 if there is no piece */
    struct intern_table stacks, label_sets;
};

static bool fail_corrupt(struct restorer *restorer, const char *what)
{
    return reader_fail(restorer->reader, "%s is corrupt", what);
}

static bool append(struct restorer *restorer, struct intern_table *table, const void *row)
{
    return table_intern(table, row, reader_room(restorer->reader)) != NO_ID ||
           reader_fail_full(restorer->reader);
}

static uint32_t stack_numbered(const struct restorer *restorer, uint32_t number)
{
    return ((const struct stack_row *)table_row(&restorer->stacks, number))->stack;
}

static bool read_stacks(struct restorer *restorer, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i += 2) {
        uint32_t number = restorer->stacks.count;
        if (i + 1 == count || words[i] == 0 || words[i] > number)
            return fail_corrupt(restorer, "the tree of stacks");
        struct stack_row row = {number, stack_numbered(restorer, number - words[i])};
        if (!pprof_push(restorer->file, &row.stack, words[i + 1]) ||
            !append(restorer, &restorer->stacks, &row))
            return false;
    }
    return true;
}

static bool read_label_set(struct restorer *restorer, const Pprof__LabelSet *set)
{
    struct labels_row row = {.number = restorer->label_sets.count};
    return pprof_read_labels(restorer->file, set->labels, set->n_labels, &row.labels) &&
           append(restorer, &restorer->label_sets, &row);
}

/* 0 if the part is corrupt. */
static uint64_t ticks_of(const Pprof__Part *part, bool has_timeline)
{
    if (!has_timeline)
        return part->n_runs == 0 ? part->ticks : 0;
    uint64_t ticks = 0;
    uint64_t end = 0;
    for (size_t i = 0; part->n_runs % 3 == 0 && i < part->n_runs; i += 3) {
        const uint64_t *triple = part->runs + i;
        if (triple[0] > MAX_BUCKETS || triple[1] == 0 || triple[1] > MAX_BUCKETS || triple[2] > MAX_TICKS)
            return 0;
        end += triple[0] + triple[1];
        ticks += triple[1] * triple[2];
    }
    return end <= MAX_BUCKETS ? ticks : 0;
}

static bool read_part(struct restorer *restorer, const Pprof__Part *part)
{
    struct reader *reader = restorer->reader;
    uint64_t ticks = ticks_of(part, reader->profile->timeline.bucket_ticks > 0);
    if (ticks == 0 || part->label_set >= restorer->label_sets.count ||
        part->stack >= restorer->stacks.count || part->owner_stack >= restorer->stacks.count)
        return fail_corrupt(restorer, "a part of the recording");
    const struct labels_row *set = table_row(&restorer->label_sets, part->label_set);
    struct profile_labels labels = set->labels;
    if (labels.lock.owner_pool)
        labels.lock.owner_stack = stack_numbered(restorer, part->owner_stack);
    uint32_t stack = stack_numbered(restorer, part->stack);
    uint32_t sample;
    if ((part->stack_dropped && !reader_push(reader, &stack, &dropped_frame, &(uint32_t){NO_ID})) ||
        !pprof_charge(restorer->file, node_at(reader->profile, stack)->depth) ||
        !reader_add(reader, &labels, stack, ticks, &sample))
        return false;
    struct run run = {0};
    for (size_t i = 0; i < part->n_runs; i += 3) {
        run = (struct run){run.first_bucket + run.buckets + (uint32_t)part->runs[i],
                           (uint32_t)part->runs[i + 1], part->runs[i + 2]};
        if (!timeline_restore(reader->profile, sample, run))
            return reader_fail_full(reader);
    }
    return true;
}

static bool read_pool(struct restorer *restorer, const Pprof__Pool *pool)
{
    struct profile *profile = restorer->reader->profile;
    const char *name = pprof_string(restorer->file, pool->name_text);
    const char *home = pprof_string(restorer->file, pool->home_text);
    if (!name || !home)
        return false;
    struct pool_facts known = profile_facts_of_pool(profile, name);
    if (pool->away_ticks > MAX_TICKS || pool->gone_ticks > MAX_TICKS || known.ran_ns || known.queued_ns)
        return fail_corrupt(restorer, "a pool");
    if (pool->has_home)
        profile_set_home(profile, name, home);
    profile_add_away(profile, name, true, pool->away_ticks);
    profile_add_away(profile, name, false, pool->gone_ticks);
    profile_add_cpu(profile, name, pool->ran_ns, pool->queued_ns);
    return profile_has_room(profile) || reader_fail_full(restorer->reader);
}

static bool read_piece(void *context, const struct field *field)
{
    struct restorer *restorer = context;
    if (field->number != FIELD_PIECE)
        return true;
    Pprof__Piece *piece = field_unpack(restorer->reader, field, &pprof__piece__descriptor);
    bool good = piece && read_stacks(restorer, piece->stacks, piece->n_stacks) &&
                (!piece->label_set || read_label_set(restorer, piece->label_set)) &&
                (!piece->part || read_part(restorer, piece->part)) &&
                (!piece->pool || read_pool(restorer, piece->pool));
    field_free(piece);
    return good;
}

static bool find_last_piece(void *context, const struct field *field)
{
    struct restorer *restorer = context;
    if (field->number == FIELD_PIECE) {
        restorer->last_piece = *field;
        restorer->last_place = restorer->reader->place;
    }
    return true;
}

/* A tool that keeps fields which it does not know may have changed the samples, or numbered the strings anew.
 */
static bool read_sealed(struct restorer *restorer, const Pprof__Seal *seal, bool *restored)
{
    struct reader *reader = restorer->reader;
    if (!seal)
        return reader_fail(reader, "the file is cut short after this field");
    if (seal->version < 2 || seal->version > PPROF_VERSION || seal->bucket_ticks > MAX_TICKS)
        return fail_corrupt(restorer, "the seal");
    *restored = seal->checksum == crc32_z(0, (const Bytef *)reader->bytes, restorer->last_place);
    if (!*restored)
        return true;
    struct profile_times times = profile_times(reader->profile);
    if (seal->bucket_ticks > 0 &&
        (uint64_t)(times.duration_ns / times.interval_ns) > seal->bucket_ticks * MAX_BUCKETS)
        return fail_corrupt(restorer, "the timeline");
    profile_begin_timeline(reader->profile, seal->bucket_ticks);
    profile_set_threads(reader->profile,
                        &(struct profile_threads){seal->matching_threads, seal->total_threads});
    if (seal->drops_idle)
        profile_drop_idle(reader->profile);
    return append(restorer, &restorer->stacks, &(struct stack_row){0, STACK_ROOT}) &&
           fields_visit(reader, read_piece, restorer);
}

bool pprof_restore(struct pprof_file *file, bool *restored)
{
    struct restorer restorer = {file, file->reader, .stacks = EMPTY_TABLE(struct stack_row, 1),
                                .label_sets = EMPTY_TABLE(struct labels_row, 1)};
    if (!fields_visit(file->reader, find_last_piece, &restorer))
        return false;
    if (restorer.last_place == 0)
        return true;
    file->reader->place = restorer.last_place;
    Pprof__Piece *last = field_unpack(file->reader, &restorer.last_piece, &pprof__piece__descriptor);
    bool good = last && read_sealed(&restorer, last->seal, restored);
    field_free(last);
    table_clear(&restorer.stacks);
    table_clear(&restorer.label_sets);
    return good;
}
