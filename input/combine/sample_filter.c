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
    struct stack_flags *flags; /* for the user's idle rules; NULL if there are none */
    bool undoes_inference;
    struct string_table narrowed; /* the pools of which some time was left out by name */
    bool lacks_memory;
    const char *undecided; /* a name on which the regex gave up */
};

#define MORE_OTHERS ", and more"

static void remember_other(struct sample_filter *filter, const char *name)
{
    enum { NAME_BYTES = 200 };
    if (find_suffix(filter->others, MORE_OTHERS))
        return;
    char entry[NAME_BYTES + 16];
    snprintf(entry, sizeof entry, ", '%.*s%s'", NAME_BYTES, name, strlen(name) > NAME_BYTES ? "..." : "");
    if (strstr(filter->others, text_printable(entry)))
        return;
    size_t used = strlen(filter->others);
    bool fits = used + strlen(entry) + sizeof MORE_OTHERS <= sizeof filter->others;
    snprintf(filter->others + used, sizeof filter->others - used, "%s", fits ? entry : MORE_OTHERS);
}

/* As in a recording, a worker whose task's name does not match is still busy in its own pool. Any other time
 * that is left out makes the pool's figures those of a part of it. */
static void count_rejected(struct filter_pass *pass, const struct profile_labels *labels, uint64_t ticks)
{
    if (labels->home && !labels->idle &&
        name_filter_match(pass->filter->selection->names, labels->home) == MATCH_YES) {
        profile_add_filtered_out(pass->to, labels->home, true, ticks);
        profile_add_evidence(pass->to, labels->home, POOL_OWN_NAME_KEPT);
    } else if (strings_intern(&pass->narrowed, labels->home ? labels->home : labels->pool, NO_BUDGET) ==
               NO_ID) {
        pass->lacks_memory = true;
    }
}

static void mark_narrowed_pools(const struct filter_pass *pass)
{
    for (uint32_t id = 0; id < pass->narrowed.index.count; id++) {
        const char *pool = strings_text(&pass->narrowed, id);
        if (profile_knows_name(pass->to, pool))
            profile_add_evidence(pass->to, pool, POOL_NARROWED);
    }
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
        count_rejected(pass, labels, ticks);
        return false;
    }
    filter->matched = true;
    if (selection->states && !(selection->states & 1U << labels->state)) {
        filter->met_no_state |= labels->state == STATE_UNKNOWN;
        return false;
    }
    if (pass->undoes_inference && labels->idle_inferred)
        labels->idle = labels->idle_inferred = false;
    if (pass->flags && stack_flags_of(pass->flags, stack) & STACK_FLAG_ALWAYS_IDLE) {
        labels->idle = true;
        labels->idle_inferred = false;
        labels->lock = (struct profile_lock){0}; /* an idle thread has no lock in a recording either */
    }
    return true;
}

static bool choose_hang_row(void *context, struct hang_row *row)
{
    const struct filter_pass *pass = context;
    const struct selection *selection = pass->filter->selection;
    if (selection->names && name_filter_match(selection->names, row->thread) != MATCH_YES &&
        name_filter_match(selection->names, row->pool) != MATCH_YES)
        return false;
    if (selection->states && !(selection->states & 1U << row->state))
        return false;
    return !pass->flags || !(stack_flags_of(pass->flags, row->stack) & STACK_FLAG_ALWAYS_IDLE);
}

bool sample_filter_merge(struct sample_filter *filter, struct profile *to, const struct profile *from,
                         struct merge merge, struct error *err)
{
    const struct idle_test *test = &filter->selection->idle;
    /* Idle time whose stacks were left out cannot become busy. */
    struct filter_pass pass = {.filter = filter,
                               .to = to,
                               .narrowed = strings_empty(),
                               .undoes_inference = test->no_inference && !from->drops_idle};
    uint64_t failures = oom_count(); /* a rule does not match when it runs out of memory */
    if (test->match) {
        pass.flags = stack_flags_new(&from->tree, test);
        if (!pass.flags)
            return fail(err, "out of memory");
    }
    merge.context = &pass;
    merge.choose = choose;
    merge.choose_hang_row = choose_hang_row;
    bool ok = profile_merge(to, from, &merge, err);
    if (pass.flags) {
        filter->matched_rules |= stack_flags_matched_rules(pass.flags);
        stack_flags_free(pass.flags);
        if (oom_count() != failures)
            return fail(err, "out of memory");
    }
    mark_narrowed_pools(&pass);
    strings_clear(&pass.narrowed);
    if (ok && pass.lacks_memory)
        return fail(err, "out of memory");
    if (!ok || !pass.undecided)
        return ok;
    fail(err, "--filter or --skip backtracks too much on '%.200s'; simplify the regex", pass.undecided);
    text_printable(err->message);
    return false;
}
