#include "input/combine/sample_filter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "base/text.h"
#include "profile/model.h"

struct pass {
    struct sample_filter *sieve;
    struct profile *to;
    bool *idle_stacks;     /* by the user's rules alone; NULL if there are none */
    const char *undecided; /* a name */
};

static bool *judge_stacks(const struct profile *profile, const struct idle_test *test)
{
    const struct call_tree *tree = &profile->tree;
    bool *names = calloc(tree->names.index.count, sizeof *names);
    uint64_t shortages = oom_count(); /* a test that lacks memory says no */
    for (uint32_t name = 0; names && name < tree->names.index.count; name++)
        names[name] = test->means_idle(test->context, strings_text(&tree->names, name));
    bool *stacks = names && oom_count() == shortages ? calloc(tree->nodes.count, sizeof *stacks) : NULL;
    for (uint32_t stack = STACK_ROOT + 1; stacks && stack < tree->nodes.count; stack++) {
        const struct node *node = node_at(profile, stack);
        stacks[stack] = stacks[node->parent] || names[frame_at(profile, node->frame)->function];
    }
    free(names);
    return stacks;
}

static void remember_other(struct sample_filter *sieve, const char *name)
{
    char entry[80];
    size_t used = strlen(sieve->others);
    size_t length = (size_t)snprintf(entry, sizeof entry, ", '%s'", name);
    if (length < sizeof entry && used + length < sizeof sieve->others &&
        !strstr(sieve->others, text_printable(entry)))
        memcpy(sieve->others + used, entry, strlen(entry) + 1);
}

/* As in a recording, a worker whose task's name does not match is still busy in its own pool. */
static void count_if_away(struct pass *pass, const struct profile_labels *labels, uint64_t ticks)
{
    if (labels->home && !labels->idle &&
        name_filter_match(pass->sieve->narrowing->names, labels->home) == MATCH_YES)
        profile_add_away(pass->to, labels->home, true, ticks);
}

static bool choose(void *context, struct profile_labels *labels, uint32_t stack, uint64_t ticks)
{
    struct pass *pass = context;
    struct sample_filter *sieve = pass->sieve;
    const struct selection *narrowing = sieve->narrowing;
    const char *name = labels->thread ? labels->thread : labels->pool;
    enum match_result verdict =
        narrowing->names && !pass->undecided ? name_filter_match(narrowing->names, name) : MATCH_YES;
    if (verdict == MATCH_UNDECIDED)
        pass->undecided = name;
    if (verdict != MATCH_YES) {
        if (!sieve->matched)
            remember_other(sieve, name);
        count_if_away(pass, labels, ticks);
        return false;
    }
    sieve->matched = true;
    if (narrowing->states && !(narrowing->states & 1U << labels->state)) {
        sieve->met_no_state |= labels->state == STATE_UNKNOWN;
        return false;
    }
    if (pass->idle_stacks && pass->idle_stacks[stack]) {
        labels->idle = true;
        labels->lock = (struct profile_lock){0}; /* as in a recording */
    }
    return true;
}

bool sieve_merge(struct sample_filter *sieve, struct profile *to, const struct profile *from,
                 struct merge merge, struct error *err)
{
    const struct idle_test *test = &sieve->narrowing->idle;
    struct pass pass = {.sieve = sieve, .to = to};
    if (test->means_idle && !(pass.idle_stacks = judge_stacks(from, test)))
        return fail(err, "out of memory");
    merge.context = &pass;
    merge.choose = choose;
    bool good = profile_merge(to, from, &merge, err);
    free(pass.idle_stacks);
    if (!good || !pass.undecided)
        return good;
    fail(err, "--filter or --skip backtracks too much on '%.200s'; simplify the regex", pass.undecided);
    text_printable(err->message);
    return false;
}
