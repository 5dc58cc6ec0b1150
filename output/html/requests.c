#include "output/html/requests.h"

#include "profile/request/latency.h"

static void put_request(struct page_writer *writer, const struct page_source *source,
                        const struct request *request)
{
    static const char *const keys[REQUEST_TEXTS] = {[REQUEST_THREAD] = "thread",
                                                    [REQUEST_ENDPOINT] = "endpoint",
                                                    [REQUEST_TRACE_ID] = "traceId",
                                                    [REQUEST_SPAN_ID] = "spanId",
                                                    [REQUEST_CONTEXT] = "context"};
    struct json *json = &writer->json;
    json_open(json, '{');
    json_number(json_key(json, "firstTick"), request->first_tick);
    json_number(json_key(json, "ticks"), request->ticks);
    json_number(json_key(json, "unseen"), request->unseen);
    json_number(json_key(json, "source"), request->source);
    json_decimal(json_key(json, "weight"), request->weight);
    json_text(json_key(json, "boundary"), request_boundary_name(request->boundary));
    json_number(json_key(json, "flags"), request->flags);
    json_number(json_key(json, "pool"), page_name_id(writer, request_pool(source->profile, request)));
    for (enum request_text text = 0; text < REQUEST_TEXTS; text++)
        if (keys[text] && request->texts[text])
            json_text(json_key(json, keys[text]), request->texts[text]);
    json_open(json_key(json, "steps"), '[');
    for (uint32_t i = 0; i < request->step_count; i++) {
        struct sample sample;
        page_read_step(source->profile, &request->steps[i], &sample);
        json_number(json, page_labels_id(writer, source, &sample));
        json_number(json, source->stacks.numbers[sample.stack]);
        json_count(json, sample.ticks);
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void put_list(struct page_writer *writer, const struct page_source *source, const char *key,
                     enum request_list list)
{
    struct request request;
    json_open(json_key(&writer->json, key), '[');
    for (size_t cursor = 0; profile_next_request(source->profile, list, &cursor, &request);)
        put_request(writer, source, &request);
    json_close(&writer->json, ']');
}

static void put_latency(struct page_writer *writer, const struct profile *profile)
{
    struct json *json = &writer->json;
    struct latency_row row;
    json_open(json_key(json, "latency"), '[');
    for (size_t cursor = 0; profile_next_latency(profile, &cursor, &row);) {
        json_open(json, '{');
        json_number(json_key(json, "pool"), page_name_id(writer, row.pool));
        if (row.endpoint)
            json_text(json_key(json, "endpoint"), row.endpoint);
        json_text(json_key(json, "boundary"), request_boundary_name(row.boundary));
        json_number(json_key(json, "flags"), row.flags);
        json_decimal(json_key(json, "count"), row.count);
        json_decimal(json_key(json, "ticks"), row.ticks);
        json_number(json_key(json, "maxTicks"), row.max_ticks);
        json_decimal(json_key(json, "unseen"), row.unseen);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void page_put_requests(struct page_writer *writer, const struct page_source *source)
{
    put_list(writer, source, "requests", LIST_OF_REQUESTS);
    put_list(writer, source, "waits", LIST_OF_WAITS);
    put_latency(writer, source->profile);
}
