#include "analysis/request/request_detail.h"

#include <string.h>

#include "analysis/cause/cause_key.h"
#include "base/text.h"

struct request lead_of_joined(const struct profile *profile, const struct joined_request *joined)
{
    for (uint32_t i = 0; i < joined->part_count; i++) {
        struct request part = request_of_part(profile, &joined->parts[i]);
        if (part.boundary == BOUNDARY_HTTP)
            return part;
    }
    return request_of_part(profile, joined->parts);
}

static bool next_part(const void *context, size_t *cursor, struct request *request)
{
    const struct request_detail *detail = context;
    if (*cursor >= detail->joined->part_count)
        return false;
    *request = request_of_part(detail->analyser->profile, &detail->joined->parts[(*cursor)++]);
    request->weight = 1;
    return true;
}

bool request_detail_find(struct request_detail *detail, const struct joined_request *joined,
                         struct step_analyser *analyser)
{
    *detail = (struct request_detail){
        .analyser = analyser,
        .joined = joined,
        .lead = lead_of_joined(analyser->profile, joined),
        .length = {joined->ticks, joined->is_open || joined->may_be_older ? LENGTH_AT_LEAST : LENGTH_ABOUT},
    };
    if (joined->ticks <= 2 && detail->length.kind == LENGTH_ABOUT) /* as in distribution_percentile */
        detail->length = (struct length){joined->ticks + 1, LENGTH_BELOW};
    struct request part;
    for (size_t cursor = 0; next_part(detail, &cursor, &part);) {
        if (part.flags & REQUEST_IS_COARSE)
            detail->is_coarse = true;
        for (uint32_t i = 0; i < part.step_count; i++)
            detail->step_ticks += part.steps[i].ticks;
    }
    return step_causes_find(&detail->causes, analyser, (struct request_source){next_part, detail},
                            DETAIL_CAUSES);
}

void request_detail_clear(struct request_detail *detail)
{
    causes_clear(&detail->causes);
}

static bool is_same_place(const struct call_sites *sites, const struct sample *a, const struct sample *b)
{
    struct call_site a_site = cause_site(a->labels.state, call_site_of(sites, a->stack));
    struct call_site b_site = cause_site(b->labels.state, call_site_of(sites, b->stack));
    return a->labels.state == b->labels.state && memcmp(&a_site, &b_site, sizeof a_site) == 0 &&
           a->labels.out_of_focus == b->labels.out_of_focus &&
           is_same_text(a->labels.lock.type, b->labels.lock.type) &&
           is_same_text(a->labels.peer, b->labels.peer);
}

/* Moves to the next part. True if *stretch has been set to the time before that part's first step. */
static bool begin_part(const struct request_detail *detail, struct stretch_cursor *cursor,
                       struct stretch *stretch)
{
    const struct profile *profile = detail->analyser->profile;
    bool is_first = cursor->next_part == 0;
    struct request part = request_of_part(profile, &detail->joined->parts[cursor->next_part++]);
    int64_t first_tick = is_first ? part.first_tick : cursor->end_tick;
    cursor->reader = step_reader_of(profile, &part);
    if (is_first || request_end_tick(&part) > cursor->end_tick)
        cursor->end_tick = request_end_tick(&part);
    if (cursor->reader.next_tick <= first_tick)
        return false;
    *stretch = (struct stretch){.kind = is_first ? STRETCH_NOT_RECORDED : STRETCH_BETWEEN,
                                .first_tick = first_tick,
                                .ticks = (uint64_t)(cursor->reader.next_tick - first_tick),
                                .cause = detail->causes.count};
    return true;
}

bool request_next_stretch(const struct request_detail *detail, struct stretch_cursor *cursor,
                          struct stretch *stretch)
{
    const struct call_sites *sites = detail->analyser->sites;
    struct timed_step step;
    while (!step_reader_next(&cursor->reader, &step)) {
        if (cursor->next_part == detail->joined->part_count)
            return false;
        if (begin_part(detail, cursor, stretch))
            return true;
    }
    *stretch = (struct stretch){.first_tick = step.first_tick,
                                .ticks = step.sample.ticks,
                                .thread = cursor->reader.request.texts[REQUEST_THREAD],
                                .sample = step.sample,
                                .cause = cause_of_step(&detail->causes, sites, &step.sample)};
    struct step_reader ahead = cursor->reader;
    while (step_reader_next(&ahead, &step) && is_same_place(sites, &stretch->sample, &step.sample)) {
        stretch->ticks += step.sample.ticks;
        cursor->reader = ahead;
    }
    return true;
}
