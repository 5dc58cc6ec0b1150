#include "agent/request/steps.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/minmax.h"
#include "base/oom.h"

/* Half of what a request's length can hold, so that the ticks before the steps fit too. */
#define MAX_TICKS_OF_STEPS (UINT32_MAX / 2)

void step_list_clear(struct step_list *list)
{
    step_list_set_ticks(list, 0);
    free(list->steps);
    *list = (struct step_list){0};
}

/* Gives *into the ticks of both steps, and the sample of one of them. */
static void join_steps(struct open_step *into, const struct open_step *step, uint64_t random)
{
    into->ticks += step->ticks;
    if (random % into->ticks < step->ticks) {
        lock_chain_release(into->sample.lock);
        into->sample = step->sample;
    } else {
        lock_chain_release(step->sample.lock);
    }
}

/* Any two neighbours that remain are together longer than joined_ticks, so at most half of max_steps and one
 * more remain. */
static void coarsen(struct step_list *list, size_t max_steps, uint64_t *draws)
{
    uint64_t joined_ticks = UINT64_C(4) * list->ticks / max_steps;
    uint16_t last = 0;
    for (uint16_t i = 1; i < list->count; i++) {
        if (list->steps[last].ticks + list->steps[i].ticks <= joined_ticks)
            join_steps(&list->steps[last], &list->steps[i], random_at(list->ticks, (*draws)++));
        else
            list->steps[++last] = list->steps[i];
    }
    list->count = last + 1;
    list->is_coarse = true;
}

/* False if memory is short. */
static bool fit_capacity(struct step_list *list, size_t max_steps)
{
    if (list->count < list->capacity && list->capacity <= 2 * max_steps)
        return true;
    uint16_t capacity = (uint16_t)min_u64(list->count * UINT64_C(2) + 1, max_steps);
    struct open_step *steps = realloc(list->steps, capacity * sizeof *steps);
    if (!steps) {
        oom_note();
        return false;
    }
    list->steps = steps;
    list->capacity = capacity;
    return true;
}

void step_list_add(struct step_list *list, const struct thread_sample *sample, uint64_t ticks,
                   size_t max_steps, uint64_t *draws)
{
    ticks = min_u64(ticks, MAX_TICKS_OF_STEPS - list->ticks);
    if (ticks == 0 || max_steps == 0)
        return;
    bool is_same = list->count > 0 && thread_sample_equals(&list->steps[list->count - 1].sample, sample);
    if (!is_same && list->count >= max_steps)
        coarsen(list, max_steps, draws);
    if (is_same || !fit_capacity(list, max_steps)) {
        step_list_set_ticks(list, list->ticks + ticks);
        return;
    }
    list->steps[list->count++] = (struct open_step){.sample = *sample, .ticks = (uint32_t)ticks};
    list->ticks += (uint32_t)ticks;
    lock_chain_retain(sample->lock);
}

void step_list_set_ticks(struct step_list *list, uint64_t ticks)
{
    ticks = min_u64(ticks, MAX_TICKS_OF_STEPS);
    while (list->count > 0) {
        struct open_step *last = &list->steps[list->count - 1];
        uint32_t earlier_ticks = list->ticks - last->ticks;
        if (ticks > earlier_ticks) {
            last->ticks = (uint32_t)ticks - earlier_ticks;
            list->ticks = (uint32_t)ticks;
            return;
        }
        lock_chain_release(last->sample.lock);
        list->ticks = earlier_ticks;
        list->count--;
    }
}

void step_list_remap(struct step_list *list, struct compaction *compaction)
{
    for (uint16_t i = 0; i < list->count; i++)
        thread_sample_remap(&list->steps[i].sample, compaction);
}
