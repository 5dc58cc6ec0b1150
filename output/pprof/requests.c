#include "output/pprof/requests.h"

#include <stdlib.h>

#include "base/text.h"
#include "profile/request/latency.h"

struct request_writer {
    struct pprof_writer *writer;
    struct hop_writer *hops;
    struct intern_table *label_sets;
    struct intern_table step_labels; /* struct step_labels_key; a row's id is its number in the file */
    uint32_t source;                 /* of the latest request */
};

struct step_labels_key {
    uint32_t labels;
    uint32_t out_of_focus;
};

/* Like the samples, steps are written without the homes of their pools. */
static struct sample stored_step(const struct profile *profile, const struct request_step *step)
{
    struct sample sample = {.stack = step->stack};
    sample_read_labels(profile, label_set_of_number(step->labels), &sample);
    return sample;
}

void pprof_mark_request_stacks(const struct profile *profile, struct stack_numbering *stacks)
{
    for (enum request_list list = 0; list < REQUEST_LISTS; list++) {
        struct request request;
        for (size_t cursor = 0; profile_next_request(profile, list, &cursor, &request);) {
            for (uint32_t i = 0; i < request.step_count; i++) {
                struct sample sample = stored_step(profile, &request.steps[i]);
                stack_numbering_mark(stacks, sample.stack);
                stack_numbering_mark_owners(stacks, &sample.labels);
            }
        }
    }
}

/* Sets *number to that of the step's labels, and writes them if they are new. */
static bool number_step_labels(struct request_writer *requests, const struct request_step *step,
                               uint32_t *number)
{
    struct sample sample = stored_step(requests->writer->profile, step);
    uint32_t known = requests->step_labels.count;
    struct step_labels_key key = {step->labels, sample.labels.out_of_focus};
    *number = table_intern(&requests->step_labels, &key, NO_BUDGET);
    if (*number == NO_ID)
        return no_memory();
    if (*number != known)
        return true;
    Pprof__StepLabels encoded = PPROF__STEP_LABELS__INIT;
    if (!pprof_put_chain(requests->hops, sample.labels.chain) ||
        !pprof_put_label_set(requests->writer, requests->label_sets, &sample.labels, &encoded.label_set))
        return false;
    encoded.chain = requests->hops->numbers[sample.labels.chain];
    encoded.owner_stack = requests->hops->stacks->numbers[sample.labels.lock.owner_stack];
    Pprof__WallprofExtension message = PPROF__WALLPROF_EXTENSION__INIT;
    message.step_labels = &encoded;
    return pprof_put_extension_message(requests->writer, &message);
}

/* Turns an id in hex, which may be NULL, into bytes in the buffer. */
static ProtobufCBinaryData encode_id(const char *hex, uint8_t buffer[static PPROF_MAX_ID_BYTES])
{
    size_t length = hex ? min_u64(strspn(hex, HEX_DIGITS) / 2, PPROF_MAX_ID_BYTES) : 0;
    for (size_t i = 0; i < length; i++)
        buffer[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return (ProtobufCBinaryData){.len = length, .data = buffer};
}

static bool put_request(struct request_writer *requests, enum request_list list,
                        const struct request *request)
{
    struct pprof_writer *writer = requests->writer;
    uint32_t words[MAX_REQUEST_STEPS * PPROF_WORDS_PER_STEP];
    Pprof__Request encoded = PPROF__REQUEST__INIT;
    encoded.steps = words;
    for (const struct request_step *step = request->steps; step < request->steps + request->step_count;
         step++) {
        if (!number_step_labels(requests, step, &words[encoded.n_steps++]))
            return false;
        words[encoded.n_steps++] = requests->hops->stacks->numbers[step->stack];
        words[encoded.n_steps++] = step->ticks;
    }
    uint8_t trace_id[PPROF_MAX_ID_BYTES];
    uint8_t span_id[PPROF_MAX_ID_BYTES];
    encoded.is_wait = list == LIST_OF_WAITS;
    encoded.first_tick = request->first_tick;
    encoded.ticks = request->ticks;
    encoded.unseen = request->unseen;
    encoded.weight = request->weight > 1 ? request->weight : 0;
    encoded.source_change = request->source ^ requests->source;
    encoded.boundary = request->boundary;
    encoded.flags = request->flags;
    encoded.thread_text = pprof_optional_text(writer, request->texts[REQUEST_THREAD]);
    encoded.endpoint_text = pprof_optional_text(writer, request->texts[REQUEST_ENDPOINT]);
    encoded.context_text = pprof_optional_text(writer, request->texts[REQUEST_CONTEXT]);
    encoded.trace_id = encode_id(request->texts[REQUEST_TRACE_ID], trace_id);
    encoded.span_id = encode_id(request->texts[REQUEST_SPAN_ID], span_id);
    requests->source = request->source;
    Pprof__WallprofExtension message = PPROF__WALLPROF_EXTENSION__INIT;
    message.request = &encoded;
    return pprof_put_extension_message(writer, &message);
}

static bool put_latency(struct pprof_writer *writer, const struct latency_row *row)
{
    Pprof__Latency encoded = PPROF__LATENCY__INIT;
    encoded.pool_text = pprof_text(writer, row->pool);
    encoded.endpoint_text = pprof_optional_text(writer, row->endpoint);
    encoded.boundary = row->boundary;
    encoded.flags = row->flags;
    encoded.count = row->count;
    encoded.ticks = row->ticks;
    encoded.max_ticks = row->max_ticks;
    encoded.unseen = row->unseen;
    Pprof__WallprofExtension message = PPROF__WALLPROF_EXTENSION__INIT;
    message.latency = &encoded;
    return pprof_put_extension_message(writer, &message);
}

static bool put_all(struct request_writer *requests)
{
    const struct profile *profile = requests->writer->profile;
    for (enum request_list list = 0; list < REQUEST_LISTS; list++) {
        struct request request;
        for (size_t cursor = 0; profile_next_request(profile, list, &cursor, &request);)
            if (!put_request(requests, list, &request))
                return false;
    }
    struct latency_row row;
    for (size_t cursor = 0; profile_next_latency(profile, &cursor, &row);)
        if (!(row.flags & LATENCY_IS_OPEN) && !put_latency(requests->writer, &row))
            return false;
    return true;
}

bool pprof_put_requests(struct hop_writer *hops, struct intern_table *label_sets)
{
    struct request_writer requests = {
        .writer = hops->writer,
        .hops = hops,
        .label_sets = label_sets,
        .step_labels = EMPTY_TABLE(struct step_labels_key, 2),
    };
    bool ok = put_all(&requests);
    table_clear(&requests.step_labels);
    return ok;
}
