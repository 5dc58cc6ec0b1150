#include "input/pprof/requests.h"

#include <stdio.h>

#include "profile/request/latency.h"

/* False for NaN too. */
static bool is_amount(double value)
{
    return value >= 0 && value <= (double)MAX_TICKS;
}

/* Sets *text to NULL for the empty text. */
static bool read_optional_text(struct pprof_file *file, int64_t index, const char **text)
{
    *text = pprof_string(file, index);
    if (!*text)
        return false;
    if (!**text)
        *text = NULL;
    return true;
}

static const char *decode_id(ProtobufCBinaryData id, char hex[static 2 * PPROF_MAX_ID_BYTES + 1])
{
    for (size_t i = 0; i < id.len; i++)
        snprintf(hex + 2 * i, 3, "%02x", id.data[i]);
    return id.len > 0 ? hex : NULL;
}

static bool is_valid(const Pprof__Request *encoded)
{
    if (encoded->boundary >= BOUNDARIES || encoded->flags > ALL_REQUEST_FLAGS)
        return false;
    if (encoded->trace_id.len > PPROF_MAX_ID_BYTES || encoded->span_id.len > PPROF_MAX_ID_BYTES)
        return false;
    if (encoded->n_steps == 0 || encoded->n_steps > (size_t)MAX_REQUEST_STEPS * PPROF_WORDS_PER_STEP)
        return false;
    uint64_t ticks = 0;
    for (size_t i = PPROF_WORDS_PER_STEP - 1; i < encoded->n_steps; i += PPROF_WORDS_PER_STEP) {
        if (encoded->steps[i] == 0)
            return false;
        ticks += encoded->steps[i];
    }
    if (ticks > encoded->ticks || !is_amount((double)encoded->weight * encoded->ticks))
        return false;
    return encoded->first_tick >= -(int64_t)MAX_TICKS && encoded->first_tick <= (int64_t)MAX_TICKS;
}

bool pprof_read_request(struct pprof_file *file, const Pprof__Request *encoded, uint32_t *source)
{
    if (!is_valid(encoded))
        return reader_fail(file->reader, "a request is corrupt");
    struct request_step steps[MAX_REQUEST_STEPS];
    char trace_id[2 * PPROF_MAX_ID_BYTES + 1];
    char span_id[2 * PPROF_MAX_ID_BYTES + 1];
    *source ^= encoded->source_change;
    struct request request = {
        .first_tick = encoded->first_tick,
        .ticks = encoded->ticks,
        .unseen = encoded->unseen,
        .weight = encoded->weight > 1 ? encoded->weight : 1,
        .source = *source,
        .boundary = encoded->boundary,
        .flags = encoded->flags,
        .texts = {[REQUEST_TRACE_ID] = decode_id(encoded->trace_id, trace_id),
                  [REQUEST_SPAN_ID] = decode_id(encoded->span_id, span_id)},
        .steps = steps,
    };
    for (const uint32_t *words = encoded->steps; words < encoded->steps + encoded->n_steps;
         words += PPROF_WORDS_PER_STEP)
        steps[request.step_count++] =
            (struct request_step){.labels = words[0], .stack = words[1], .ticks = words[2]};
    if (!read_optional_text(file, encoded->thread_text, &request.texts[REQUEST_THREAD]) ||
        !read_optional_text(file, encoded->endpoint_text, &request.texts[REQUEST_ENDPOINT]) ||
        !read_optional_text(file, encoded->context_text, &request.texts[REQUEST_CONTEXT]))
        return false;
    struct profile *profile = file->reader->profile;
    enum request_list list = encoded->is_wait ? LIST_OF_WAITS : LIST_OF_REQUESTS;
    if (profile_offer_request(profile, list, &request))
        profile_add_request(profile, list, &request);
    if (!profile_fits_read_limit(profile))
        return reader_fail_full(file->reader);
    return true;
}

bool pprof_read_latency(struct pprof_file *file, const Pprof__Latency *encoded)
{
    bool has_amounts = is_amount(encoded->count) && is_amount(encoded->ticks) && is_amount(encoded->unseen);
    if (!has_amounts || encoded->count < 1 || encoded->max_ticks == 0 || encoded->boundary >= BOUNDARIES ||
        encoded->flags > ALL_LATENCY_FLAGS || encoded->flags & LATENCY_IS_OPEN)
        return reader_fail(file->reader, "a count of requests is corrupt");
    struct latency_row row = {
        .pool = pprof_string(file, encoded->pool_text),
        .boundary = encoded->boundary,
        .flags = encoded->flags,
        .count = encoded->count,
        .ticks = encoded->ticks,
        .max_ticks = encoded->max_ticks,
        .unseen = encoded->unseen,
    };
    if (!row.pool || !read_optional_text(file, encoded->endpoint_text, &row.endpoint))
        return false;
    profile_add_latency(file->reader->profile, &row);
    if (!profile_fits_read_limit(file->reader->profile))
        return reader_fail_full(file->reader);
    return true;
}
