#include "input/combine/sample_filter.h"

#include <stdlib.h>
#include <string.h>

#include "base/oom.h"
#include "base/text.h"
#include "input/combine/unseen_shares.h"
#include "profile/model.h"
#include "profile/request/pool_roles.h"

/* The state of one merge. */
struct filter_pass {
    struct sample_filter *filter;
    const struct profile *from;
    struct profile *to;
    struct stack_flags *flags; /* for the user's idle rules; NULL if there are none */
    bool undoes_inference;
    struct string_table narrowed;  /* the pools of which some time was left out by name */
    struct string_table recounted; /* see recount_later */
    struct string_table traces;    /* the ids of the requests that have the labels; see find_traces */
    bool is_window;
    struct pool_roles roles; /* in all of `from`; only for a window */
    struct unseen_shares unseen;
    bool lacks_memory;
    const char *undecided; /* a name on which the regex gave up */
};

static void add_to_set(struct filter_pass *pass, struct string_table *set, const char *text)
{
    if (strings_intern(set, text, NO_BUDGET) == NO_ID)
        pass->lacks_memory = true;
}

/* Notes that some of this time's requests may be left out, which the pool's stored counts cannot show. */
static void recount_later(struct filter_pass *pass, const struct profile_labels *labels)
{
    if (!labels->idle)
        add_to_set(pass, &pass->recounted, labels->home ? labels->home : labels->pool);
}

/* As in a recording, a worker whose task's name does not match is still busy in its own pool. Any other time
 * that is left out makes the pool's figures those of a part of it. */
static void count_rejected(struct filter_pass *pass, const struct profile_labels *labels, uint64_t ticks)
{
    if (labels->home && !labels->idle &&
        name_filter_match(pass->filter->selection->names, labels->home) == MATCH_YES) {
        profile_add_filtered_out(pass->to, labels->home, true, ticks);
        profile_add_evidence(pass->to, labels->home, POOL_OWN_NAME_KEPT);
    } else {
        add_to_set(pass, &pass->narrowed, labels->home ? labels->home : labels->pool);
    }
    recount_later(pass, labels);
}

static void mark_narrowed_pools(const struct filter_pass *pass)
{
    for (uint32_t id = 0; id < pass->narrowed.index.count; id++) {
        const char *pool = strings_text(&pass->narrowed, id);
        if (profile_knows_name(pass->to, pool))
            profile_add_evidence(pass->to, pool, POOL_NARROWED);
    }
}

static bool has_chosen_name(struct filter_pass *pass, const struct profile_labels *labels)
{
    const struct name_filter *names = pass->filter->selection->names;
    const char *name = labels->thread ? labels->thread : labels->pool;
    if (!names || pass->undecided)
        return true;
    enum match_result result = name_filter_match(names, name);
    if (result == MATCH_UNDECIDED)
        pass->undecided = name;
    if (result != MATCH_YES && !pass->filter->matched)
        name_list_add(&pass->filter->others, name);
    return result == MATCH_YES;
}

static bool has_chosen_state(const struct filter_pass *pass, enum thread_state state)
{
    unsigned states = pass->filter->selection->states;
    return !states || states & 1U << state;
}

static bool is_idle_by_rule(const struct filter_pass *pass, uint32_t stack)
{
    return pass->flags && stack_flags_of(pass->flags, stack) & STACK_FLAG_ALWAYS_IDLE;
}

static void make_idle(struct profile_labels *labels)
{
    labels->idle = true;
    labels->idle_inferred = false;
    labels->lock = (struct profile_lock){0}; /* an idle thread has no lock in a recording either */
}

/* Time without the labels goes out of focus, so that its pool keeps its size and its verdict. */
static void apply_labels(struct filter_pass *pass, struct profile_labels *labels)
{
    struct label_filter *filter = pass->filter->selection->labels;
    if (!filter || pass->filter->uses_requests)
        return;
    bool has_others = label_filter_admits(filter, SCOPE_THREAD | SCOPE_CONTEXT, labels, NULL);
    if (!has_others)
        recount_later(pass, labels);
    if (label_filter_admits(filter, SCOPE_STEP | SCOPE_ENDPOINT, labels, NULL) && has_others)
        pass->filter->matched_labels = true;
    else
        labels->out_of_focus = true;
}

static bool choose(void *context, struct profile_labels *labels, uint32_t stack, uint64_t ticks)
{
    struct filter_pass *pass = context;
    struct sample_filter *filter = pass->filter;
    if (!has_chosen_name(pass, labels)) {
        count_rejected(pass, labels, ticks);
        return false;
    }
    filter->matched = true;
    if (!has_chosen_state(pass, labels->state)) {
        filter->met_no_state |= labels->state == STATE_UNKNOWN;
        return false;
    }
    if (pass->undoes_inference && labels->idle_inferred)
        labels->idle = labels->idle_inferred = false;
    if (is_idle_by_rule(pass, stack)) {
        recount_later(pass, labels);
        make_idle(labels);
    }
    apply_labels(pass, labels);
    return true;
}

/* A request keeps its length, so a step that is not chosen stays in it, out of focus. */
static void change_step(void *context, struct profile_labels *labels, uint32_t stack)
{
    const struct filter_pass *pass = context;
    if (is_idle_by_rule(pass, stack))
        make_idle(labels);
    if (!has_chosen_state(pass, labels->state) ||
        !label_filter_admits(pass->filter->selection->labels, SCOPE_STEP, labels, NULL))
        labels->out_of_focus = true;
}

static bool has_chosen_labels(const struct filter_pass *pass, const struct request *request)
{
    struct sample first;
    request_step_read(pass->from, request->steps, &first);
    return label_filter_admits(pass->filter->selection->labels, SCOPES_OF_REQUEST, &first.labels, request);
}

/* For --slower-than a request is whole, with the tasks that it handed to other threads. Those have endpoints
 * of their own, and are chosen by their trace id. */
static void find_traces(struct filter_pass *pass)
{
    struct request request;
    for (size_t cursor = 0; profile_next_request(pass->from, LIST_OF_REQUESTS, &cursor, &request);)
        if (request.texts[REQUEST_TRACE_ID] && has_chosen_labels(pass, &request))
            add_to_set(pass, &pass->traces, request.texts[REQUEST_TRACE_ID]);
}

static bool is_task_of_chosen_trace(const struct filter_pass *pass, const struct request *request)
{
    const char *trace_id = request->texts[REQUEST_TRACE_ID];
    return trace_id && request->boundary != BOUNDARY_HTTP && strings_find(&pass->traces, trace_id) != NO_ID;
}

/* Whether some step has a chosen name, and the user's rules do not make most of the time idle. */
static bool has_chosen_steps(struct filter_pass *pass, const struct request *request)
{
    bool has_name = false;
    uint64_t ticks = 0;
    uint64_t idle_ticks = 0;
    for (const struct request_step *step = request->steps; step < request->steps + request->step_count;
         step++) {
        if (!has_name) {
            struct sample sample;
            request_step_read(pass->from, step, &sample);
            has_name = has_chosen_name(pass, &sample.labels);
        }
        ticks += step->ticks;
        if (is_idle_by_rule(pass, step->stack))
            idle_ticks += step->ticks;
    }
    return has_name && idle_ticks <= ticks / 2;
}

/* A window may be too short to show what is endless and what is rare. */
static void mark_by_whole_file(const struct filter_pass *pass, struct request *request)
{
    request_mark_if_late(request, duration_in_ticks(&pass->from->times));
    if (role_of_pool(&pass->roles, request_pool(pass->from, request), request->boundary) == ROLE_SERVES)
        request->flags |= REQUEST_OF_SERVING_POOL;
}

static bool choose_request(void *context, enum request_list list, struct request *request)
{
    struct filter_pass *pass = context;
    if (!has_chosen_steps(pass, request))
        return false;
    if (list == LIST_OF_WAITS && pass->filter->uses_requests)
        return true; /* the caller keeps those that lie within the chosen requests */
    if (!has_chosen_labels(pass, request) && !is_task_of_chosen_trace(pass, request))
        return false;
    if (pass->filter->uses_requests)
        pass->filter->matched_labels = true;
    if (pass->is_window && list == LIST_OF_REQUESTS && !is_server_boundary(request->boundary))
        mark_by_whole_file(pass, request);
    /* Nothing says which labels the unseen requests before it had. */
    if (label_filter_scopes(pass->filter->selection->labels) & (SCOPE_ENDPOINT | SCOPE_CONTEXT)) {
        request->unseen = 0;
        request->flags &= ~(unsigned)REQUEST_COUNTS_UNSEEN;
    }
    return true;
}

static bool recounts_pool(void *context, const char *pool)
{
    const struct filter_pass *pass = context;
    bool has_labels = pass->filter->selection->labels != NULL;
    return (has_labels && pass->filter->uses_requests) || strings_find(&pass->recounted, pool) != NO_ID;
}

static bool choose_counts(void *context, struct latency_row *row)
{
    const struct filter_pass *pass = context;
    struct label_filter *labels = pass->filter->selection->labels;
    if (!(label_filter_scopes(labels) & SCOPE_ENDPOINT))
        return true;
    unseen_shares_apply(&pass->unseen, row);
    return label_filter_admits(labels, SCOPE_ENDPOINT, &(struct profile_labels){.endpoint = row->endpoint},
                               NULL);
}

static void prepare_labels(struct filter_pass *pass)
{
    const struct selection *selection = pass->filter->selection;
    unsigned scopes = label_filter_scopes(selection->labels);
    if (scopes & SCOPE_ENDPOINT && !unseen_shares_find(&pass->unseen, pass->from))
        pass->lacks_memory = true;
    if (selection->slower_than_ns > 0 && scopes & SCOPES_OF_REQUEST && !(scopes & SCOPE_THREAD))
        find_traces(pass);
}

static bool choose_hang_row(void *context, struct hang_row *row)
{
    const struct filter_pass *pass = context;
    const struct selection *selection = pass->filter->selection;
    if (selection->names && name_filter_match(selection->names, row->thread) != MATCH_YES &&
        name_filter_match(selection->names, row->pool) != MATCH_YES)
        return false;
    return has_chosen_state(pass, row->state) && !is_idle_by_rule(pass, row->stack);
}

bool sample_filter_merge(struct sample_filter *filter, struct profile *to, const struct profile *from,
                         struct merge merge, struct error *err)
{
    const struct idle_test *test = &filter->selection->idle;
    /* Idle time whose stacks were left out cannot become busy. */
    struct filter_pass pass = {.filter = filter,
                               .from = from,
                               .to = to,
                               .narrowed = strings_empty(),
                               .recounted = strings_empty(),
                               .traces = strings_empty(),
                               .undoes_inference = test->no_inference && !from->drops_idle};
    uint64_t failures = oom_count(); /* a rule does not match when it runs out of memory */
    if (test->match) {
        pass.flags = stack_flags_new(&from->tree, test);
        if (!pass.flags)
            return fail(err, "out of memory");
    }
    prepare_labels(&pass);
    pass.is_window = merge.window.length > 0 && merge.window.length < duration_in_ticks(&from->times);
    if (pass.is_window && !pool_roles_find(&pass.roles, from))
        pass.lacks_memory = true;
    merge.context = &pass;
    merge.choose = choose;
    merge.choose_hang_row = choose_hang_row;
    merge.choose_request = choose_request;
    merge.change_step = change_step;
    merge.recounts_pool = recounts_pool;
    merge.choose_counts = choose_counts;
    bool ok = profile_merge(to, from, &merge, err);
    if (pass.flags) {
        filter->matched_rules |= stack_flags_matched_rules(pass.flags);
        stack_flags_free(pass.flags);
        if (oom_count() != failures)
            pass.lacks_memory = true;
    }
    mark_narrowed_pools(&pass);
    strings_clear(&pass.narrowed);
    strings_clear(&pass.recounted);
    strings_clear(&pass.traces);
    unseen_shares_clear(&pass.unseen);
    pool_roles_clear(&pass.roles);
    if (ok && pass.lacks_memory)
        return fail(err, "out of memory");
    if (!ok || !label_filter_check(filter->selection->labels, err))
        return false;
    if (!pass.undecided)
        return true;
    fail(err, "--filter or --skip backtracks too much on '%.200s'; simplify the regex", pass.undecided);
    text_printable(err->message);
    return false;
}
