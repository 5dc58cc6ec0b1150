#include "output/html/writer.h"

#include "analysis/cause/causes.h"
#include "profile/wait/chain.h"

uint32_t page_checked(struct page_writer *writer, uint32_t id)
{
    writer->out_of_memory |= id == NO_ID;
    return id;
}

uint32_t page_name_id(struct page_writer *writer, const char *text)
{
    return page_checked(writer, strings_intern(&writer->names, text, NO_BUDGET));
}

uint32_t page_frame_id(struct page_writer *writer, const struct profile *profile, const struct frame *frame)
{
    const struct string_table *names = &profile->tree.names;
    struct frame row = {.line = frame->line};
    row.function = page_name_id(writer, strings_text(names, frame->function));
    row.file = page_name_id(writer, strings_text(names, frame->file));
    return page_checked(writer, table_intern(&writer->frames, &row, NO_BUDGET));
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
        id = page_checked(writer, table_intern(&writer->hops, &ids, NO_BUDGET)) + 1;
    }
    return id;
}

uint32_t page_labels_id(struct page_writer *writer, const struct page_source *source,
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
    return page_checked(writer, table_intern(&writer->labels, &row, NO_BUDGET));
}

bool page_hides_stack(const struct profile *profile, const struct sample *sample)
{
    return sample->labels.out_of_focus || (profile->drops_idle && sample->labels.idle);
}

void page_strip_sample(struct sample *sample)
{
    const struct profile_labels *labels = &sample->labels;
    sample->labels = (struct profile_labels){.pool = home_of(sample),
                                             .state = labels->state,
                                             .idle = labels->idle,
                                             .idle_inferred = labels->idle_inferred,
                                             .out_of_focus = labels->out_of_focus};
    sample->stack = STACK_ROOT;
}

bool page_next_sample(const struct page_source *source, size_t *cursor, struct sample *sample)
{
    if (!profile_next_kept_sample(source->profile, cursor, sample))
        return false;
    if (source->ignores_states)
        drop_state_and_lock(sample);
    return true;
}

void page_read_step(const struct profile *profile, const struct request_step *step, struct sample *sample)
{
    request_step_read(profile, step, sample);
    if (page_hides_stack(profile, sample))
        page_strip_sample(sample);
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
    static const char *const keys[HOP_TEXTS] = {[HOP_TYPE] = "type",
                                                [HOP_POOL] = "pool",
                                                [HOP_THREAD_NAME] = "thread",
                                                [HOP_PEER] = "peer",
                                                [HOP_TAKEN_IN] = "takenIn"};
    json_open(json, '{');
    json_number(json_key(json, "previous"), hop->previous);
    json_text(json_key(json, "kind"), hop_kind_name((enum hop_kind)hop->kind));
    for (enum hop_text text = 0; text < HOP_TEXTS; text++)
        if (hop->texts[text] != 0)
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

void page_put_tables(struct page_writer *writer)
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
                                          strings_text(&writer->names, frame->file)));
    }
    json_close(json, ']');

    json_open(json_key(json, "names"), '[');
    for (uint32_t id = 0; id < writer->names.index.count; id++)
        json_text(json, strings_text(&writer->names, id));
    json_close(json, ']');
}
