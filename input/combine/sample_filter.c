#include "input/combine/sample_filter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "base/text.h"
#include "profile/model.h"

/* The state of one merge. */
struct filter_pass {
    struct sample_filter *filter;
    struct profile *to;
    bool *idle_stacks;     /* by stack, from the user's rules alone; NULL if there are no such rules */
    const char *undecided; /* a name on which the regex gave up */
};

/* For each stack, whether the test matches any of its frames. NULL if memory is short. */
static bool *find_idle_stacks(const struct profile *profile, const struct idle_test *test)
{
    const struct call_tree *tree = &profile->tree;
    bool *names = calloc(tree->names.index.count, sizeof *names);
    uint64_t failures = oom_count(); /* means_idle returns false when it runs out of memory */
    for (uint32_t name = 0; names && name < tree->names.index.count; name++)
        names[name] = test->means_idle(test->context, strings_text(&tree->names, name));
    bool *stacks = names && oom_count() == failures ? calloc(tree->nodes.count, sizeof *stacks) : NULL;
    for (uint32_t stack = STACK_ROOT + 1; stacks && stack < tree->nodes.count; stack++) {
        const struct node *node = node_at(profile, stack);
        stacks[stack] = stacks[node->parent] || names[frame_at(profile, node->frame)->function];
    }
    free(names);
    return stacks;
}

static void remember_other(struct sample_filter *filter, const char *name)
{
    char entry[80];
    size_t used = strlen(filter->others);
    size_t length = (size_t)snprintf(entry, sizeof entry, ", '%s'", name);
    if (length < sizeof entry && used + length < sizeof filter->others &&
        !strstr(filter->others, text_printable(entry)))
        memcpy(filter->others + used, entry, strlen(entry) + 1);
}

/* As in a recording, a worker whose task's name does not match is still busy in its own pool. */
static void count_if_filtered_out(struct filter_pass *pass, const struct profile_labels *labels,
                                  uint64_t ticks)
{
    if (labels->home && !labels->idle &&
        name_filter_match(pass->filter->selection->names, labels->home) == MATCH_YES)
        profile_add_filtered_out(pass->to, labels->home, true, ticks);
}

static bool choose(void *context, struct profile_labels *labels, uint32_t stack, uint64_t ticks)
{
    struct filter_pass *pass = context;
    struct sample_filter *filter = pass->filter;
    const struct selection *selection = filter->selection;
    const char *name = labels->thread ? labels->thread : labels->pool;
    enum match_result result = MATCH_YES;
    if (selection->names && !pass->undecided)
        result = name_filter_match(selection->names, name);
    if (result == MATCH_UNDECIDED)
        pass->undecided = name;
    if (result != MATCH_YES) {
        if (!filter->matched)
            remember_other(filter, name);
        count_if_filtered_out(pass, labels, ticks);
        return false;
    }
    filter->matched = true;
    if (selection->states && !(selection->states & 1U << labels->state)) {
        filter->met_no_state |= labels->state == STATE_UNKNOWN;
        return false;
    }
    if (pass->idle_stacks && pass->idle_stacks[stack]) {
        labels->idle = true;
        labels->lock = (struct profile_lock){0}; /* an idle thread has no lock in a recording either */
    }
    return true;
}

bool sample_filter_merge(struct sample_filter *filter, struct profile *to, const struct profile *from,
                         struct merge merge, struct error *err)
{
    const struct idle_test *test = &filter->selection->idle;
    struct filter_pass pass = {.filter = filter, .to = to};
    if (test->means_idle) {
        pass.idle_stacks = find_idle_stacks(from, test);
        if (!pass.idle_stacks)
            return fail(err, "out of memory");
    }
    merge.context = &pass;
    merge.choose = choose;
    bool ok = profile_merge(to, from, &merge, err);
    free(pass.idle_stacks);
    if (!ok || !pass.undecided)
        return ok;
    fail(err, "--filter or --skip backtracks too much on '%.200s'; simplify the regex", pass.undecided);
    text_printable(err->message);
    return false;
}
