/* The endpoints, ids and MDC values of the requests in TimedRequests.java and the jobs in Colours.java. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "profile/request/context.h"
#include "tests/soak/verdicts.h"

/* By the last digit of a request's number. */
static const struct kind {
    const char *name; /* begins its value in the MDC */
    const char *frame;
    const char *endpoints[2]; /* without and with context=path */
} KINDS[] = {
    {"orders", ";TimedRequests.orders;", {"GET /shop/orders/{id}"}},
    {"health", ";TimedRequests.health;", {"GET /shop/health"}},
    {"files", ";TimedRequests.files;", {"GET /shop/files/*", "GET /shop/files/{id}"}},
    {"traced", ";TimedRequests.traced;", {"GET /shop/traced/:id", "GET /shop/traced/{id}"}},
    {"named", ";TimedRequests.named;", {"checkout {id}", "GET /shop/named/{id}"}},
    {"plain", ";TimedRequests.plain;", {"GET /shop/plain/{id}"}},
    {"later", ";TimedRequests.later;", {"GET /shop/later/{id}"}},
    {"red", ";Colours.red;", {"red job"}},
    {"blue", ";Colours.blue;", {"blue job"}},
};

static const struct kind *kind_in_stack(const char *stack)
{
    for (int i = 0; i < COUNT_OF(KINDS); i++) {
        if (strstr(stack, KINDS[i].frame))
            return &KINDS[i];
    }
    return NULL;
}

/* Otherwise it is a method or a class from the stack, which stands in for an endpoint that was not read. */
static bool names_a_kind(const char *endpoint)
{
    return strchr(endpoint, ' ') != NULL;
}

static bool is_right_endpoint(const struct kind *kind, const char *endpoint)
{
    for (int i = 0; i < COUNT_OF(kind->endpoints); i++) {
        if (kind->endpoints[i] && strcmp(endpoint, kind->endpoints[i]) == 0)
            return true;
    }
    return false;
}

/* NULL if it is absent, or stands for many values. */
static const char *mdc_value(const char *context, const char *key)
{
    struct context_entry entry;
    if (!context_find(context, key, &entry) || starts_with(entry.value, OTHER_VALUES))
        return NULL;
    return entry.value;
}

/* what and stack are for the message. */
static void judge_texts(const struct kind *kind, const char *endpoint, const char *context, const char *what,
                        const char *stack)
{
    if (endpoint && names_a_kind(endpoint))
        verdict(starts_with(endpoint, "GET ") ? JUDGED_HTTP : JUDGED_ENDPOINTS,
                is_right_endpoint(kind, endpoint), "%s, of the kind %s, has %s in %s", what, kind->name,
                endpoint, stack);
    const char *name = mdc_value(context, "kind");
    const char *number = mdc_value(context, "request");
    bool is_right = (!name || starts_with(name, kind->name)) &&
                    (!number || strtol(number, NULL, 10) % 10 == kind - KINDS);
    if (name || number)
        verdict(JUDGED_MDC, is_right, "%s, of the kind %s, has %s in %s", what, kind->name, context, stack);
}

void judge_request_labels(const struct profile *profile, const struct sample *sample)
{
    const char *stack = stack_text(profile, sample->stack);
    const struct kind *kind = kind_in_stack(stack);
    if (!kind)
        return;
    char what[200];
    snprintf(what, sizeof what, "a sample of %s (%" PRIu64 " ticks, %s)", sample->labels.pool, sample->ticks,
             thread_state_name(sample->labels.state));
    judge_texts(kind, sample->labels.endpoint, sample->labels.context, what, stack);
}

void judge_kept_request(const struct profile *profile, const struct request *request)
{
    const char *trace_id = request->texts[REQUEST_TRACE_ID];
    if (!trace_id)
        return;
    long number = strtol(trace_id, NULL, 16);
    char what[200];
    snprintf(what, sizeof what, "request %ld of %s (%s, %u ticks from %" PRId64 ")", number,
             request_pool(profile, request), request_boundary_name(request->boundary), request->ticks,
             request->first_tick);
    const char *span_id = request->texts[REQUEST_SPAN_ID];
    const char *in_mdc = mdc_value(request->texts[REQUEST_CONTEXT], "request");
    ck_assert_msg(number > 0 && number % 10 < COUNT_OF(KINDS), "no request has the trace id %s", trace_id);
    verdict(JUDGED_IDS, span_id && strtol(span_id, NULL, 16) == number, "%s has the span id %s", what,
            span_id ? span_id : "[none]");
    if (in_mdc)
        verdict(JUDGED_IDS, strtol(in_mdc, NULL, 10) == number, "%s has the MDC of %s", what, in_mdc);
    const struct kind *kind = &KINDS[number % 10];
    judge_texts(kind, request->texts[REQUEST_ENDPOINT], request->texts[REQUEST_CONTEXT], what,
                "its own labels");
    for (uint32_t i = 0; i < request->step_count; i++) {
        struct sample step;
        request_step_read(profile, &request->steps[i], &step);
        const char *stack = stack_text(profile, step.stack);
        const struct kind *found = kind_in_stack(stack);
        if (found)
            verdict(JUDGED_IDS, found == kind, "%s has step %u of %u (%" PRIu64 " ticks, %s) in %s", what,
                    i + 1, request->step_count, step.ticks, thread_state_name(step.labels.state), stack);
    }
}
