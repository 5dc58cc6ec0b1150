/* The page gets only the stacks, frames and names that its samples refer to, so all three are renumbered. */
#include "output/html/data.h"

#include "analysis/cause/causes.h"
#include "analysis/site/application.h"
#include "output/html/queues.h"
#include "output/html/timeline.h"
#include "output/json/json.h"
#include "output/stack_numbering.h"
#include "output/stream.h"
#include "profile/model.h"
#include "profile/wait/chain.h"

struct page_labels {
    uint32_t side;
    struct label_ids ids; /* with texts in page_writer.names, and stack and chain as the page numbers them */
};

/* A profile that goes into the page. */
struct page_source {
    const struct profile *profile;
    enum side side;
    bool ignores_states; /* see diff.ignores_states; otherwise every lock would seem to be gone or new */
    struct stack_numbering stacks;
    uint64_t dropped_ticks; /* idle ticks whose samples are not in the page */
};

struct page_writer {
    struct page_source sources[SIDES];
    size_t source_count;
    struct application application;
    struct json json;
    bool out_of_memory;
    struct string_table names;
    struct intern_table frames; /* struct frame, with texts in names */
    struct intern_table labels; /* struct page_labels */
    struct intern_table hops;   /* struct hop_ids, likewise */
    uint32_t last_stack_number; /* the second source's stacks follow those of the first */
};

/* Returns id, and records a failure if it is NO_ID. */
static uint32_t checked(struct page_writer *writer, uint32_t id)
{
    writer->out_of_memory |= id == NO_ID;
    return id;
}

static uint32_t name_id(struct page_writer *writer, const char *text)
{
    return checked(writer, strings_intern(&writer->names, text, NO_BUDGET));
}

static uint32_t frame_id(struct page_writer *writer, const struct profile *profile, const struct frame *frame)
{
    const struct string_table *names = &profile->tree.names;
    struct frame row = {.line = frame->line};
    row.function = name_id(writer, strings_text(names, frame->function));
    row.file = name_id(writer, strings_text(names, frame->file));
    return checked(writer, table_intern(&writer->frames, &row, NO_BUDGET));
}

static uint32_t chain_id(struct page_writer *writer, const struct page_source *source, uint32_t stored)
{
    struct chain chain;
    chain_read(source->profile, stored, &chain);
    uint32_t id = NO_CHAIN;
    for (size_t i = 0; i < chain.count; i++) {
        struct hop_ids ids;
        if (!hop_to_ids(&chain.hops[i], &writer->names, NO_BUDGET, &ids))
            writer->out_of_memory = true;
        ids.previous = id;
        ids.stack = source->stacks.numbers[ids.stack];
        id = checked(writer, table_intern(&writer->hops, &ids, NO_BUDGET)) + 1;
    }
    return id;
}

static uint32_t labels_id(struct page_writer *writer, const struct page_source *source,
                          const struct sample *sample)
{
    struct profile_labels labels = sample->labels;
    labels.pool = home_of(sample); /* the page groups by the real pool */
    labels.home = NULL;
    labels.lock.owner_stack = source->stacks.numbers[labels.lock.owner_stack];
    labels.chain = chain_id(writer, source, labels.chain);
    struct page_labels row = {.side = source->side};
    if (!labels_to_ids(&labels, &writer->names, NO_BUDGET, &row.ids))
        writer->out_of_memory = true;
    return checked(writer, table_intern(&writer->labels, &row, NO_BUDGET));
}

static bool next_sample(const struct page_source *source, size_t *cursor, struct sample *sample)
{
    if (!profile_next_kept_sample(source->profile, cursor, sample))
        return false;
    if (source->ignores_states)
        drop_state_and_lock(sample);
    return true;
}

static void put_stacks(struct page_writer *writer, struct page_source *source)
{
    const struct profile *profile = source->profile;
    struct sample sample;
    for (size_t cursor = 0; next_sample(source, &cursor, &sample);) {
        stack_numbering_mark(&source->stacks, sample.stack);
        stack_numbering_mark_owners(&source->stacks, &sample.labels);
    }
    source->stacks.last_number = writer->last_stack_number;
    for (struct numbered_stack stack; stack_numbering_next(&source->stacks, &stack);) {
        json_number(&writer->json, stack.caller_distance);
        json_number(&writer->json, frame_id(writer, profile, frame_at(profile, stack.frame)));
    }
    writer->last_stack_number = source->stacks.last_number;
}

static void put_samples(struct page_writer *writer, struct page_source *source)
{
    struct sample sample;
    source->dropped_ticks = 0;
    for (size_t cursor = 0; profile_next_stored_sample(source->profile, &cursor, &sample);)
        if (source->profile->drops_idle && sample.labels.idle && !sample.labels.out_of_focus)
            source->dropped_ticks += sample.ticks;
    for (size_t cursor = 0; next_sample(source, &cursor, &sample);) {
        json_number(&writer->json, labels_id(writer, source, &sample));
        json_number(&writer->json, source->stacks.numbers[sample.stack]);
        json_number(&writer->json, (int64_t)sample.ticks);
    }
}

static void put_recording(struct page_writer *writer, struct page_source *source)
{
    struct json *json = &writer->json;
    const struct profile_times *times = &source->profile->times;
    json_open(json, '{');
    json_number(json_key(json, "intervalNs"), times->interval_ns);
    json_number(json_key(json, "durationNs"), times->duration_ns);
    json_number(json_key(json, "startUnixNs"), times->start_unix_ns);
    json_number(json_key(json, "droppedIdleTicks"), (int64_t)source->dropped_ticks);
    json_close(json, '}');
}

static void put_for_each_source(struct page_writer *writer, const char *key,
                                void (*put)(struct page_writer *writer, struct page_source *source))
{
    json_open(json_key(&writer->json, key), '[');
    for (size_t i = 0; i < writer->source_count; i++)
        put(writer, &writer->sources[i]);
    json_close(&writer->json, ']');
}

/* A text or a state is written as its index in "names" or "states". An absent label is left out. */
static void put_label_set(struct json *json, const struct page_labels *labels)
{
    json_open(json, '{');
    json_number(json_key(json, "side"), labels->side);
    json_number(json_key(json, "ownerStack"), labels->ids.owner_stack);
    if (labels->ids.chain != NO_CHAIN)
        json_number(json_key(json, "chain"), labels->ids.chain);
    json_open(json_key(json, "values"), '{');
    for (enum label label = 0; label < LABEL_COUNT; label++) {
        const struct label_info *info = &label_table[label];
        uint32_t value = labels->ids.values[label];
        if (value != 0)
            json_number(json_key(json, info->key), info->type == LABEL_TYPE_TEXT ? value - 1 : value);
    }
    json_close(json, '}');
    json_close(json, '}');
}

static void put_hop(struct json *json, const struct hop_ids *hop)
{
    static const char *const keys[HOP_TEXTS] = {
        [HOP_TYPE] = "type", [HOP_POOL] = "pool", [HOP_THREAD_NAME] = "thread", [HOP_PEER] = "peer"};
    json_open(json, '{');
    json_number(json_key(json, "previous"), hop->previous);
    json_text(json_key(json, "kind"), hop_kind_name((enum hop_kind)hop->kind));
    for (enum hop_text text = 0; text < HOP_TEXTS; text++)
        if (keys[text] && hop->texts[text] != 0)
            json_number(json_key(json, keys[text]), hop->texts[text] - 1);
    json_bool(json_key(json, "outside"), hop->is_outside);
    json_bool(json_key(json, "inferred"), hop->is_inferred);
    json_bool(json_key(json, "inCycle"), hop->end == CHAIN_END_CYCLE);
    json_bool(json_key(json, "atLimit"), hop->end == CHAIN_END_LIMIT);
    json_number(json_key(json, "total"), hop->total);
    json_number(json_key(json, "state"), hop->state);
    json_number(json_key(json, "stack"), hop->stack);
    json_close(json, '}');
}

static void put_label_types(struct json *json)
{
    static const char *const names[] = {
        [LABEL_TYPE_TEXT] = "text", [LABEL_TYPE_STATE] = "state", [LABEL_TYPE_FLAG] = "flag"};
    json_open(json_key(json, "labelTypes"), '{');
    for (enum label label = 0; label < LABEL_COUNT; label++)
        json_text(json_key(json, label_table[label].key), names[label_table[label].type]);
    json_close(json, '}');
}

/* Writes the tables that put_stacks and put_samples have filled. */
static void put_tables(struct page_writer *writer)
{
    struct json *json = &writer->json;
    put_label_types(json);
    json_open(json_key(json, "labels"), '[');
    for (uint32_t id = 0; id < writer->labels.count; id++)
        put_label_set(json, table_row(&writer->labels, id));
    json_close(json, ']');

    json_open(json_key(json, "hops"), '[');
    for (uint32_t id = 0; id < writer->hops.count; id++)
        put_hop(json, table_row(&writer->hops, id));
    json_close(json, ']');

    json_open(json_key(json, "frames"), '[');
    for (uint32_t id = 0; id < writer->frames.count; id++) {
        const struct frame *frame = table_row(&writer->frames, id);
        json_number(json, frame->function);
        json_number(json, frame->file);
        json_number(json, (int32_t)frame->line);
        json_number(json,
                    application_origin_of(&writer->application, strings_text(&writer->names, frame->function),
                                          strings_text(&writer->names, frame->file)) < ORIGIN_HOST);
    }
    json_close(json, ']');

    json_open(json_key(json, "names"), '[');
    for (uint32_t id = 0; id < writer->names.index.count; id++)
        json_text(json, strings_text(&writer->names, id));
    json_close(json, ']');
}

static void put_heading(struct json *json, const char *summary)
{
    json_text(json_key(json, "summary"), summary);
    json_open(json_key(json, "states"), '[');
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        json_text(json, thread_state_name(state));
    json_close(json, ']');
}

static void put_comparison(struct json *json, const struct diff *diff)
{
    static const char *const units[] = {
        [DIFF_THREADS] = "threads", [DIFF_MS_PER_REQUEST] = "ms", [DIFF_PERCENT] = "percent"};
    json_open(json_key(json, "comparison"), '{');
    json_text(json_key(json, "unit"), units[diff->unit]);
    json_bool(json_key(json, "withIdle"), diff->comparison.with_idle);
    json_open(json_key(json, "sides"), '[');
    for (enum side side = BEFORE; side < SIDES; side++) {
        json_open(json, '{');
        json_text(json_key(json, "name"), diff->comparison.sides[side].name);
        json_number(json_key(json, "numerator"), diff->tick_values[side].numerator);
        json_number(json_key(json, "denominator"), diff->tick_values[side].denominator);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void put_content(struct page_writer *writer, const struct page_content *content)
{
    json_open(&writer->json, '{');
    put_heading(&writer->json, content->summary);
    put_for_each_source(writer, "stacks", put_stacks);
    put_for_each_source(writer, "samples", put_samples);
    put_for_each_source(writer, "recordings", put_recording);
    if (content->diff)
        put_comparison(&writer->json, content->diff);
    else if (!html_timeline_put(&writer->json, content->profile))
        writer->out_of_memory = true;
    if (!content->diff)
        html_queues_put(&writer->json, content->profile);
    if (!writer->out_of_memory)
        put_tables(writer);
    json_close(&writer->json, '}');
}

bool html_data_write(const struct page_content *content, gzFile out)
{
    struct page_writer writer = {
        .source_count = content->diff ? SIDES : 1,
        .json = {.out = out},
        .names = strings_empty(),
        .frames = EMPTY_TABLE(struct frame, sizeof(struct frame) / sizeof(uint32_t)),
        .hops = EMPTY_TABLE(struct hop_ids, HOP_IDS_WORDS),
        .labels = EMPTY_TABLE(struct page_labels, sizeof(struct page_labels) / sizeof(uint32_t)),
    };
    for (enum side side = BEFORE; side < writer.source_count; side++) {
        struct page_source *source = &writer.sources[side];
        source->profile = content->diff ? content->diff->comparison.sides[side].profile : content->profile;
        source->side = side;
        source->ignores_states = content->diff && content->diff->ignores_states;
        if (!stack_numbering_init(&source->stacks, source->profile))
            writer.out_of_memory = true;
    }
    const struct profile *profiles[SIDES] = {writer.sources[BEFORE].profile, writer.sources[AFTER].profile};
    if (!application_find(&writer.application, profiles, writer.source_count))
        writer.out_of_memory = true;
    if (!writer.out_of_memory)
        put_content(&writer, content);
    application_clear(&writer.application);
    strings_clear(&writer.names);
    table_clear(&writer.frames);
    table_clear(&writer.labels);
    table_clear(&writer.hops);
    stack_numbering_clear(&writer.sources[BEFORE].stacks);
    stack_numbering_clear(&writer.sources[AFTER].stacks);
    return writer.out_of_memory ? no_memory() : !writer.json.failed;
}
