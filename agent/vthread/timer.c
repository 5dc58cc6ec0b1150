#include "agent/vthread/timer.h"

#include <stdlib.h>

#include "agent/sample/sampler_lock.h"
#include "base/clock.h"
#include "base/minmax.h"
#include "base/thread.h"

struct surveyor {
    struct schedule schedule;
    bool was_in_use; /* by the application, at its start */

    /* Guarded by draw_lock: */
    struct survey survey;
    bool follows;

    /* By the turn: */
    struct sightings *sightings;
    struct survey_facts facts;
    uint64_t tick;       /* the first that no pass has begun */
    uint64_t done_ticks; /* less than that during a pass */
    uint64_t awaited;    /* as sightings_emit last gave it */
    bool has_thread;
    bool stopped;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the rest */
    struct bell wake;
    bool quit;
    bool ended;
};

/* jvm.h wants one thread at a time at the virtual threads. It is held across calls into the JVM, so nothing
 * that writes the profile at exit takes it. */
static struct fair_lock draw_lock = FAIR_LOCK_INITIALIZER;
static int followers;

static bool take(void *context, const struct look *look)
{
    struct surveyor *surveyor = context;
    turn_take();
    bool taken = sightings_add(surveyor->sightings, look);
    turn_give();
    return taken;
}

struct surveyor *surveyor_new(const struct sampler_setup *setup, struct thread_set *threads,
                              struct error *err)
{
    struct surveyor *surveyor = calloc(1, sizeof *surveyor);
    if (surveyor) {
        pthread_mutex_init(&surveyor->lock, NULL);
        surveyor->schedule = setup->schedule;
        surveyor->was_in_use = jvm_virtual_in_use();
        surveyor->survey = (struct survey){threads, setup->schedule.interval_ns, setup->owners != NULL,
                                           surveyor, .take = take};
        surveyor->sightings = sightings_new(setup->stacks, setup->owners, &setup->sink);
        if (surveyor->sightings &&
            stack_table_new_buffers(setup->stacks, &surveyor->survey.stack, &surveyor->survey.proof))
            return surveyor;
    }
    surveyor_free(surveyor);
    fail(err, "out of memory");
    return NULL;
}

/* Call with draw_lock held. */
static void unfollow(struct surveyor *surveyor)
{
    if (surveyor->follows && --followers == 0)
        jvm_virtual_end();
    surveyor->follows = false;
}

bool surveyor_has_failed(const struct surveyor *surveyor)
{
    return surveyor && *surveyor->facts.failure.message;
}

void surveyor_count(struct surveyor *surveyor)
{
    if (!surveyor || !jvm_virtual_in_use())
        return;
    struct error failure = {{0}};
    fair_lock_take(&draw_lock);
    turn_take();
    bool has_failed = surveyor_has_failed(surveyor);
    turn_give();
    if (!has_failed && !surveyor->follows && jvm_virtual_begin(&failure)) {
        surveyor->follows = true;
        followers++;
    }
    if (surveyor->follows)
        survey_count(&surveyor->survey, (uint64_t)monotonic_ns());
    turn_take();
    surveyor->facts.began = surveyor->follows;
    surveyor->facts.sees_all = surveyor->follows && jvm_virtual_all_kept();
    if (*failure.message)
        surveyor->facts.failure = failure;
    turn_give();
    fair_lock_give(&draw_lock);
}

void surveyor_stop(struct surveyor *surveyor)
{
    if (!surveyor)
        return;
    turn_take();
    bool waits = surveyor->has_thread && !surveyor->stopped;
    surveyor->stopped = true;
    turn_give();
    int64_t deadline_ns = monotonic_ns() + 100 * NS_PER_MS;
    pthread_mutex_lock(&surveyor->lock);
    surveyor->quit = true;
    bell_ring(&surveyor->wake);
    while (waits && !surveyor->ended && monotonic_ns() < deadline_ns)
        bell_wait_until(&surveyor->wake, &surveyor->lock, deadline_ns);
    pthread_mutex_unlock(&surveyor->lock);
}

void surveyor_free(struct surveyor *surveyor)
{
    if (!surveyor)
        return;
    surveyor_stop(surveyor);
    if (surveyor->has_thread)
        pthread_join(surveyor->thread, NULL);
    fair_lock_take(&draw_lock);
    unfollow(surveyor);
    fair_lock_give(&draw_lock);
    turn_take();
    sightings_free(surveyor->sightings);
    turn_give();
    free(surveyor->survey.stack.frames);
    free(surveyor->survey.proof.words);
    pthread_mutex_destroy(&surveyor->lock);
    free(surveyor);
}

/* False if it is to end instead. */
static bool await_tick(struct surveyor *surveyor, uint64_t tick)
{
    int64_t due_ns = schedule_moment_ns(&surveyor->schedule, tick);
    pthread_mutex_lock(&surveyor->lock);
    while (!surveyor->quit && monotonic_ns() < due_ns)
        bell_wait_until(&surveyor->wake, &surveyor->lock, due_ns);
    bool goes_on = !surveyor->quit;
    pthread_mutex_unlock(&surveyor->lock);
    return goes_on;
}

/* Returns the next tick. */
static uint64_t pass(struct surveyor *surveyor)
{
    fair_lock_take(&draw_lock);
    turn_begin_series();
    uint64_t due = schedule_ticks_by(&surveyor->schedule, monotonic_ns());
    turn_take();
    surveyor->awaited = sightings_begin_pass(surveyor->sightings, surveyor->tick, due - surveyor->tick);
    surveyor->tick = due;
    turn_give();
    survey_pass(&surveyor->survey, random_at(surveyor->schedule.seed + 1, due));
    turn_take();
    surveyor->done_ticks = due;
    surveyor->facts.heaviest = surveyor->survey.heaviest;
    surveyor->facts.owners = sightings_counts(surveyor->sightings);
    surveyor->facts.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    turn_give();
    turn_end_series();
    fair_lock_give(&draw_lock);
    return due;
}

static void *run(void *argument)
{
    struct surveyor *surveyor = argument;
    struct error err;
    thread_ask_to_wake_on_time();
    bool attached = jvm_attach_own_thread(&err);
    turn_take();
    bool counted = surveyor->facts.began;
    uint64_t tick = surveyor->tick;
    if (!attached)
        surveyor->facts.failure = err;
    turn_give();
    if (attached && !counted)
        surveyor_count(surveyor);
    turn_take();
    bool goes_on = attached && surveyor->facts.began;
    turn_give();
    while (goes_on && await_tick(surveyor, tick))
        tick = pass(surveyor);
    if (attached)
        jvm_detach_own_thread();
    pthread_mutex_lock(&surveyor->lock);
    surveyor->ended = true;
    bell_ring(&surveyor->wake);
    pthread_mutex_unlock(&surveyor->lock);
    return NULL;
}

void surveyor_after_pass(void *context)
{
    struct surveyor *surveyor = context;
    if (!surveyor || surveyor->has_thread || surveyor->stopped || surveyor_has_failed(surveyor) ||
        !jvm_virtual_in_use())
        return;
    /* The first of them were started since the pass before, unless they were there all along. */
    uint64_t due = schedule_ticks_by(&surveyor->schedule, monotonic_ns());
    surveyor->tick = surveyor->done_ticks = surveyor->was_in_use || due == 0 ? 0 : due - 1;
    surveyor->has_thread =
        thread_start(&surveyor->thread, "wallprof-survey", run, surveyor, &surveyor->facts.failure);
}

static bool makes_passes(const struct surveyor *surveyor)
{
    return surveyor && surveyor->has_thread && !surveyor_has_failed(surveyor);
}

uint64_t surveyor_settle(struct surveyor *surveyor)
{
    if (!makes_passes(surveyor))
        return UINT64_MAX;
    if (surveyor->done_ticks == surveyor->tick) /* else a pass is under way, which emitted as it began */
        surveyor->awaited = sightings_emit(surveyor->sightings);
    return smaller(surveyor->awaited, surveyor->done_ticks);
}

void surveyor_report(const struct surveyor *surveyor, const struct span_sink *sink)
{
    if (surveyor)
        sightings_report(surveyor->sightings, sink);
}

void surveyor_move(struct surveyor *surveyor, struct stack_move *move)
{
    if (surveyor)
        sightings_move(surveyor->sightings, move);
}

struct survey_facts surveyor_facts(const struct surveyor *surveyor)
{
    struct survey_facts facts = surveyor ? surveyor->facts : (struct survey_facts){0};
    facts.done_ticks = makes_passes(surveyor) ? surveyor->done_ticks : UINT64_MAX;
    return facts;
}
