#include "agent/platform/origin_pool.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"

enum { REMEMBERED = 3 };

/* For workers that keep a task's name until the next task, and whose own was not seen. */
#define NO_HOME "[renamed workers]"

struct origin_pool {
    char *pool;
    char *birth_pool; /* NULL if the thread is older than the recording */
    enum proof { BY_GUESS, BY_IDLENESS, SURE } fingerprint;
    struct name_period past[REMEMBERED]; /* the latest first */
};

const char *home_pool(const struct origin_pool *home)
{
    return home ? home->pool : NULL;
}

void home_free(struct origin_pool *home)
{
    if (!home)
        return;
    for (int i = 0; i < REMEMBERED; i++)
        thread_change_free(home->past[i].identity);
    free(home->pool);
    free(home->birth_pool);
    free(home);
}

static bool same_name(const struct thread_change *a, const struct thread_change *b)
{
    return a && b && strcmp(a->name, b->name) == 0;
}

static void settle(struct origin_pool *home, const char *pool, enum proof fingerprint,
                   const struct batch_sink *sink)
{
    char *earlier = home->pool;
    home->pool = oom_check(strdup(pool));
    if (home->fingerprint == BY_IDLENESS && earlier)
        sink->take_home(sink->context, earlier, pool);
    home->fingerprint = fingerprint;
    free(earlier);
    for (int i = 0; i < REMEMBERED; i++)
        if (home->past[i].identity && !home->past[i].from_birth)
            sink->take_home(sink->context, home->past[i].identity->pool, pool);
}

static bool is_after_two_tasks(const struct origin_pool *home)
{
    const struct name_period *first = &home->past[2];
    return first->identity && !first->from_birth && !same_name(home->past[0].identity, first->identity);
}

static void judge(struct origin_pool *home, const struct thread_change *next, const struct batch_sink *sink)
{
    const struct thread_change *last = home->past[0].identity;
    const struct thread_change *before = home->past[1].identity;
    if (home->fingerprint == BY_IDLENESS) {
        if (home->past[0].was_idle && home->pool && strcmp(home->pool, last->pool) != 0)
            settle(home, home->birth_pool ? home->birth_pool : NO_HOME, SURE, sink);
    } else if (home->past[0].was_idle) {
        settle(home, last->pool, home->past[0].from_birth ? SURE : BY_IDLENESS, sink);
    } else if (same_name(next, before) && (home->past[1].from_birth || is_after_two_tasks(home))) {
        settle(home, next->pool, SURE, sink);
    } else if (same_name(next, before) && !home->pool) {
        /* Two names by turns. A worker that is never idle has its own only for a moment between tasks. */
        bool last_is_briefer = next->time_ns - last->time_ns < last->time_ns - before->time_ns;
        settle(home, last_is_briefer ? last->pool : next->pool, BY_GUESS, sink);
    }
}

void home_rename(struct origin_pool **home, const struct name_period *past, const struct thread_change *next,
                 const struct batch_sink *sink)
{
    if (!*home)
        *home = oom_check(calloc(1, sizeof **home));
    struct origin_pool *self = *home;
    if (!self || self->fingerprint == SURE) {
        thread_change_free(past->identity);
        return;
    }
    thread_change_free(self->past[REMEMBERED - 1].identity);
    memmove(self->past + 1, self->past, sizeof self->past - sizeof *self->past);
    self->past[0] = *past;
    if (past->from_birth)
        self->birth_pool = oom_check(strdup(past->identity->pool));
    judge(self, next, sink);
}
