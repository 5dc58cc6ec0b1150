#include "analysis/request/step_causes.h"

#include <stdlib.h>

#include "profile/request/steps.h"

struct step_iterator {
    struct request_source source;
    struct step_reader reader;
    size_t request_cursor;
    double carry;
};

struct step_analyser *step_analyser_new(const struct call_sites *sites)
{
    struct step_analyser *analyser = calloc(1, sizeof *analyser);
    if (!analyser)
        return NULL;
    analyser->profile = call_sites_profile(sites);
    analyser->sites = sites;
    analyser->sources[AFTER] = (struct side_source){.sites = sites, .tick_value = 1};
    if (owner_table_init(&analyser->owners, analyser->sources))
        return analyser;
    step_analyser_free(analyser);
    return NULL;
}

void step_analyser_free(struct step_analyser *analyser)
{
    if (analyser)
        owner_table_clear(&analyser->owners);
    free(analyser);
}

static bool next_step(void *context, size_t *cursor, struct sample *sample)
{
    struct step_iterator *iterator = context;
    const struct profile *profile = iterator->reader.profile;
    if ((*cursor)++ == 0)
        *iterator = (struct step_iterator){.source = iterator->source, .reader.profile = profile};
    struct timed_step step;
    while (!step_reader_next(&iterator->reader, &step)) {
        struct request request;
        if (!iterator->source.next(iterator->source.context, &iterator->request_cursor, &request))
            return false;
        iterator->reader = step_reader_of(profile, &request);
    }
    *sample = step.sample;
    sample->ticks = weighted_ticks(sample->ticks, iterator->reader.request.weight, &iterator->carry);
    return true;
}

bool step_causes_find(struct causes *causes, struct step_analyser *analyser, struct request_source source,
                      size_t max_causes)
{
    struct step_iterator iterator = {.source = source, .reader.profile = analyser->profile};
    struct cause_query query = {.max_causes = max_causes,
                                .next_sample = next_step,
                                .iterator = &iterator,
                                .owners = &analyser->owners};
    return causes_find(causes, analyser->profile, analyser->sites, &query);
}

size_t cause_of_step(const struct causes *causes, const struct call_sites *sites, const struct sample *step)
{
    if (step->labels.idle || step->labels.out_of_focus)
        return causes->count;
    struct call_site site = call_site_of(sites, step->stack);
    size_t index = 0;
    while (index < causes->count && !is_sample_of_cause(&causes->rows[index], step, site))
        index++;
    return index;
}
