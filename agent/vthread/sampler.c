#include "agent/vthread/sampler.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/oom.h"

enum {
    /* A look at a thread takes about 5 us, and reading its name about 1. */
    LOOKS_PER_S = 4000,
    NAMES_PER_LOOK = 4,
    MIN_LOOKS = 16, /* in a pass */
    MAX_LOOKS = 1024,
    TIME_PART = 3, /* a third of a core at most goes to looks */
    ATTEMPTS = 4,
};

struct pass {
    struct vthread_sampler *survey;
    bool looks;
    bool lists_pools;
    double total, matching; /* without a carrier */
    double matching_each[MAX_FILTERS];
    struct virtual_thread_counts mounted; /* and the pools of all */
};

/* Where the thread was when it was found decides that it counts. If it has since left or taken a carrier, or
 * ended, then to drop it would lose the time of those that switch often. */
static enum jvm_walk_result walk(struct vthread_sampler *survey, struct jvm_thread *thread, bool mounted)
{
    bool moved = false;
    for (int i = 1; !mounted || thread->id; i++) {
        enum jvm_walk_result outcome = jvm_walk_remote(thread, NULL, &survey->stack, &survey->fingerprint);
        if (outcome == JVM_ENDED && moved)
            break;
        if (outcome != JVM_MOVED && outcome != JVM_IN_GC)
            return outcome;
        moved = moved || outcome == JVM_MOVED;
        if (i == ATTEMPTS && (outcome == JVM_IN_GC || thread->id))
            return outcome == JVM_IN_GC ? outcome : JVM_RUNNING;
        if (i == ATTEMPTS || !jvm_virtual_find_again(thread))
            return outcome == JVM_IN_GC ? outcome : JVM_SWITCHING;
    }
    return JVM_SWITCHING;
}

static void look_at(struct vthread_sampler *survey, struct jvm_thread *thread, char *name,
                    filter_bits matches, double weight, bool mounted)
{
    struct look look = {thread,        name,   thread_set_pool_of(survey->threads, name),
                        matches,       weight, walk(survey, thread, mounted),
                        &survey->stack};
    if (!look.pool)
        oom_note();
    if (look.outcome == JVM_ENDED || !look.pool) {
        free(look.name);
        free(look.pool);
        return;
    }
    if (look.outcome == JVM_SWITCHING)
        survey->stack.activity = JVM_RUNNABLE;
    if (survey->seeks_owners && look.outcome == JVM_STACK && survey->stack.activity == JVM_MONITOR_ENTER)
        jvm_virtual_seek_owner(thread);
    survey->max_weight = weight > survey->max_weight ? weight : survey->max_weight;
    if (!survey->take(survey->context, &look))
        oom_note();
}

static void visit(void *context, struct jvm_thread *thread, double weight, bool mounted)
{
    struct pass *pass = context;
    char *name = jvm_virtual_name(thread);
    for (int i = 0; !name && i < ATTEMPTS && jvm_virtual_find_again(thread); i++)
        name = jvm_virtual_name(thread);
    if (!name)
        return;
    filter_bits matches = thread_set_match(pass->survey->threads, name);
    pass->mounted.total += mounted;
    for (int slot = 0; matches >> slot; slot++) {
        pass->mounted.matching[slot] += mounted && matches >> slot & 1;
        pass->matching_each[slot] += !mounted && matches >> slot & 1 ? weight : 0;
    }
    pass->total += mounted ? 0 : weight;
    pass->matching += mounted || !matches ? 0 : weight;
    if (pass->lists_pools)
        pool_counts_add(&pass->mounted.pools, thread_set_pool_of(pass->survey->threads, name),
                        (size_t)(weight + 0.5));
    if (matches && pass->looks)
        look_at(pass->survey, thread, name, matches, weight, mounted);
    else
        free(name);
}

/* An estimate rises at once, to bound the next pass, and falls slowly, since each draw is noisy. */
static double next_estimate(double earlier, double found, double chance)
{
    return chance >= 1 || found > 2 * earlier ? found : earlier + (found - earlier) / 16;
}

static void draw(struct vthread_sampler *survey, double chance, bool looks, uint64_t random)
{
    struct pass pass = {survey, looks, .lists_pools = thread_set_has_unmatched(survey->threads)};
    jvm_virtual_select(&(struct jvm_visitor){&pass, visit}, chance, random);
    survey->total = next_estimate(survey->total, pass.total, looks ? chance : 1);
    survey->matching = next_estimate(survey->matching, pass.matching, looks ? chance : 1);
    struct virtual_thread_counts all = pass.mounted;
    all.total += (size_t)(survey->total + 0.5);
    for (int slot = 0; slot < MAX_FILTERS; slot++) {
        double *estimate = &survey->matching_each[slot];
        *estimate = next_estimate(*estimate, pass.matching_each[slot], looks ? chance : 1);
        all.matching[slot] += (size_t)(*estimate + 0.5);
    }
    thread_set_count_virtual(survey->threads, &all);
}

void vthread_sampler_count(struct vthread_sampler *survey, uint64_t random)
{
    const double names = 10000;
    draw(survey, 1e-3, false, random);
    draw(survey, survey->total > names ? names / survey->total : 1, false, ~random);
}

/* A late pass stands for more ticks. It takes their looks too, or a pause would rest on a few threads. Where
 * looks are slow it takes fewer, or it would make the next pass late as well. */
static double looks_due(struct vthread_sampler *survey)
{
    int64_t now_ns = monotonic_ns();
    int64_t ticks = survey->last_pass_ns ? (now_ns - survey->last_pass_ns) / survey->interval_ns : 1;
    double covered_ns = (double)survey->interval_ns * (double)(ticks > 1 ? ticks : 1);
    survey->last_pass_ns = now_ns;
    double looks = LOOKS_PER_S * (double)survey->interval_ns / NS_PER_S;
    looks = (looks < MIN_LOOKS ? MIN_LOOKS : looks) * covered_ns / (double)survey->interval_ns;
    if (looks * survey->look_ns * TIME_PART > covered_ns)
        looks = 1 + covered_ns / TIME_PART / survey->look_ns;
    return looks > MAX_LOOKS ? MAX_LOOKS : looks;
}

void vthread_sampler_pass(struct vthread_sampler *survey, uint64_t random)
{
    double looks = looks_due(survey);
    double load =
        survey->total / NAMES_PER_LOOK > survey->matching ? survey->total / NAMES_PER_LOOK : survey->matching;
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    draw(survey, load > looks ? looks / load : 1, true, random);
    survey->look_ns += ((double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) / looks - survey->look_ns) / 8;
}
