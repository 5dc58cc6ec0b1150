#include "output/html/data.h"

#include "output/html/facts.h"
#include "output/html/requests.h"
#include "output/html/samples.h"
#include "output/html/sites.h"
#include "output/stream.h"

static void mark_sample(struct page_source *source, const struct sample *sample)
{
    stack_numbering_mark(&source->stacks, sample->stack);
    stack_numbering_mark_owners(&source->stacks, &sample->labels);
}

static void mark_hangs_and_requests(struct page_source *source)
{
    struct hang hang;
    for (size_t cursor = 0; profile_next_hang(source->profile, &cursor, &hang);)
        for (uint32_t i = 0; i < hang.row_count; i++)
            stack_numbering_mark(&source->stacks, hang.rows[i].stack);
    for (enum request_list list = 0; list < REQUEST_LISTS; list++) {
        struct request request;
        for (size_t cursor = 0; profile_next_request(source->profile, list, &cursor, &request);) {
            for (uint32_t i = 0; i < request.step_count; i++) {
                struct sample sample;
                page_read_step(source->profile, &request.steps[i], &sample);
                mark_sample(source, &sample);
            }
        }
    }
}

static void put_stacks(struct page_writer *writer, struct page_source *source)
{
    const struct profile *profile = source->profile;
    if (!stack_numbering_init(&source->stacks, profile)) {
        writer->out_of_memory = true;
        return;
    }
    struct sample sample;
    for (size_t cursor = 0; page_next_sample(source, &cursor, &sample);)
        mark_sample(source, &sample);
    if (writer->source_count == 1)
        mark_hangs_and_requests(source);
    source->stacks.last_number = writer->last_stack_number;
    for (struct numbered_stack stack; stack_numbering_next(&source->stacks, &stack);) {
        json_number(&writer->json, stack.caller_distance);
        uint32_t known_frames = writer->frames.count;
        uint32_t frame = page_frame_id(writer, profile, frame_at(profile, stack.frame));
        json_number(&writer->json, frame == known_frames ? 0 : frame + 1);
    }
    writer->last_stack_number = source->stacks.last_number;
}

static void put_for_each_source(struct page_writer *writer, const char *key,
                                void (*put)(struct page_writer *writer, struct page_source *source))
{
    json_open(json_key(&writer->json, key), '[');
    for (size_t i = 0; i < writer->source_count && !writer->out_of_memory; i++)
        put(writer, &writer->sources[i]);
    json_close(&writer->json, ']');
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

/* Each of these takes the one source of a page that is no comparison. */
static void put_single_profile(struct page_writer *writer)
{
    static void (*const parts[])(struct page_writer *, const struct page_source *) = {
        page_put_timeline, page_put_figures, page_put_pools, page_put_hangs, page_put_requests};
    for (size_t i = 0; i < sizeof parts / sizeof *parts && !writer->out_of_memory; i++)
        parts[i](writer, writer->sources);
}

static void put_content(struct page_writer *writer, const struct page_content *content)
{
    json_open(&writer->json, '{');
    put_heading(&writer->json, content->summary);
    /* The sites come first and are freed, since there is no memory for both them and the stacks' numbers. */
    put_for_each_source(writer, "sites", page_put_sites);
    put_for_each_source(writer, "stacks", put_stacks);
    put_for_each_source(writer, "samples", page_put_samples);
    put_for_each_source(writer, "stackless", page_put_stackless_samples);
    put_for_each_source(writer, "recordings", page_put_recording);
    if (content->diff)
        put_comparison(&writer->json, content->diff);
    else
        put_single_profile(writer);
    if (!writer->out_of_memory)
        page_put_tables(writer);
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
