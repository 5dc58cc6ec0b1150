#include "output/html/sites.h"

#include "analysis/site/lock_taker.h"
#include "profile/wait/chain.h"

static void put_site(struct page_writer *writer, const struct call_sites *sites, uint32_t stack)
{
    const struct string_table *names = &call_sites_profile(sites)->tree.names;
    struct call_site site = call_site_of(sites, stack);
    uint32_t callee = site.callee == NO_ID ? 0 : page_name_id(writer, strings_text(names, site.callee)) + 1;
    uint32_t io = site.io_operation ? page_name_id(writer, io_operation_name(site.io_operation)) + 1 : 0;
    json_number(&writer->json, callee);
    json_number(&writer->json, io);
    json_number(&writer->json, site.flags);
}

/* 1 for the stack's own leaf, 2 for its caller, and so on. 0 for STACK_ROOT. */
static uint32_t position_from_leaf(const struct profile *profile, uint32_t stack, uint32_t part)
{
    if (part == STACK_ROOT)
        return 0;
    uint32_t position = 1;
    for (; stack != part; stack = node_at(profile, stack)->parent)
        position++;
    return position;
}

static void put_waiting(struct page_writer *writer, const struct call_sites *sites, uint32_t stack)
{
    json_number(&writer->json,
                position_from_leaf(call_sites_profile(sites), stack, stack_that_waits(sites, stack)));
}

static void put_sample(struct page_writer *writer, const struct call_sites *sites,
                       const struct sample *sample)
{
    struct chain chain;
    chain_of(call_sites_profile(sites), &sample->labels, &chain);
    put_site(writer, sites, sample->stack);
    if (sample->labels.lock.type || chain.count > 0)
        put_waiting(writer, sites, sample->stack);
    for (const struct hop *hop = chain.hops; hop < chain.hops + chain.count; hop++) {
        put_site(writer, sites, hop->target.owner_stack);
        put_waiting(writer, sites, hop->target.owner_stack);
    }
}

static void put_hangs(struct page_writer *writer, const struct call_sites *sites)
{
    struct hang hang;
    json_open(json_key(&writer->json, "hangs"), '[');
    for (size_t cursor = 0; profile_next_hang(call_sites_profile(sites), &cursor, &hang);)
        for (uint32_t i = 0; i < hang.row_count; i++)
            put_site(writer, sites, hang.rows[i].stack);
    json_close(&writer->json, ']');
}

static void put_requests(struct page_writer *writer, const char *key, const struct call_sites *sites,
                         enum request_list list)
{
    const struct profile *profile = call_sites_profile(sites);
    struct request request;
    json_open(json_key(&writer->json, key), '[');
    for (size_t cursor = 0; profile_next_request(profile, list, &cursor, &request);) {
        json_open(&writer->json, '[');
        for (uint32_t i = 0; i < request.step_count; i++) {
            struct sample sample;
            page_read_step(profile, &request.steps[i], &sample);
            put_sample(writer, sites, &sample);
        }
        json_close(&writer->json, ']');
    }
    json_close(&writer->json, ']');
}

static void put_all(struct page_writer *writer, const struct page_source *source,
                    const struct call_sites *sites)
{
    struct json *json = &writer->json;
    struct sample sample;
    json_open(json, '{');
    json_open(json_key(json, "samples"), '[');
    for (size_t cursor = 0; page_next_sample(source, &cursor, &sample);)
        put_sample(writer, sites, &sample);
    json_close(json, ']');
    if (writer->source_count == 1) {
        put_hangs(writer, sites);
        put_requests(writer, "requests", sites, LIST_OF_REQUESTS);
        put_requests(writer, "waits", sites, LIST_OF_WAITS);
    }
    json_close(json, '}');
}

void page_put_sites(struct page_writer *writer, struct page_source *source)
{
    struct call_sites *sites = call_sites_of_application(source->profile, &writer->application);
    if (!sites) {
        writer->out_of_memory = true;
        return;
    }
    put_all(writer, source, sites);
    call_sites_free(sites);
}
