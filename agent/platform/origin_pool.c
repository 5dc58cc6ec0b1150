#include "agent/platform/origin_pool.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory/oom.h"

enum { REMEMBERED = 3 };

/* For workers that keep a task's name until the next task, and whose own was not seen. */
#define NO_HOME "[renamed workers]"

struct home {
    char *pool;
    char *birth_pool; /* NULL if the thread is older than the recording */
    enum proof { BY_GUESS, BY_IDLENESS, SURE } proof;
    struct tenure past[REMEMBERED]; /* the latest first */
};

const char *home_pool(const struct home *home)
{
    return home ? home->pool : NULL;
}

void home_free(struct home *home)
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

static void settle(struct home *home, const char *pool, enum proof proof, const struct span_sink *sink)
{
    char *earlier = home->pool;
    home->pool = shortage_watch(strdup(pool));
    if (home->proof == BY_IDLENESS && earlier)
        sink->take_home(sink->context, earlier, pool);
    home->proof = proof;
    free(earlier);
    for (int i = 0; i < REMEMBERED; i++)
        if (home->past[i].identity && !home->past[i].from_birth)
            sink->take_home(sink->context, home->past[i].identity->pool, pool);
}

static bool is_after_two_tasks(const struct home *home)
{
    const struct tenure *first = &home->past[2];
    return first->identity && !first->from_birth && !same_name(home->past[0].identity, first->identity);
}

static void judge(struct home *home, const struct thread_change *next, const struct span_sink *sink)
{
    const struct thread_change *last = home->past[0].identity;
    const struct thread_change *before = home->past[1].identity;
    if (home->proof == BY_IDLENESS) {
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

void home_rename(struct home **home, const struct tenure *past, const struct thread_change *next,
                 const struct span_sink *sink)
{
    if (!*home)
        *home = shortage_watch(calloc(1, sizeof **home));
    struct home *self = *home;
    if (!self || self->proof == SURE) {
        thread_change_free(past->identity);
        return;
    }
    thread_change_free(self->past[REMEMBERED - 1].identity);
    memmove(self->past + 1, self->past, sizeof self->past - sizeof *self->past);
    self->past[0] = *past;
    if (past->from_birth)
        self->birth_pool = shortage_watch(strdup(past->identity->pool));
    judge(self, next, sink);
}
