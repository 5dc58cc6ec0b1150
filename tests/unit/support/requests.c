#include "tests/unit/support/requests.h"

#include <stdio.h>
#include <stdlib.h>

#include "input/combine/combine.h"
#include "profile/model.h"
#include "profile/request/latency.h"

struct profile *new_request_profile(size_t limit_bytes)
{
    struct profile *profile = new_profile(limit_bytes);
    profile_begin_timeline(profile, 10);
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, REQUEST_TEST_TICKS * TICK_NS});
    return profile;
}

static void keep(struct profile *profile, enum request_list list, struct request request)
{
    if (profile_offer_request(profile, list, &request))
        profile_add_request(profile, list, &request);
}

static struct request_step add_step(struct profile *profile, const struct made_request *made,
                                    const struct made_step *step, int64_t first_tick)
{
    struct profile_labels labels = {.pool = made->pool,
                                    .thread = made->labels_thread ? made->thread : NULL,
                                    .state = step->state ? step->state : STATE_IO,
                                    .endpoint = made->endpoint,
                                    .context = made->sample_context ? made->sample_context : made->context};
    if (step->owner_frames)
        labels.lock = (struct profile_lock){.type = "shop.Stock",
                                            .owner_pool = "cron-*",
                                            .owner_state = STATE_IO,
                                            .owner_stack = push_frames(profile, step->owner_frames)};
    uint32_t stack = push_frames(profile, step->frames);
    profile_add_during(profile, &labels, stack, step->ticks,
                       (struct tick_range){(uint64_t)first_tick, step->ticks});
    return request_step_make(profile, &labels, stack, step->ticks);
}

void make_request(struct profile *profile, struct made_request made)
{
    made.pool = made.pool ? made.pool : "web-*";
    made.thread = made.thread ? made.thread : "web-1";
    struct request_step steps[MADE_STEPS];
    struct request request = {
        .first_tick = made.first_tick,
        .unseen = made.unseen,
        .weight = 1,
        .source = 1,
        .boundary = made.boundary,
        .flags = made.flags | (made.misses_unseen ? 0 : REQUEST_COUNTS_UNSEEN),
        .texts = {[REQUEST_THREAD] = made.thread,
                  [REQUEST_ENDPOINT] = made.endpoint,
                  [REQUEST_TRACE_ID] = made.trace_id,
                  [REQUEST_SPAN_ID] = made.span_id,
                  [REQUEST_CONTEXT] = made.context},
        .steps = steps,
    };
    for (const struct made_step *step = made.steps; step < made.steps + MADE_STEPS && step->frames; step++) {
        struct request wait = request;
        wait.first_tick = request_end_tick(&request);
        wait.ticks = step->ticks;
        wait.steps = &steps[request.step_count];
        wait.step_count = 1;
        steps[request.step_count++] = add_step(profile, &made, step, wait.first_tick);
        request.ticks += step->ticks;
        if (step->is_one_wait)
            keep(profile, LIST_OF_WAITS, wait);
    }
    if (!(request.flags & REQUEST_IS_OPEN)) {
        struct latency_row row = latency_row_of(&request, made.pool);
        profile_add_latency(profile, &row);
    }
    keep(profile, LIST_OF_REQUESTS, request);
}

void make_requests(struct profile *profile, int count, struct made_request made)
{
    int64_t last_start = REQUEST_TEST_TICKS - 1;
    for (int i = 0; i < MADE_STEPS; i++)
        last_start -= made.steps[i].ticks;
    for (int i = 0; i < count; i++) {
        made.first_tick = last_start * i / count;
        make_request(profile, made);
    }
}

struct profile *report_of(const struct profile *profile, struct selection selection, const char *label,
                          struct error *err)
{
    const char *path = "whole.pb.gz";
    save(profile, path);
    selection.interval_ns = TICK_NS;
    selection.labels = label ? label_filter_new(&label, 1, err) : NULL;
    struct profile *result = combine_files(&path, 1, &selection, &(size_t){0}, err);
    ck_assert_msg(result, "%s", err->message);
    label_filter_free(selection.labels);
    return result;
}

uint64_t focused_ticks_in(const struct profile *profile, const char *function)
{
    uint64_t ticks = 0;
    struct sample sample;
    for (size_t cursor = 0; profile_next_kept_sample(profile, &cursor, &sample);)
        if (!sample.labels.idle && (!function || strcmp(function_at(profile, sample.stack), function) == 0))
            ticks += sample.ticks;
    return ticks;
}

void expect_in_json_file(const char *path, const char *condition)
{
    char command[2000];
    snprintf(command, sizeof command, "jq -c '%s' %s 2>&1; true", condition, path);
    char *answer = output_of(command);
    ck_assert_msg(strcmp(answer, "true\n") == 0, "%s gives %.500s", condition, answer);
    free(answer);
}

void expect_in_json(const struct profile *profile, const char *path, const char *condition)
{
    save(profile, path);
    expect_in_json_file(path, condition);
}
