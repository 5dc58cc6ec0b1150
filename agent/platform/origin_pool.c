#include "agent/platform/origin_pool.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"

enum { REMEMBERED_NAMES = 3 };

/* For workers that keep a task's name until the next task, and whose own name we never saw. */
#define UNKNOWN_ORIGIN "[renamed workers]"

enum confidence {
    GUESSED,
    SEEN_IDLE, /* holds until the thread is seen idle in another pool */
    CERTAIN,
};

struct origin_pool {
    uint32_t pool;
    uint32_t birth_pool; /* NO_TEXT if the thread is older than the recording */
    enum confidence confidence;
    struct name_period past[REMEMBERED_NAMES]; /* the latest first; zeroed where there is none yet */
};

uint32_t origin_pool_name(const struct origin_pool *origin)
{
    return origin ? origin->pool : NO_TEXT;
}

void origin_pool_free(struct origin_pool *origin)
{
    free(origin);
}

static bool may_be_task_name(const struct name_period *period)
{
    return period->thread != NO_TEXT && !period->is_birth_name;
}

static void set_pool(struct origin_pool *origin, uint32_t pool, enum confidence confidence,
                     const struct batch_sink *sink)
{
    if (origin->confidence == SEEN_IDLE)
        sink->set_home(sink->context, origin->pool, pool);
    origin->pool = pool;
    origin->confidence = confidence;
    for (int i = 0; i < REMEMBERED_NAMES; i++)
        if (may_be_task_name(&origin->past[i]))
            sink->set_home(sink->context, origin->past[i].pool, pool);
}

static void infer_pool(struct origin_pool *origin, const struct name_period *next, struct label_texts *texts,
                       const struct batch_sink *sink)
{
    const struct name_period *last = &origin->past[0];
    const struct name_period *second_last = &origin->past[1];
    const struct name_period *third_last = &origin->past[2];
    if (origin->confidence == SEEN_IDLE) {
        /* Idle as "GET /a" and again as "GET /b": the worker keeps its last task's name while it waits. */
        if (last->was_idle && last->pool != origin->pool) {
            uint32_t pool = origin->birth_pool;
            if (pool == NO_TEXT)
                pool = label_texts_intern(texts, UNKNOWN_ORIGIN);
            set_pool(origin, pool, CERTAIN, sink);
        }
        return;
    }
    if (last->was_idle) {
        set_pool(origin, last->pool, last->is_birth_name ? CERTAIN : SEEN_IDLE, sink);
        return;
    }
    if (next->thread != second_last->thread)
        return;
    /* The thread returns to an earlier name. That is its own if it was born with it, or if it has it after
     * two different tasks, as in "GET /a" -> "exec-3" -> "GET /b" -> "exec-3". */
    bool after_two_tasks = may_be_task_name(third_last) && third_last->thread != last->thread;
    if (second_last->is_birth_name || after_two_tasks) {
        set_pool(origin, next->pool, CERTAIN, sink);
    } else if (origin->pool == NO_TEXT) {
        /* Two names alternate. A worker that is never idle has its own only for a moment between tasks. */
        bool last_was_shorter = next->start_ns - last->start_ns < last->start_ns - second_last->start_ns;
        set_pool(origin, last_was_shorter ? last->pool : next->pool, GUESSED, sink);
    }
}

void origin_pool_note_rename(struct origin_pool **origin, const struct name_period *ended,
                             const struct name_period *next, struct label_texts *texts,
                             const struct batch_sink *sink)
{
    if (!*origin)
        *origin = oom_check(calloc(1, sizeof **origin));
    struct origin_pool *self = *origin;
    if (!self || self->confidence == CERTAIN)
        return;
    memmove(self->past + 1, self->past, sizeof self->past - sizeof *self->past);
    self->past[0] = *ended;
    if (ended->is_birth_name)
        self->birth_pool = ended->pool;
    infer_pool(self, next, texts, sink);
}

void name_period_remap(struct name_period *period, struct compaction *compaction)
{
    compaction_remap_text(compaction, &period->thread);
    compaction_remap_text(compaction, &period->pool);
}

void origin_pool_remap(struct origin_pool *origin, struct compaction *compaction)
{
    if (!origin)
        return;
    compaction_remap_text(compaction, &origin->pool);
    compaction_remap_text(compaction, &origin->birth_pool);
    for (int i = 0; i < REMEMBERED_NAMES; i++)
        name_period_remap(&origin->past[i], compaction);
}
