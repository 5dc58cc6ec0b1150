#include "profile/request/steps.h"

struct step_reader step_reader_of(const struct profile *profile, const struct request *request)
{
    struct step_reader reader = {
        .profile = profile, .request = *request, .next_tick = request_end_tick(request)};
    for (uint32_t i = 0; i < request->step_count; i++)
        reader.next_tick -= request->steps[i].ticks;
    return reader;
}

bool step_reader_next(struct step_reader *reader, struct timed_step *step)
{
    if (reader->index >= reader->request.step_count)
        return false;
    request_step_read(reader->profile, &reader->request.steps[reader->index++], &step->sample);
    step->first_tick = reader->next_tick;
    reader->next_tick += (int64_t)step->sample.ticks;
    return true;
}

uint64_t weighted_ticks(uint64_t ticks, float weight, double *carry)
{
    const double most_ticks = 1e12; /* whatever a file holds, sums must not overflow */
    double exact = (double)ticks * weight + *carry;
    if (!(exact < most_ticks))
        return (uint64_t)most_ticks;
    uint64_t whole = (uint64_t)(exact + 0.5);
    *carry = exact - (double)whole;
    return whole;
}
